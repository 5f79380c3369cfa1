package host_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/qualimaster/qualimaster/plugins/host"
	"github.com/qualimaster/qualimaster/plugins/internal/tasktest"
	"github.com/qualimaster/qualimaster/plugins/internal/wire"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

func assertError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want %q in it", err, part)
		}
	}
}

func assertGone(t *testing.T, pid int) {
	t.Helper()
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Fatalf("process %d is still there: %v", pid, err)
	}
}

func everyWay(t *testing.T, test func(*testing.T, sdk.Member)) {
	for name, member := range map[string]sdk.Member{"inline": inline, "shipped": subprocess, "plugin": {Name: "only", Plugin: os.Args[0]}} {
		t.Run(name, func(t *testing.T) { test(t, member) })
	}
}

func TestCallsCross(t *testing.T) {
	everyWay(t, func(t *testing.T, member sdk.Member) {
		task := start(t, member, "echo", 0)
		must(t, task.Assign(tasktest.Range(0, 1024)))
		in, out := batchOf("a", "", "ccc"), &tasktest.Collector{}
		must(t, task.Process(1, in, out))
		must(t, task.Process(0, in, out))
		assertError(t, task.Set(setupOf(t, "refuse").Params), "will not")
		earliest, err := task.Advance(sdk.EndOfTime, out)
		must(t, err)
		want := slices.Concat(tasktest.Rows(in), tasktest.Rows(in), tasktest.Rows(batchOf("echo")))
		if earliest != sdk.EndOfTime-1 || !reflect.DeepEqual(out.Rows, want) || !slices.Equal(out.Outputs, []int{1, 0, 1}) {
			t.Errorf("got %d and %+v", earliest, out)
		}
		must(t, task.Set(setupOf(t, "reject").Params))
		must(t, task.Process(0, batchOf("a", "b"), out))
		if !reflect.DeepEqual(out.Rejected, map[int]string{0: "id 0", 1: "id 1"}) {
			t.Errorf("rejected %v", out.Rejected)
		}
		must(t, task.Close())
		if tasktest.ToldBy(task.setup).Qualities["closed"] != 1 {
			t.Error("the algorithm's Close did not run, or its report was lost")
		}
		assertError(t, task.processOne(), "closed")
	})
}

func TestNotesCrossBetweenCalls(t *testing.T) {
	everyWay(t, func(t *testing.T, member sdk.Member) {
		task := start(t, member, "tell", 0)
		must(t, task.processOne())
		tasktest.Eventually(t, "all is told", func() bool {
			told := tasktest.ToldBy(task.setup)
			return told.Qualities["accuracy"] == 1 && told.Progress > 0 &&
				slices.Equal(told.Requests, []sdk.Request{{Node: "n", Param: "p", Value: "\xff", Reason: "r"}})
		})
	})
}

func TestLargeBatchesCrossInPieces(t *testing.T) {
	in := batchOf(slices.Repeat([]string{strings.Repeat("x", 300<<10)}, 11)...)
	var echoed, rejected tasktest.Collector
	must(t, start(t, subprocess, "", 0).Process(0, in, &echoed))
	if !reflect.DeepEqual(echoed.Rows, tasktest.Rows(in)) || len(echoed.Outputs) < 3 {
		t.Errorf("got %d rows in %d batches", len(echoed.Rows), len(echoed.Outputs))
	}
	must(t, start(t, subprocess, "reject", 0).Process(0, in, &rejected))
	for row := range in.Len() {
		if cause := rejected.Rejected[row]; cause != fmt.Sprint("id ", row) {
			t.Errorf("row %d was rejected as %q", row, cause)
		}
	}
}

func TestARecordOverTheLimitIsRejected(t *testing.T) {
	var out tasktest.Collector
	must(t, start(t, subprocess, "", 0).Process(0, batchOf("a", strings.Repeat("x", wire.MaxBody), "c"), &out))
	if len(out.Rows) != 2 || out.Rows[1][3] != "c" || !strings.Contains(out.Rejected[1], "limit of 64 MiB") {
		t.Errorf("got %d rows and rejected %v", len(out.Rows), out.Rejected)
	}
}

func TestLargeStateCrosses(t *testing.T) {
	data := make([]byte, 5<<20+3)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	want := []sdk.State{{Partition: sdk.Shared, Data: data[:7]}, {Partition: 3, Data: data}, {Partition: 4, Data: []byte{}}}
	task := start(t, subprocess, "", 0)
	must(t, task.Restore(want))
	got, err := task.Save([]sdk.Partition{sdk.Shared, 3, 4, 5})
	must(t, err)
	if !reflect.DeepEqual(got, want) {
		t.Error("the state changed on its way")
	}
	_, err = task.Save([]sdk.Partition{sdk.Shared})
	assertError(t, err, "partition 3 twice or unasked")
}

