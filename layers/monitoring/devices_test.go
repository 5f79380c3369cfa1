package monitoring

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
)

func TestADeviceGivesEventsAndTheEnginesThatANodeLacks(t *testing.T) {
	board := spec.Device{Name: "board", Address: "somewhere"}
	var answer observe.Device
	var events []event.Event
	d := &Devices{Log: slog.New(slog.DiscardHandler), Notify: func(ev event.Event) { events = append(events, ev) }}
	d.Probe = func(context.Context, spec.Device) (observe.Device, error) {
		if answer.Engines == 0 {
			return answer, errors.New("no answer")
		}
		return answer, nil
	}
	defer d.Watch(t.Context(), []spec.Device{board}, time.Hour)()
	for i, c := range []struct {
		engines, free     int
		onDevice, missing float64
		change            string
	}{
		{0, 0, 0, 3, ""},
		{4, 4, 0, 0, "is available, with 4 engines"},
		{4, 1, 0, 2, ""},
		{4, 0, 1, 0, ""},
		{2, 0, 2.0 / 3, 1, "with 2 engines"},
		{0, 0, 1, 3, "is away: no answer"},
	} {
		answer, events = observe.Device{Engines: c.engines, FreeEngines: c.free}, nil
		d.ask(t.Context(), 0, board, false)
		nodes := []observe.Node{
			{Parallelism: 3, Algorithms: []spec.Member{{}, {Device: board}}, Values: observe.Values{spec.OnDevice: c.onDevice}},
			{Parallelism: 3, Algorithms: []spec.Member{{}}, Values: observe.Values{}},
		}
		s := &observe.Snapshot{Pipelines: []observe.Pipeline{{Nodes: nodes}}}
		d.describe(s)
		if nodes[0].Values[observe.MissingEngines] != c.missing || len(nodes[1].Values) > 0 || s.Devices[0].Available != (c.engines > 0) {
			t.Errorf("step %d: %+v", i, s)
		}
		if len(events) != min(1, len(c.change)) || c.change != "" && (events[0].Device != "board" || !strings.Contains(events[0].Reason, c.change)) {
			t.Errorf("step %d: events %+v, want %q", i, events, c.change)
		}
	}
}
