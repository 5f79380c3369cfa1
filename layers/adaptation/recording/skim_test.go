package recording

import (
	"iter"
	"reflect"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

func TestOnePipelineIsReadAsItIsAmongAll(t *testing.T) {
	w, m := NewWriter(t.TempDir()), *oneNode
	w.segmentBytes = 1000
	// The first has a node, and a reason, that look like the last.
	m.Pipelines = []*model.Pipeline{{Name: "a", Nodes: []*model.Node{{Name: "p", Kind: observe.Sink}}}, oneNode.Pipelines[0]}
	e := engine.New(&m, capped(1), engine.State{}, 0)
	for second := range 200 {
		s := m.Snapshot(observe.Started)
		s.Time, s.Pipelines[0].Reason, s.Pipelines[1].Revision = start.Add(time.Duration(second)*time.Second), `{"name":"p","state":"failed"}`, second
		if w.Step(e, engine.Input{Snapshot: s}); w.Flush() != nil {
			t.Fatal("a step is not recorded")
		}
	}
	t.Cleanup(func() { _ = w.Cut() })
	pipelines := func(entries iter.Seq2[Entry, error]) (found []observe.Snapshot) {
		for entry, err := range entries {
			if err != nil {
				t.Fatal(err)
			}
			if p, err := entry.Snapshot.Pipeline("p"); err == nil {
				found = append(found, observe.Snapshot{Time: entry.Snapshot.Time, Pipelines: []observe.Pipeline{*p}})
			}
		}
		return found
	}
	all, skimmed := pipelines(Read(w.dir)), pipelines(PipelineSince(w.dir, "p", start.Add(150*time.Second)))
	if len(skimmed) < 50 || len(skimmed) == len(all) || !reflect.DeepEqual(skimmed, all[len(all)-len(skimmed):]) {
		t.Errorf("%d of %d are read:\n%+v", len(skimmed), len(all), skimmed)
	}
	if gone := pipelines(PipelineSince(w.dir, "gone", start)); len(gone) > 0 {
		t.Errorf("asked for another, it gives %+v", gone)
	}
}