func TestACallAllocatesNothing(t *testing.T) {
	task, in, out := start(t, subprocess, "", 0), batchOf(make([]string, 1024)...), &tasktest.Counter{}
	must(t, task.Assign(nil))
	for range 1000 { // until the journal has all its memory
		must(t, task.Process(0, in, out))
	}
	allocations := testing.AllocsPerRun(200, func() {
		_, err := task.Advance(1, out)
		must(t, errors.Join(err, task.Process(0, in, out)))
	})
	if allocations > 0 {
		t.Errorf("%v allocations a batch", allocations)
	}
}

func TestMisuseOfTheEmitterFailsTheCall(t *testing.T) {
	task := start(t, subprocess, "", 0)
	for act, want := range map[string]string{
		"ragged":    "column price has 0 values of type float for 1 rows",
		"no output": "cannot emit to output 2",
		"no row":    "cannot reject row 1",
	} {
		must(t, task.Set(setupOf(t, act).Params))
		assertError(t, task.processOne(), want)
	}
}

func TestADeadLetterSaysHowThePluginEnded(t *testing.T) {
	for act, want := range map[string][]string{
		"panic":        {"probe/only", "exit status 2", "panic: out of cheese", "probe_test.go"},
		"exit":         {"exit status 7", "last words"},
		"garble calls": {"malformed", "over the limit"},
		"garble notes": {"malformed", "unexpected frame"},
	} {
		t.Run(act, func(t *testing.T) {
			task := start(t, subprocess, act, 0)
			var out tasktest.Collector
			must(t, task.Process(0, batchOf("a"), &out))
			assertError(t, errors.New(out.Rejected[0]), want...)
			must(t, task.Close())
			assertGone(t, task.pid())
		})
	}
}

func TestAnInlinePanicBecomesAnError(t *testing.T) {
	task := start(t, inline, "panic", 0)
	assertError(t, task.processOne(), "probe/only panicked: out of cheese", "probe_test.go")
	assertError(t, task.Assign(nil), "out of cheese")
}

func TestAKilledPluginSaysSo(t *testing.T) {
	task := start(t, subprocess, "", 0)
	must(t, syscall.Kill(task.pid(), syscall.SIGKILL))
	must(t, task.processOne())
	assertError(t, errors.Join(tasktest.ToldBy(task.setup).Restarts...), "signal: killed")
}

func TestSilenceIsFatal(t *testing.T) {
	for name, call := range map[string]func(*running) error{
		"spinning": (*running).processOne,
		"stopped": func(task *running) error {
			return errors.Join(syscall.Kill(task.pid(), syscall.SIGSTOP), task.Restore([]sdk.State{{Data: make([]byte, 8<<20)}}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			task := start(t, subprocess, "spin", shortDeadline)
			first := task.pid()
			must(t, call(task))
			assertError(t, errors.Join(tasktest.ToldBy(task.setup).Restarts...), "silent for 600ms", "Host.Progress")
			assertGone(t, first)
		})
	}
}

type emitFunc func() error

func (f emitFunc) Emit(int, *sdk.Batch) error { return f() }

func (emitFunc) Reject(int, error) {}

func TestOnlySilenceIsFatal(t *testing.T) {
	t.Parallel()
	idle, plodding, blocked := start(t, subprocess, "", shortDeadline), start(t, subprocess, "plod", shortDeadline), start(t, subprocess, "", shortDeadline)
	must(t, blocked.Process(0, batchOf("a"), emitFunc(plodding.processOne)))
	must(t, blocked.processOne())
	must(t, idle.processOne())
	for _, task := range []*running{idle, plodding, blocked} {
		must(t, errors.Join(tasktest.ToldBy(task.setup).Restarts...))
	}
}

func TestResultsBreakSilence(t *testing.T) {
	t.Parallel()
	task := start(t, subprocess, "drip", shortDeadline)
	must(t, task.processOne())
	must(t, errors.Join(tasktest.ToldBy(task.setup).Restarts...))
}

func TestWaitingForAProcessorIsToldFromWork(t *testing.T) {
	t.Parallel()
	const work, wait = 3 * shortDeadline, 300 * time.Millisecond
	task := start(t, subprocess, "plod", 0)
	must(t, syscall.Kill(task.pid(), syscall.SIGSTOP))
	tasktest.Eventually(t, "all its threads stand still", func() bool {
		threads, err := procfs.AllThreads(task.pid())
		return err == nil && !slices.ContainsFunc(threads, func(thread procfs.Proc) bool {
			stat, _ := thread.Stat()
			return stat.State != "T"
		})
	})
	time.AfterFunc(wait, func() { _ = syscall.Kill(task.pid(), syscall.SIGCONT) })
	must(t, task.processOne())
	if told := tasktest.ToldBy(task.setup).InTransit; told < wait/10 || told >= work {
		t.Errorf("%v of waiting and %v of work were told as %v in transit", wait, work, told)
	}
}

func TestAnErrorOfEmitEndsTheCall(t *testing.T) {
	everyWay(t, func(t *testing.T, member sdk.Member) {
		full := errors.New("full")
		if err := start(t, member, "", 0).Process(0, batchOf("a"), emitFunc(func() error { return full })); !errors.Is(err, full) {
			t.Errorf("got %v", err)
		}
	})
}

func TestTheContextEndsACallInFlight(t *testing.T) {
	everyWay(t, func(t *testing.T, member sdk.Member) {
		task, ended := start(t, member, "spin", time.Hour), make(chan error)
		go func() { ended <- task.processOne() }()
		tasktest.Eventually(t, "it spins", func() bool { return tasktest.ToldBy(task.setup).Progress > 0 })
		task.cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		if !member.Inline {
			tasktest.Eventually(t, "it is gone without Close", func() bool { return syscall.Kill(task.pid(), 0) != nil })
		}
	})
}

func TestCloseEndsAnyProcess(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"spinning": 0, "stopped": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			task := start(t, subprocess, "spin in close", time.Hour)
			must(t, syscall.Kill(task.pid(), signal))
			assertError(t, task.Close(), "did not close within 2s")
			assertGone(t, task.pid())
		})
	}
}

