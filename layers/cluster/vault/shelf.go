package vault

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/qualimaster/qualimaster/layers/cluster/jet"
)

const (
	// inFlight is how many chunks of a folder travel at once.
	inFlight = 8
	// conflictPause lets the other write end, which may still be under way.
	conflictPause = 50 * time.Millisecond
)

var (
	errConflict  = errors.New("its manifest has been replaced")
	errChunkGone = errors.New("a part of it is missing from the stream")
)

// shelf is one folder's messages.
type shelf struct {
	vault          *Vault
	name, subjects string
}

func (s shelf) manifestSubject() string        { return s.subjects + "manifest" }
func (s shelf) chunkSubject(sum string) string { return s.subjects + "chunk." + sum }

func (s shelf) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("folder %s of the stream %s: %w", s.name, s.vault.name, err)
}

// last returns nil if the subject has no message.
func (s shelf) last(ctx context.Context, subject string) (message *jetstream.RawStreamMsg, err error) {
	err = jet.Persist(ctx, func(ctx context.Context) (err error) {
		if message, err = s.vault.stream.GetLastMsgForSubject(ctx, subject); errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		return err
	})
	return message, err
}

func (s shelf) head(ctx context.Context) (manifest, error) {
	message, err := s.last(ctx, s.manifestSubject())
	if message == nil {
		return manifest{}, err
	}
	m, err := decodeManifest(message.Data)
	m.sequence = message.Sequence
	return m, err
}

// replace writes a manifest in place of the one with its sequence number. A conflict may be with
// this very write, if its acknowledgement was lost.
func (s shelf) replace(ctx context.Context, m manifest) (manifest, error) {
	data, err := json.Marshal(m)
	if err != nil {
		return m, err
	}
	err = jet.Persist(ctx, func(ctx context.Context) error {
		ack, err := s.vault.js.Publish(ctx, s.manifestSubject(), data, jetstream.WithExpectLastSequencePerSubject(m.sequence))
		if err == nil {
			m.sequence = ack.Sequence
		}
		return err
	})
	switch {
	case jet.IsConflict(err):
		return m, cmp.Or(jet.Pause(ctx, conflictPause), errConflict)
	case errors.Is(err, nats.ErrMaxPayload):
		return m, fmt.Errorf("the list of its %d files and their checksums takes %d bytes, which is more than a message holds; raise max_payload on the NATS servers", len(m.Files), len(data))
	}
	return m, err
}

// takeOver writes a manifest with a new owner.
func (s shelf) takeOver(ctx context.Context, epoch int64) (manifest, error) {
	for owner := rand.Text(); ; {
		m, err := s.head(ctx)
		if err != nil {
			return m, err
		}
		if m.Epoch > epoch {
			return m, ErrFenced
		}
		m.Epoch, m.Owner = epoch, owner
		if m, err = s.replace(ctx, m.holding(m.Files)); err == nil {
			s.sweep(ctx, m)
		}
		if !errors.Is(err, errConflict) {
			return m, err
		}
	}
}

func (s shelf) put(ctx context.Context, sum string, chunk []byte) error {
	return jet.Persist(ctx, func(ctx context.Context) error {
		_, err := s.vault.js.Publish(ctx, s.chunkSubject(sum), chunk)
		return err
	})
}

func (s shelf) get(ctx context.Context, sum string) ([]byte, error) {
	message, err := s.last(ctx, s.chunkSubject(sum))
	switch {
	case err != nil:
		return nil, err
	case message == nil:
		return nil, errChunkGone
	case checksum(message.Data) != sum:
		return nil, fmt.Errorf("message %d is damaged: it does not have its checksum", message.Sequence)
	}
	return message.Data, nil
}

// sweep removes the chunks that are older than a manifest just written, and not named by it.
// It does not wait for NATS to come back: the next sweep finds whatever this one leaves.
func (s shelf) sweep(ctx context.Context, m manifest) {
	var stream jetstream.Stream // of its own, as Info writes to it
	var info *jetstream.StreamInfo
	err := jet.Try(ctx, func(ctx context.Context) (err error) {
		if stream, err = s.vault.js.Stream(ctx, s.vault.name); err == nil {
			info, err = stream.Info(ctx, jetstream.WithSubjectFilter(s.chunkSubject("*")))
		}
		return err
	})
	if err != nil {
		return
	}
	named := m.Files.chunks()
	purges, ctx := errgroup.WithContext(ctx)
	purges.SetLimit(inFlight)
	for subject := range info.State.Subjects {
		if !named[strings.TrimPrefix(subject, s.chunkSubject(""))] && ctx.Err() == nil {
			purges.Go(func() error {
				return jet.Try(ctx, func(ctx context.Context) error {
					return stream.Purge(ctx, jetstream.WithPurgeSubject(subject), jetstream.WithPurgeSequence(m.sequence))
				})
			})
		}
	}
	_ = purges.Wait()
}
