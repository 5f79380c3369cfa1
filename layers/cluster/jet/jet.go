// Package jet makes requests to JetStream that outlast the failure of a server.
package jet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// Patience is how long a request may take before it is made again.
	Patience     = 2 * time.Second
	lastPatience = 20 * time.Second

	firstPause = 2 * time.Millisecond
	lastPause  = 250 * time.Millisecond
)

var (
	conflicts = []jetstream.ErrorCode{jetstream.JSErrCodeStreamWrongLastSequence, jetstream.JSErrCodeStreamWrongLastSequenceConstant}
	refusals  = append([]jetstream.ErrorCode{
		jetstream.JSErrCodeBadRequest, jetstream.JSErrCodeJetStreamNotEnabledForAccount, jetstream.JSErrCodeStreamMessageExceedsMaximum,
		10002, // the account's resources are used up
		10047, // the server's storage is used up
		10052, // the stream's configuration is invalid
		10065, // another stream has the subjects
		10074, // a single server cannot replicate
		10077, // the stream is full, or its disk
		10113, // the account requires a limit of size
	}, conflicts...)
)

// IsRefusal tells a server's no from the answers of a cluster that is forming or failing over.
func IsRefusal(err error) bool { return hasCode(err, refusals) }

// IsConflict reports whether a compare-and-set was refused.
func IsConflict(err error) bool { return hasCode(err, conflicts) }

func hasCode(err error, codes []jetstream.ErrorCode) bool {
	answer, is := errors.AsType[*jetstream.APIError](err)
	return is && slices.Contains(codes, answer.ErrorCode)
}

// Stream makes a stream if there is none. It leaves one that exists as its administrator has set it.
func Stream(ctx context.Context, js jetstream.JetStream, config jetstream.StreamConfig) (stream jetstream.Stream, err error) {
	err = Persist(ctx, func(ctx context.Context) (err error) {
		if stream, err = js.Stream(ctx, config.Name); errors.Is(err, jetstream.ErrStreamNotFound) {
			stream, err = js.CreateStream(ctx, config)
		}
		return err
	})
	return stream, err
}

// Request is given a context that ends when it has taken too long.
type Request func(context.Context) error

// Try makes a request once.
func Try(ctx context.Context, request Request) error { return request.within(ctx, Patience) }

// Insist repeats a request until it succeeds or the context ends. It is for a writer whom a full stream holds back.
func Insist(ctx context.Context, request Request) error {
	return request.repeat(ctx, Patience, func(error) bool { return false })
}

// Persist also ends at a refusal. It gives a request longer each time, so that a slow network gets it through in the end.
func Persist(ctx context.Context, request Request) error {
	return request.repeat(ctx, lastPatience, func(err error) bool {
		return IsRefusal(err) || errors.Is(err, nats.ErrConnectionClosed) || errors.Is(err, nats.ErrMaxPayload)
	})
}

func (request Request) repeat(ctx context.Context, maxPatience time.Duration, isFinal func(error) bool) error {
	for patience, pause := Patience, firstPause; ; pause = min(2*pause, lastPause) {
		err := request.within(ctx, patience)
		if err == nil || isFinal(err) {
			return err
		}
		if errors.Is(err, context.DeadlineExceeded) {
			patience = min(patience+time.Second, maxPatience)
		}
		if ended := Pause(ctx, pause); errors.Is(err, ended) {
			return fmt.Errorf("NATS does not answer: %w", ended)
		} else if ended != nil {
			return fmt.Errorf("%w: %w", err, ended)
		}
	}
}

func (request Request) within(ctx context.Context, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return request(ctx)
}

// Pause waits before another try, and returns the context's error.
func Pause(ctx context.Context, span time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(span):
	}
	return ctx.Err()
}
