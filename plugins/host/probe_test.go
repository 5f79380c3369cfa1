package host_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/qualimaster/qualimaster/plugins/host"
	"github.com/qualimaster/qualimaster/plugins/internal/tasktest"
	"github.com/qualimaster/qualimaster/plugins/internal/wire"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// shortDeadline is for tests of silence; the probe's slow acts take several times as long.
const shortDeadline = 600 * time.Millisecond

var (
	must   = tasktest.Must
	schema = sdk.Schema{{Name: "id", Type: sdk.Int}, {Name: "price", Type: sdk.Float}, {Name: "time", Type: sdk.Timestamp}, {Name: "text", Type: sdk.String}}
	ports  = []sdk.Port{{Name: "first", Schema: schema}, {Name: "second", Schema: schema}}

	shipped = []sdk.Implementation{{
		Family: sdk.Family{
			Name: "probe", Inputs: ports, Outputs: ports, Members: []sdk.Member{{Name: "only", State: "probe/1"}},
			Params: sdk.Params{{Name: "act", Type: sdk.StringParam}},
		},
		New: newProbe,
	}, summing("sum", false), summing("shared_sum", true), broadcastSum()}
	subprocess = sdk.Member{Name: "only"}
	inline     = sdk.Member{Name: "only", Inline: true}
)

func TestMain(m *testing.M) {
	if slices.Equal(os.Args[1:], []string{"plugin", counting}) {
		sdk.ServeConnectors(countingConnectors)
		return
	}
	host.ServeIfChild(shipped...)
	if os.Getenv(hostVariable) != "" {
		actAsHost()
	}
	goleak.VerifyTestMain(m)
}

// probe does in Process what its parameter says.
type probe struct {
	sdk.Stateless
	ctx    context.Context
	host   sdk.Host
	act    string
	states []sdk.State
}

func newProbe(ctx context.Context, setup sdk.Setup) (sdk.Algorithm, error) {
	p := &probe{ctx: ctx, host: setup.Host}
	return p, p.Set(setup.Params)
}

func (p *probe) Set(params sdk.Values) error {
	if params["act"].Text == "refuse" {
		return errors.New("will not")
	}
	p.act = params["act"].Text
	return nil
}

func (p *probe) Process(input int, in *sdk.Batch, out sdk.Emitter) error {
	switch p.act {
	case "reject":
		for row, id := range in.Columns[0].Ints {
			out.Reject(row, fmt.Errorf("id %d", id))
		}
		return nil
	case "tell":
		go p.tell()
	case "print":
		fmt.Println("to stdout")
		fmt.Fprintln(os.Stderr, "environment:", os.Environ())
	case "panic":
		fmt.Println("noise")
		panic("out of cheese")
	case "exit":
		fmt.Fprint(os.Stderr, "last words")
		os.Exit(7)
	case "spin":
		for p.host.Progress(); p.ctx.Err() == nil; {
			p.host.Report("alive", 1)
		}
		return p.ctx.Err()
	case "plod":
		for end := time.Now().Add(3 * shortDeadline); time.Now().Before(end); time.Sleep(time.Millisecond) {
			p.host.Progress()
		}
	case "drip":
		for end := time.Now().Add(3 * shortDeadline); time.Now().Before(end); time.Sleep(shortDeadline / 20) {
			_ = out.Emit(0, in)
		}
	case "ragged":
		ragged := sdk.NewBatch(schema)
		ragged.Columns[0].Ints = []int64{1}
		_ = out.Emit(0, ragged)
	case "no output":
		_ = out.Emit(2, in)
	case "no row":
		out.Reject(in.Len(), errors.New("beyond"))
	case "garble calls":
		_, _ = syscall.Write(wire.CallsFD, bytes.Repeat([]byte{0xff}, 64))
	case "garble notes":
		_, _ = syscall.Write(wire.NotesFD, make([]byte, 16))
		select {}
	}
	return out.Emit(input, in)
}

func (p *probe) tell() {
	for i := range 1001 {
		p.host.Report("accuracy", float64(i)/1000)
	}
	p.host.Request(sdk.Request{Node: "n", Param: "p", Value: "\xff", Reason: "r"})
	p.host.Progress()
}

func (p *probe) Advance(watermark int64, out sdk.Emitter) (int64, error) {
	if p.act == "" {
		return watermark, nil
	}
	return watermark - 1, out.Emit(1, batchOf(p.act))
}

func (p *probe) Save([]sdk.Partition) ([]sdk.State, error) { return p.states, nil }

func (p *probe) Restore(states []sdk.State) error {
	p.states = states
	return nil
}

func (p *probe) Close() error {
	for p.act == "spin in close" {
		p.host.Progress()
	}
	p.host.Report("closed", 1)
	return nil
}

func batchOf(texts ...string) *sdk.Batch {
	b := sdk.NewBatch(schema)
	for id, text := range texts {
		b.AppendRow(int64(id), float64(id)/2, time.Unix(int64(id), 0), text)
	}
	return b
}

func setupOf(t testing.TB, act string) sdk.Setup {
	return tasktest.Setup(t, shipped[0].Family, "only", map[string]string{"act": act})
}

// running is a task with what it has printed and told.
type running struct {
	sdk.Algorithm
	setup  sdk.Setup
	cancel context.CancelFunc
	mutex  sync.Mutex
	log    bytes.Buffer
}

func start(t testing.TB, member sdk.Member, act string, deadline time.Duration) *running {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	r := &running{setup: setupOf(t, act), cancel: cancel}
	launcher := host.Launcher{Shipped: shipped, Log: slog.New(slog.NewTextHandler(r, nil)), Deadline: deadline}
	var err error
	r.Algorithm, err = launcher.Start(ctx, member, r.setup)
	must(t, err)
	t.Cleanup(func() { must(t, r.Close()) })
	return r
}

func (r *running) Write(line []byte) (int, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.log.Write(line)
}

func (r *running) logged() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.log.String()
}

func (r *running) pid() int { return pidOf(r.Algorithm) }

func pidOf(task sdk.Algorithm) int { return task.(interface{ PID() int }).PID() }

func (r *running) processOne() error { return r.Process(0, batchOf("a"), &tasktest.Counter{}) }
