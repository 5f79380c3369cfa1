package provision

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// cloud is a provisioner whose program notes its calls, and whose workers are files.
type cloud struct {
	*testing.T
	*Provisioner
}

// newCloud runs some shell text after the note of a start. A worker joins by creating joined/$2.
func newCloud(t *testing.T, onStart string) cloud {
	dir := t.TempDir()
	c := cloud{t, &Provisioner{Program: filepath.Join(dir, "my program"), Limit: 2, Dir: dir, Log: slog.New(slog.DiscardHandler)}}
	script := "#!/bin/sh\nmkdir -p joined\necho \"$@\" >> calls\nif [ $1 = stop ]; then rm -f joined/$2; exit; fi\n" + onStart
	if err := os.WriteFile(c.Program, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c cloud) present() []string {
	names := []string{"w1"}
	entries, _ := os.ReadDir(filepath.Join(c.Dir, "joined"))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (c cloud) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(c.Dir, name))
	return strings.ReplaceAll(strings.TrimSpace(string(text)), "\n", ", ")
}

func (c cloud) awaitCalls(want string) {
	c.Helper()
	for deadline := time.Now().Add(time.Minute); c.read("calls") != want; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatalf("the calls are %q, want %q", c.read("calls"), want)
		}
	}
}

func (c cloud) startFails(want string) {
	c.Helper()
	if _, err := c.Start(c.Context(), c.present); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 2*shownOutput {
		c.Fatalf("got %v, want a short error with %q", err, want)
	}
}

func TestWorkersComeUpToTheLimitAndGo(t *testing.T) {
	c := newCloud(t, "(sleep 0.2; touch joined/$2) &")
	names := make([]string, 3)
	var starts sync.WaitGroup
	for i := range names {
		starts.Go(func() {
			if name, err := c.Start(t.Context(), c.present); err == nil && slices.Contains(c.present(), name) {
				names[i] = name
			}
		})
	}
	starts.Wait()
	if slices.Sort(names); !slices.Equal(names, []string{"", "burst-1", "burst-2"}) {
		t.Fatalf("three starts at once gave %q", names)
	}
	c.startFails("raise provision_limit")
	if err := c.Stop(t.Context(), "burst-1"); err != nil || c.Room(c.present()) != 1 {
		t.Fatalf("%v, and room for %d", err, c.Room(c.present()))
	}
	if name, err := c.Start(t.Context(), c.present); err != nil || name != "burst-1" {
		t.Errorf("got %q and %v, want the first free name", name, err)
	}
	if c.Stop(t.Context(), "w1") == nil || c.Owns("burst-") || new(Provisioner).Owns("burst-1") || (&Provisioner{Limit: 2}).Room(nil) != 0 {
		t.Error("it claims what is not its own")
	}
}

func TestAFailedStartIsStopped(t *testing.T) {
	for onStart, want := range map[string]string{
		"seq 9999; echo no quota >&2; exit 3": "9999\nno quota",
		"true":                                "has not joined in 1s",
		"echo booting; sleep 600":             "it has not ended in 1s; it printed: booting",
	} {
		c := newCloud(t, onStart)
		c.Provisioner.Deadline = time.Second
		c.startFails(want)
		if c.awaitCalls("start burst-1, stop burst-1"); c.Room(c.present()) != 2 {
			t.Errorf("%s: its place stays taken", onStart)
		}
	}
	c := newCloud(t, "")
	c.Program += "s"
	c.startFails("no such file")
}

func TestTheProgramGetsNoSecrets(t *testing.T) {
	t.Setenv("QM_ACCOUNT_BUS_PASSWORD", "hidden")
	t.Setenv("SOME_TOKEN", "hidden")
	t.Setenv("PROVISIONER_ZONE", "north")
	c := newCloud(t, "env > env; touch joined/$2")
	c.Env = []string{"QM_NATS_PREFIX=shop"}
	_, err := c.Start(t.Context(), c.present)
	if env := c.read("env"); err != nil || strings.Contains(env, "hidden") || !strings.Contains(env, "PROVISIONER_ZONE=north") || !strings.Contains(env, c.Env[0]) {
		t.Errorf("%v; it got %s", err, env)
	}
}

func TestTheNextLeaderSweepsUpWhatNeverJoinedOrIsLost(t *testing.T) {
	c := newCloud(t, "")
	term, end := context.WithCancel(t.Context())
	go func() {
		for c.read("calls") == "" && term.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		end()
	}()
	if _, err := c.Start(term, c.present); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}

	other := filepath.Join(c.Dir, "joined", "burst-2")
	if err := os.WriteFile(other, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	next := &Provisioner{Program: c.Program, Limit: 2, Dir: c.Dir, Deadline: time.Second, Log: c.Log}
	go next.Sweep(t.Context(), c.present)
	c.awaitCalls("start burst-1, stop burst-1")
	if err := os.Remove(other); err != nil {
		t.Fatal(err)
	}
	c.awaitCalls("start burst-1, stop burst-1, stop burst-2")
}
