// Package kafka holds the source and the sink for Kafka.
package kafka

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"

	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/data/broker"
	"github.com/qualimaster/qualimaster/layers/data/message"
	"github.com/qualimaster/qualimaster/layers/data/secure"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

var commonParams = sdk.Params{
	{Name: "brokers", Type: sdk.StringParam, Required: true, Fixed: true, Doc: "A broker, as in localhost:9092, or several between commas."},
	{Name: "topic", Type: sdk.StringParam, Required: true, Fixed: true, Doc: "The topic."},
	{
		Name: "sasl", Type: sdk.StringParam, Default: scram512, OneOf: []string{plainText, scram256, scram512}, Fixed: true,
		Doc: "How to sign in with the account's user and password.",
	},
}

// Source returns the kind of source.
func Source() sdk.Connector[sdk.Source] {
	return broker.Connector(sdk.Connector[sdk.Source]{Open: openSource, Spec: spec.Connector{
		Name: "kafka", Doc: "Reads every partition of a Kafka topic, each committed message exactly once.",
		Params: secure.Params(slices.Concat(commonParams, sdk.Params{broker.StartParam}, message.SourceParams)...),
		Validate: func(records sdk.Port, with sdk.Values) error {
			_, err := message.NewDecoder(records, with)
			return errors.Join(validate(with), err)
		},
	}})
}

// Sink returns the kind of sink.
func Sink() sdk.Connector[sdk.Sink] {
	key := sdk.Param{
		Name: "key", Type: sdk.StringParam, Fixed: true,
		Doc: "The field that is each message's key, and picks its partition. Without one, all go to partition 0, in order.",
	}
	return broker.Connector(sdk.Connector[sdk.Sink]{Open: openSink, Spec: spec.Connector{
		Name: "kafka", Doc: "Writes each record to a Kafka topic, in transactions.",
		Params: secure.Params(append(slices.Clip(commonParams), key)...),
		Validate: func(records sdk.Port, with sdk.Values) error {
			_, err := keyOf(records.Schema, with)
			return errors.Join(validate(with), err)
		},
	}})
}

var topicName = regexp.MustCompile(`^[\w.-]+$`)

func validate(with sdk.Values) error {
	if err := secure.CheckURL(with, "brokers"); err != nil {
		return err
	}
	for _, address := range brokersOf(with) {
		if host, port, err := net.SplitHostPort(address); err != nil || host == "" || !isPort(port) {
			return fmt.Errorf("brokers: %q is not a host and port such as localhost:9092", address)
		}
	}
	if topic := with["topic"].Text; len(topic) > 249 || !topicName.MatchString(topic) {
		return fmt.Errorf("topic: %q is not 1 to 249 letters, digits, dots, hyphens and underscores", topic)
	}
	return nil
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}

func keyOf(schema sdk.Schema, with sdk.Values) (func(dst []byte, b *sdk.Batch, row int) []byte, error) {
	if with["key"].Text == "" {
		return func(dst []byte, _ *sdk.Batch, _ int) []byte { return dst }, nil
	}
	key, err := broker.FieldText(schema, with["key"].Text)
	if err != nil {
		return nil, fmt.Errorf("key: %w", err)
	}
	return key, nil
}
