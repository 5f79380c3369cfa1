// Package broker holds what the connectors to message brokers share: a source that outlives its
// connections, and a sink's numbered messages.
package broker

import (
	"fmt"
	"time"

	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// Patience is how long a server may take to answer before it counts as away.
const Patience = 5 * time.Second

// StartParam says where a source with no position begins.
var StartParam = sdk.Param{
	Name: "start", Type: sdk.StringParam, Default: "first", OneOf: []string{"first", "new"}, Fixed: true,
	Doc: "Where to begin if there is no checkpoint: at the first message kept, or with those that are new.",
}

// StartsAtNew tells whether StartParam asks to leave out the messages that are kept.
func StartsAtNew(with sdk.Values) bool { return with[StartParam.Name].Text == "new" }

// Unchanged refuses a parameter that is not what it was at the checkpoint.
func Unchanged(with sdk.Values, name, was string) error {
	if is := with[name].Text; is != was {
		return fmt.Errorf("its %s was %q at the checkpoint, and is now %q", name, was, is)
	}
	return nil
}

// Unreachable marks an error as the server's absence.
func Unreachable(cause error) error { return fmt.Errorf("%w: %w", sdk.ErrUnreachable, cause) }

// Connector completes a connector whose open does no I/O, and so can serve as its check.
func Connector[T interface{ Close() error }](c sdk.Connector[T]) sdk.Connector[T] {
	c.Check = func(o sdk.Opening) error {
		opened, err := c.Open(o)
		if err != nil {
			return err
		}
		return opened.Close()
	}
	return c
}
