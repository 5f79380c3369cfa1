package observe

import (
	"iter"
	"time"
)

// Past is the course of some observables.
type Past struct {
	Times []float64 `json:"times" nullable:"false" doc:"Seconds since 1970, rising."`
	// Values has a list for each series, in which nil is unknown.
	Values [][]*float32 `json:"values" nullable:"false" doc:"For each series, its value at each time, or null."`
}

// PastQuery selects series, as Snapshot.Series names them, from after a time.
type PastQuery struct {
	Series []string  `json:"series"`
	After  time.Time `json:"after"`
}

// Series yields each value that is known as SUBJECT:OBSERVABLE. The subject is a pipeline,
// pipeline/node, "machine NAME", "device NAME", or empty for the cluster.
func (s *Snapshot) Series() iter.Seq2[string, float64] {
	subjects := map[string]Values{"": s.Values}
	for _, m := range s.Described() {
		subjects["machine "+m.Name] = m.Values
	}
	for _, d := range s.Devices {
		if d.Available {
			subjects["device "+d.Name] = Values{Load: d.Load, "free_engines": float64(d.FreeEngines)}
		}
	}
	for _, p := range s.Pipelines {
		subjects[p.Name] = p.Values
		for _, n := range p.Nodes {
			subjects[Subject(p.Name, n.Name)] = n.Values
		}
	}
	return func(yield func(string, float64) bool) {
		for subject, values := range subjects {
			for name, value := range values {
				if !yield(subject+":"+name, value) {
					return
				}
			}
		}
	}
}
