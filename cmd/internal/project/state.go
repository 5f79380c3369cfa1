package project

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

const stateDir = ".qm"

// lockWait outlasts the instant for which qmctl holds the lock to see whether a host does.
const lockWait = 250 * time.Millisecond

// State is a project's .qm folder, private to its owner.
type State struct{ Dir string }

// State returns the project's state folder, which need not exist.
func (p Project) State() State { return State{Dir: filepath.Join(p.Home().Dir, stateDir)} }

func (s State) path(name string) string { return filepath.Join(s.Dir, name) }

// DeadLetters returns the folder of the dead letters.
func (s State) DeadLetters() string { return s.path("dead") }

// Checkpoints returns the folder of the checkpoints.
func (s State) Checkpoints() string { return s.path("checkpoints") }

// Homes returns the folder in which a worker keeps the checkpoints and dead letters of its pipelines.
func (s State) Homes() string { return s.path("homes") }

// Journal returns the file of the journal of plans.
func (s State) Journal() string { return s.path("plans.json") }

// Trace returns the file in which the calls of traced nodes are logged.
func (s State) Trace() string { return s.path("trace.jsonl") }

// Make makes the folder, and keeps other users and git out of it.
func (s State) Make() error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	return errors.Join(os.Chmod(s.Dir, 0o700), os.WriteFile(s.path(".gitignore"), []byte("*\n"), 0o600))
}

// Claim makes the folder and keeps other hosts out of it until release, or until the process ends.
func (s State) Claim() (release func(), err error) {
	if err := s.Make(); err != nil {
		return nil, err
	}
	lock := flock.New(s.path("lock"))
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, lockWait/25); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another qmd runs the project in %s; stop that one first", filepath.Dir(s.Dir))
	} else if err != nil {
		return nil, err
	}
	_ = os.Remove(s.path("address")) // left by a host that crashed
	return func() {
		_ = os.Remove(s.path("address"))
		_ = lock.Unlock()
	}, nil
}

// SetClustered notes whether the folder's qmd is part of a cluster.
func (s State) SetClustered(is bool) error {
	if !is {
		return os.RemoveAll(s.path("clustered"))
	}
	return errors.Join(s.Make(), os.WriteFile(s.path("clustered"), nil, 0o600))
}

// Clustered reports whether the folder's last qmd was part of a cluster, which then has the state that counts.
func (s State) Clustered() bool { return exists(s.path("clustered")) }

// Token returns the API's token.
func (s State) Token() (string, error) { return s.read("token") }

// EnsureToken returns the API's token, and makes one if there is none.
func (s State) EnsureToken() (string, error) {
	token, err := s.Token()
	if errors.Is(err, fs.ErrNotExist) || err == nil && token == "" {
		token = rand.Text()
		err = renameio.WriteFile(s.path("token"), []byte(token+"\n"), 0o600)
	}
	return token, err
}

// PublishAddress tells qmctl where the host that holds the claim listens.
func (s State) PublishAddress(url string) error {
	return renameio.WriteFile(s.path("address"), []byte(url+"\n"), 0o600)
}

// Address returns where the project's host listens. It does not trust one that a crashed
// host left behind, as another program may have that port by now.
func (s State) Address() (string, error) {
	noHost := fmt.Errorf("no host runs the project in %s; start one with qmd run, or name another project with -C", filepath.Dir(s.Dir))
	if s.Clustered() {
		noHost = fmt.Errorf("%s belongs to a cluster, and no host runs in it; name a running host's folder with -C, or its address with --server", filepath.Dir(s.Dir))
	}
	url, err := s.read("address")
	if errors.Is(err, fs.ErrNotExist) {
		return "", noHost
	} else if err != nil {
		return "", err
	}
	lock := flock.New(s.path("lock"))
	defer lock.Close()
	if free, err := lock.TryRLock(); free || err != nil {
		return "", errors.Join(noHost, err)
	}
	return url, nil
}

func (s State) read(name string) (string, error) {
	data, err := os.ReadFile(s.path(name))
	return strings.TrimSpace(string(data)), err
}
