package host_test

import (
	"context"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/plugins/host"
	"github.com/qualimaster/qualimaster/plugins/internal/tasktest"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// elsewhere is a series of machines, each of which serves one line.
type elsewhere struct {
	serving sync.WaitGroup
	lose    context.CancelFunc
	count   int
}

func (e *elsewhere) reach(ctx context.Context, _ sdk.Member) (io.ReadWriteCloser, string, error) {
	near, far := net.Pipe()
	ctx, e.lose = context.WithCancel(ctx)
	e.serving.Go(func() { (&host.Launcher{Shipped: shipped}).Serve(ctx, far) })
	e.count++
	return near, strings.Repeat("w", e.count), nil
}

func startFarSum(t *testing.T, with map[string]string) (*summer, *elsewhere) {
	t.Parallel()
	s, e := &summer{setup: tasktest.Setup(t, shipped[1].Family, "only", with)}, &elsewhere{}
	launcher := host.Launcher{Shipped: shipped, Deadline: 3 * shortDeadline, RestartPause: time.Millisecond, Reach: e.reach}
	var err error
	s.Algorithm, err = launcher.Start(t.Context(), sdk.Member{Name: "only"}, s.setup)
	must(t, err)
	t.Cleanup(func() {
		_ = s.Close()
		e.serving.Wait()
		assertGone(t, pidOf(s.Algorithm))
	})
	must(t, s.Assign([]sdk.Partition{0}))
	return s, e
}

func TestATaskOutlastsAnyNumberOfMachines(t *testing.T) {
	s, e := startFarSum(t, nil)
	const losses = 14 // more than a plugin may be killed in one call
	for range losses {
		must(t, s.feed(10, nil))
		e.lose()
		e.serving.Wait()
	}
	must(t, s.feed(10, nil))
	s.expect(t, losses, times(10*(losses+1), 1))
	if process := s.Algorithm.(sdk.Subprocess); len(process.Machine()) != losses+1 {
		t.Errorf("it is said to be on %s", process.Machine())
	}
}

func TestAFarPluginIsSupervisedLikeANearOne(t *testing.T) {
	s, _ := startFarSum(t, map[string]string{"pad": "50000"})
	must(t, s.feed(30, map[int]string{4: once(t, "hang")}))
	must(t, syscall.Kill(pidOf(s.Algorithm), syscall.SIGKILL))
	must(t, s.feed(30, nil))
	must(t, s.feed(10, map[int]string{3: "reject", 7: "exit"}))
	s.expect(t, 2+3, times(69, 1))
	if r := s.out.Rejected; len(r) != 2 || r[3] != "no" || !strings.Contains(r[7], "exit status 9") {
		t.Errorf("rejected %v", r)
	}
	causes := tasktest.ToldBy(s.setup).Restarts
	assertError(t, causes[0], "silent")
	assertError(t, causes[1], "signal: killed")
}

func TestAFarPluginsReportsAndMemoryArrive(t *testing.T) {
	s, _ := startFarSum(t, nil)
	must(t, s.feed(7, nil))
	tasktest.Eventually(t, "both are known", func() bool {
		return tasktest.ToldBy(s.setup).Qualities["seen"] == 7 && s.Algorithm.(sdk.Subprocess).Memory() > 1<<20
	})
}

func TestAProgramIsLookedForInTheOtherMachinesProject(t *testing.T) {
	t.Parallel()
	var serving sync.WaitGroup
	defer serving.Wait()
	launcher := host.Launcher{Root: "/near", Reach: func(ctx context.Context, _ sdk.Member) (io.ReadWriteCloser, string, error) {
		near, far := net.Pipe()
		serving.Go(func() { (&host.Launcher{Root: "/far"}).Serve(ctx, far) })
		return near, "w2", nil
	}}
	_, err := launcher.Start(t.Context(), sdk.Member{Name: "only", Plugin: "/near/bin/sum"}, setupOf(t, ""))
	if words := []string{"on w2", "/far/bin/sum does not exist"}; err == nil || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(err.Error(), w) }) {
		t.Errorf("got %v", err)
	}
}
