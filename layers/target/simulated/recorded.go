package simulated

import (
	"cmp"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/petri"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// recorded is what a run has shown of a node, beyond what a calibration finds.
type recorded struct {
	tasks int
	// seconds and rates are the load of a source.
	seconds, rates []float64
	// startUp and pause are sums over the times that it grew.
	startUp, pause, growths float64
	// anyPause is the last that was seen, whatever its cause.
	anyPause float64
}

// readRecording takes loads and figures from a recorded run. The time in which the host was
// down, or no pipeline of the model ran, is left out.
func (r reader) readRecording(n *yamldoc.Node) {
	const longestTick = time.Minute
	path, ok := r.Text(n)
	if !ok {
		return
	}
	nodes := map[string]*recorded{}
	var calibrations []*petri.Calibration
	for _, p := range r.w.Model.Pipelines {
		calibrations = append(calibrations, petri.NewCalibration(r.w.Model.Figures(p)))
	}
	var start, previous time.Time
	var elapsed time.Duration
	for s, err := range r.env.ReadRecording(r.env.Path(path)) {
		if err != nil {
			r.Fail(n.Place, "%v", err)
			return
		}
		for _, c := range calibrations {
			c.Add(s)
		}
		if passed := s.Time.Sub(previous); passed > 0 && passed <= longestTick {
			elapsed += passed
		}
		if previous = (time.Time{}); r.learn(s, elapsed.Seconds(), nodes) {
			if previous = s.Time; start.IsZero() {
				start = s.Time
			}
		}
	}
	if elapsed == 0 {
		r.Fail(n.Place, "%s shows no pipeline of this model running; name a recording of this project", path)
	}
	for _, c := range calibrations {
		if measured, err := c.Result(); err == nil {
			r.w.adopt(measured.Pipeline)
		} else if elapsed > 0 {
			r.note("%v", err)
		}
	}
	for subject, seen := range nodes {
		if r.w.Model.Node(subject).Kind == observe.Vertex && seen.anyPause > 0 { // that of a restart, if it has not grown
			r.w.Nodes[subject].Pause = duration(seen.anyPause)
		}
		seen.fill(r.w.Nodes[subject], start, elapsed)
	}
}

// learn reports whether any node of the model runs in a snapshot.
func (r reader) learn(s *observe.Snapshot, second float64, nodes map[string]*recorded) (runs bool) {
	for _, p := range s.Pipelines {
		for _, n := range p.Nodes {
			subject := observe.Subject(p.Name, n.Name)
			if p.State != observe.Started || r.w.Nodes[subject] == nil {
				continue
			}
			if runs = true; nodes[subject] == nil {
				nodes[subject] = &recorded{tasks: n.Parallelism}
			}
			nodes[subject].see(n, second)
		}
	}
	return runs
}

func (r *recorded) see(n observe.Node, second float64) {
	r.anyPause = cmp.Or(n.Values[observe.EnactmentPause], r.anyPause)
	if delay, known := n.Values[observe.EnactmentDelay]; known && n.Parallelism > r.tasks {
		pause := n.Values[observe.EnactmentPause]
		r.startUp, r.pause, r.growths = r.startUp+max(0, delay-pause), r.pause+pause, r.growths+1
	}
	if rate, known := n.Values[observe.InputRate]; known && n.IsSource() {
		// A rate is that of the window behind it.
		middle := second - min(second, observe.Lookback.Seconds())/2
		if len(r.seconds) == 0 {
			middle = 0
		}
		if len(r.seconds) == 0 || middle > r.seconds[len(r.seconds)-1] {
			r.seconds, r.rates = append(r.seconds, middle), append(r.rates, rate)
		}
	}
	r.tasks = n.Parallelism
}

func (r *recorded) fill(f *Figures, start time.Time, length time.Duration) {
	if r.growths > 0 {
		f.StartUp, f.Pause = duration(r.startUp/r.growths), duration(r.pause/r.growths)
	}
	if len(r.rates) > 0 {
		f.Load = interpolated(r.seconds, r.rates)
		f.Load.start, f.Load.length = start, length
	}
}
