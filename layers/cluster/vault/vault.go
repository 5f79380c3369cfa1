// Package vault keeps named folders in JetStream, each with one fenced owner.
//
// A folder is a manifest, which is replaced by compare-and-set, and the chunks that it names by
// checksum. A manifest names only chunks that the one before it named, or that were stored since.
// So whoever has written a manifest may remove the older chunks that it does not name, however late.
package vault

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/qualimaster/qualimaster/layers/cluster/jet"
)

// ErrFenced says that a folder has a later owner.
var ErrFenced = errors.New("another owner has taken over")

// Vault is the folders of one cluster. Its calls keep trying while NATS is away, until their context ends.
// Where they take a function keeps, that is given paths with slashes, and nil keeps every file.
type Vault struct {
	js       jetstream.JetStream
	stream   jetstream.Stream
	name     string
	subjects string
}

// Open makes the vault's stream if there is none.
func Open(ctx context.Context, conn *nats.Conn, prefix string, replicas int) (*Vault, error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	v := &Vault{js: js, name: prefix + "~vault", subjects: prefix + ".vault."}
	v.stream, err = jet.Stream(ctx, js, jetstream.StreamConfig{
		Name: v.name, Subjects: []string{v.subjects + ">"}, Replicas: replicas,
		Storage: jetstream.FileStorage, Discard: jetstream.DiscardNew, MaxMsgsPerSubject: 1,
	})
	if err != nil {
		return nil, fmt.Errorf("opening the stream %s: %w", v.name, err)
	}
	return v, nil
}

// Claim fences the folder's earlier owners, or fails with ErrFenced if one had a higher epoch.
// It makes the files of dir that keeps accepts equal to the stored ones, of which a new folder has none.
func (v *Vault) Claim(ctx context.Context, name string, epoch int64, dir string, keeps func(relative string) bool) (*Folder, error) {
	return v.shelf(name).claim(ctx, epoch, tree{dir, keeps}, false)
}

// ClaimOrFound is Claim, but if the folder is new it leaves dir as it is, for the first commit to store.
func (v *Vault) ClaimOrFound(ctx context.Context, name string, epoch int64, dir string, keeps func(relative string) bool) (*Folder, error) {
	return v.shelf(name).claim(ctx, epoch, tree{dir, keeps}, true)
}

func (s shelf) claim(ctx context.Context, epoch int64, local tree, found bool) (*Folder, error) {
	claimed, err := s.takeOver(ctx, epoch)
	isNew := claimed.Revision == 0
	if err == nil && (!isNew || !found) {
		err = s.restore(ctx, claimed.Files, local)
	}
	if errors.Is(err, errChunkGone) {
		if head, headErr := s.head(ctx); headErr == nil && head.Owner != claimed.Owner {
			err = ErrFenced
		}
	}
	if err != nil {
		return nil, s.blame(err)
	}
	return &Folder{WasNew: isNew, shelf: s, local: local, turn: make(chan struct{}, 1), head: claimed, stored: claimed.Files.chunks()}, nil
}

// Fetch makes a copy to read, as Claim does. The revision rises with each commit that changes something,
// and is 0 before the first. Calls for one dir must not overlap.
func (v *Vault) Fetch(ctx context.Context, name, dir string, keeps func(relative string) bool) (revision uint64, err error) {
	s := v.shelf(name)
	for tried := uint64(0); ; {
		head, headErr := s.head(ctx)
		if headErr != nil {
			return 0, s.blame(headErr)
		}
		if err != nil && head.sequence == tried {
			return 0, s.blame(err)
		}
		// A commit in the meantime may take chunks away; then its own are there.
		if err = s.restore(ctx, head.Files, tree{dir, keeps}); !errors.Is(err, errChunkGone) {
			return head.Revision, s.blame(err)
		}
		tried = head.sequence
	}
}

func (v *Vault) shelf(name string) shelf {
	return shelf{vault: v, name: name, subjects: v.subjects + hex.EncodeToString([]byte(name)) + "."}
}