func TestPrintedLinesAreLoggedAndSecretsKept(t *testing.T) {
	t.Setenv("QM_TOKEN", "hunter2")
	t.Setenv("TZ", "Europe/Berlin")
	task := start(t, subprocess, "print", 0)
	must(t, task.processOne())
	must(t, task.Close())
	log := task.logged()
	if !strings.Contains(log, `"to stdout" plugin=probe/only`) || !strings.Contains(log, "TZ=Europe/Berlin") || strings.Contains(log, "hunter2") {
		t.Errorf("the log is %s", log)
	}
}

func TestStartRefusesWhatDoesNotFit(t *testing.T) {
	everyWay(t, func(t *testing.T, member sdk.Member) {
		for want, spoil := range map[string]func(*sdk.Member, *sdk.Setup){
			`did you mean "probe"`:                   func(_ *sdk.Member, s *sdk.Setup) { s.Family = "prob" },
			`no algorithm "other"`:                   func(m *sdk.Member, _ *sdk.Setup) { m.Name = "other" },
			"number of inputs is 2":                  func(_ *sdk.Member, s *sdk.Setup) { s.Inputs = ports[:1] },
			"but {id: int} in the model":             func(_ *sdk.Member, s *sdk.Setup) { s.Outputs = []sdk.Port{ports[0], {Schema: schema[:1]}} },
			"cannot start probe/only: will not":      func(_ *sdk.Member, s *sdk.Setup) { *s = setupOf(t, "refuse") },
			"only a shipped member can be inline; r": func(m *sdk.Member, _ *sdk.Setup) { m.Plugin, m.Inline = os.Args[0], true },
		} {
			member, setup := member, setupOf(t, "")
			spoil(&member, &setup)
			_, err := (&host.Launcher{Shipped: shipped}).Start(t.Context(), member, setup)
			assertError(t, err, want)
		}
	})
}

// BenchmarkRoundTrip sends records of 32 bytes there and back.
func BenchmarkRoundTrip(b *testing.B) {
	for _, rows := range []int{1, 64, 1024, 8192} {
		for _, advance := range []bool{false, true} {
			b.Run(fmt.Sprintf("rows=%d/advance=%t", rows, advance), func(b *testing.B) {
				task, out := start(b, subprocess, "", 0), &tasktest.Counter{}
				must(b, task.Assign(nil))
				in := batchOf(slices.Repeat([]string{"AAPL"}, rows)...)
				b.ReportAllocs()
				for b.Loop() {
					err := task.Process(0, in, out)
					if advance && err == nil {
						_, err = task.Advance(1, out)
					}
					if err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(out.Rows)/b.Elapsed().Seconds(), "records/s")
			})
		}
	}
}

func BenchmarkStartAndClose(b *testing.B) {
	for b.Loop() {
		must(b, start(b, subprocess, "", 0).Close())
	}
}
