package worker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"net/rpc/jsonrpc"
	"os"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/cluster"
)

var errDeposed = errors.New("a later leader has taken over")

// service answers one leader on one line. Its exported methods are those of net/rpc.
type service struct {
	worker *Worker
	// alive outlasts the leader, and ctx does not.
	alive, ctx context.Context
	end        context.CancelFunc
	epoch      int64
}

// hangsUp is a line that says when it has ended, as net/rpc would first wait for the calls under way.
type hangsUp struct {
	net.Conn
	ended func()
}

func (c hangsUp) Read(data []byte) (int, error) {
	n, err := c.Conn.Read(data)
	if err != nil {
		c.ended()
	}
	return n, err
}

func (w *Worker) serveLeader(alive context.Context, conn net.Conn) {
	s, server := &service{worker: w, alive: alive}, rpc.NewServer()
	s.ctx, s.end = context.WithCancel(alive)
	context.AfterFunc(s.ctx, func() { _ = conn.Close() })
	if err := server.RegisterName("Worker", s); err != nil {
		panic(err) // only a method of the wrong form fails
	}
	server.ServeCodec(jsonrpc.NewServerCodec(hangsUp{conn, s.end}))
}

// Greet fences the earlier leaders.
func (s *service) Greet(greeting cluster.Greeting, welcome *cluster.Welcome) error {
	w := s.worker
	w.mu.Lock()
	before := w.leader
	if before != nil && before.epoch > greeting.Epoch {
		w.mu.Unlock()
		return errDeposed
	}
	s.epoch, w.leader = greeting.Epoch, s
	w.mu.Unlock()
	if before != nil {
		before.end()
	}

	welcome.Kept = map[string][]cluster.Deployment{}
	for _, h := range w.allHomes() {
		if slices.Contains(greeting.Expected, h.Run) && isClosed(h.flowing) {
			welcome.Kept[h.Pipeline] = h.handOver()
		} else {
			_ = s.Release(h.Run, nil) // it cannot fail
		}
	}
	return nil
}

// run returns a run that has been launched, unless this leader has been replaced.
func (s *service) run(run cluster.Run) (*home, error) {
	s.worker.mu.Lock()
	defer s.worker.mu.Unlock()
	h := s.worker.homes[run.Pipeline]
	if s.worker.leader != s || h == nil || h.Run != run || !isClosed(h.launched) {
		return nil, observe.ErrMachineLost
	}
	return h, nil
}

func (s *service) Launch(asked cluster.Launching, nodes *[]cluster.Deployment) error {
	h, err := s.worker.settle(s.alive, s.ctx, asked)
	if err == nil {
		*nodes = h.deployments()
	}
	return err
}

func (s *service) Connect(run cluster.Run, _ *cluster.Nothing) error {
	h, err := s.run(run)
	if err != nil {
		return err
	}
	close(h.connecting)
	select {
	case <-h.flowing:
	case <-h.over:
	}
	if !isClosed(h.flowing) {
		return h.failure()
	}
	return nil
}

func (s *service) Change(asked cluster.Change, _ *cluster.Nothing) error {
	h, err := s.run(asked.Run)
	if err != nil {
		return err
	}
	return h.change(s.ctx, asked.Node)
}

func (s *service) CallOff(asked cluster.Change, _ *cluster.Nothing) error {
	h, err := s.run(asked.Run)
	if err == nil {
		h.pipeline.CallOff(asked.Node.Name)
	}
	return err
}

func (s *service) Stop(run cluster.Run, _ *cluster.Nothing) error {
	h, err := s.run(run)
	if err == nil {
		h.pipeline.Stop()
	}
	return err
}

func (s *service) Wait(run cluster.Run, outcome *cluster.Outcome) error {
	h, err := s.run(run)
	if err != nil {
		return err
	}
	select {
	case <-h.over:
		*outcome = h.outcome
		return nil
	case <-s.ctx.Done():
		return observe.ErrMachineLost
	}
}

// Release aborts a run if it goes on, and forgets it.
func (s *service) Release(run cluster.Run, _ *cluster.Nothing) error {
	w := s.worker
	if h := w.allHomes()[run.Pipeline]; h != nil && h.Run == run {
		h.abort(errReplaced)
		w.working.Go(func() {
			<-h.over
			w.mu.Lock()
			defer w.mu.Unlock()
			if w.homes[run.Pipeline] == h {
				delete(w.homes, run.Pipeline)
			}
		})
	}
	return nil
}

func (s *service) Report(machines []observe.Machine, report *cluster.Report) error {
	w := s.worker
	w.places.learn(machines)
	*report = cluster.Report{Values: w.machine.Values(), Runs: map[string]observe.Run{}}
	for name, h := range w.allHomes() {
		if isClosed(h.flowing) {
			report.Runs[name] = h.pipeline.Read()
		}
	}
	report.Now = time.Now()
	return nil
}

// Events waits for one.
func (s *service) Events(_ cluster.Nothing, events *[]event.Event) error {
	select {
	case e := <-s.worker.events:
		*events = append(*events, e)
	case <-s.ctx.Done():
		return observe.ErrMachineLost
	}
	for len(*events) < maxEvents {
		select {
		case e := <-s.worker.events:
			*events = append(*events, e)
		default:
			return nil
		}
	}
	return nil
}

func (s *service) Resend(asked record.Resend, resent *record.Resent) error {
	pipeline := observe.PipelineOf(asked.Subject)
	h, err := s.worker.home(pipeline)
	if err != nil {
		return err
	}
	*resent, err = h.pipeline.Resend(s.ctx, asked)
	return errors.Join(err, h.replicate(s.ctx))
}

func (s *service) Preview(asked cluster.Previewing, preview *cluster.Preview) (err error) {
	w := s.worker
	if h, err := w.home(asked.Pipeline); err == nil && !isClosed(h.over) {
		*preview, err = w.machine.Preview(s.ctx, h.Pipeline, h.dir, h.pipeline)
		return err
	}
	dir, err := os.MkdirTemp(w.Dir, ".preview")
	if err != nil {
		return fmt.Errorf("worker %s: %w", w.Name, err)
	}
	defer os.RemoveAll(dir)
	if asked.Resumes {
		_, err = w.Vault.Fetch(s.ctx, cluster.Folder(asked.Pipeline), dir, nil)
	}
	if err == nil {
		*preview, err = w.machine.Preview(s.ctx, asked.Pipeline, dir, nil)
	}
	return err
}

func (s *service) Probe(device string, status *observe.Device) (err error) {
	*status, err = s.worker.machine.Probe(s.ctx, device)
	return err
}

// Dismiss lets a worker that has been drained leave.
func (s *service) Dismiss(_ cluster.Nothing, _ *cluster.Nothing) error {
	s.worker.dismiss()
	return nil
}
