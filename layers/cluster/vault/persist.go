package vault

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
	// A request is given longer each time, so that a slow network gets it through in the end.
	firstPatience = 2 * time.Second
	lastPatience  = 20 * time.Second
	retryPause    = 50 * time.Millisecond
)

var (
	conflicts = []jetstream.ErrorCode{jetstream.JSErrCodeStreamWrongLastSequence, jetstream.JSErrCodeStreamWrongLastSequenceConstant}
	// refusals are the answers that waiting does not change.
	refusals = append([]jetstream.ErrorCode{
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

func refusedWith(err error, codes ...jetstream.ErrorCode) bool {
	refusal, is := errors.AsType[*jetstream.APIError](err)
	return is && slices.Contains(codes, refusal.ErrorCode)
}

// persist repeats a request until it succeeds or is refused, or the context ends.
func persist(ctx context.Context, request func(context.Context) error) error {
	for patience := firstPatience; ; {
		err := attempt(ctx, patience, request)
		if err == nil || refusedWith(err, refusals...) || errors.Is(err, nats.ErrConnectionClosed) || errors.Is(err, nats.ErrMaxPayload) {
			return err
		}
		if errors.Is(err, context.DeadlineExceeded) {
			patience = min(patience+time.Second, lastPatience)
		}
		if ended := pause(ctx); errors.Is(err, ended) {
			return fmt.Errorf("NATS does not answer: %w", ended)
		} else if ended != nil {
			return fmt.Errorf("%w: %w", err, ended)
		}
	}
}

func attempt(ctx context.Context, patience time.Duration, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return request(ctx)
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-time.After(retryPause):
	}
	return ctx.Err()
}
