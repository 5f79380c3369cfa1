package simulated

import (
	"cmp"
	"iter"
	"math"
	"time"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/rule"
)

// Workload is everything about a simulation but the policy. It never changes once read, so runs can share it.
type Workload struct {
	Model          *model.Model
	Start          time.Time
	Duration, Step time.Duration
	// LateAfter is how long a record may wait; 0 leaves that to its pipeline's objectives.
	LateAfter time.Duration
	Seed      uint64
	// Noise is the standard deviation of a measurement, as a share of it. Gaps is the share of them that are missing.
	Noise, Gaps float64
	// Pipelines are started at the beginning or, if Running is set, run already.
	Pipelines []string
	Running   bool
	Nodes     map[string]*Figures // by subject
	Events    []Event             // in order of time
	// Notes say what was odd about a trace.
	Notes []string
}

// defaultLateAfter holds for a pipeline with no objective on latency.
const defaultLateAfter = 5 * time.Second

func (w *Workload) lateAfter(p *model.Pipeline) float64 {
	return cmp.Or(w.LateAfter.Seconds(), p.Objectives[observe.LatencyP99], p.Objectives[observe.Latency], defaultLateAfter.Seconds())
}

// Figures are the physics of a node. Times in a Figure are seconds.
type Figures struct {
	Load                     *Load // of a source
	ServiceTime, Selectivity Figure
	// Shares gives the part of the output that goes to a node, where that is not all of it.
	Shares map[string]float64
	// Partitions is 0 if any task can take any record. Hot is the share of the records in the busiest one.
	Partitions int
	Hot        float64
	// Skew is the least by which the busiest of several tasks has more than the mean.
	Skew float64
	// InTurn says that keys come one after the other, and not by chance.
	InTurn bool
	// Errors is the share of dead letters, and SemanticShed what a semantic shedder would drop.
	Errors, SemanticShed float64
	Bytes                float64 // of a record
	// StartUp is the time until new tasks can work, Removal that until old ones go, and Pause that of the cut which follows.
	StartUp, Removal, Pause time.Duration
	// WarmUp is added to StartUp in a switch to an algorithm.
	WarmUp  Figure
	Reports map[string]Figure

	// These come from the model's performance figures. weights, by flow, stand in for Selectivity.
	weights             []rule.Formula
	waitsForAll, copied bool
}

// Figure is a number for each algorithm, or under "" for any.
type Figure map[string]Amount

// Amount is a formula of the pipeline's rate or, if it names one, the value of a parameter of the node.
type Amount struct {
	Formula   rule.Formula
	Parameter string
}

// Constant returns an amount that never changes.
func Constant(value float64) Amount { return Amount{Formula: rule.Formula{Value: value}} }

// at takes a formula that has no sensible value at a rate for 0.
func (a Amount) at(rate float64) float64 {
	if value := a.Formula.At(rate); value > 0 && !math.IsInf(value, 0) {
		return value
	}
	return 0
}

// leastServiceTime keeps every node's speed finite.
const leastServiceTime = 1e-9

// of returns the amount for a node as it is deployed.
func (f Figure) of(n *observe.Node) (amount Amount, given bool) {
	if amount, given = f[n.Algorithm]; !given {
		amount, given = f[""]
	}
	if amount.Parameter != "" {
		return Constant(n.Parameters[amount.Parameter].Float()), true
	}
	return amount, given
}

// Environment is all that the reader of a workload knows of the world outside it.
type Environment struct {
	// Path resolves a path that the workload names.
	Path func(named string) string
	// ReadTrace returns the rows of a file in order of time. The other arguments may be empty.
	ReadTrace func(path, timeColumn, valueColumn, timeFormat string) (times []time.Time, values []float64, err error)
	// ReadRecording gives the snapshots of a recorded run, oldest first.
	ReadRecording func(path string) iter.Seq2[*observe.Snapshot, error]
	// Known adds to a node's default figures what follows from the component that it runs. It may be nil.
	Known func(n *model.Node, f *Figures)
	// MakeDo is for a user who cannot give figures: what is missing is guessed or left out, with a note.
	MakeDo bool
}
