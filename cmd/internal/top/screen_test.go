package top

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/api"
)

func TestTheCursorStaysInViewAndEnterExplains(t *testing.T) {
	p := observe.Pipeline{Name: "p", State: observe.Started}
	for i := range 50 {
		p.Nodes = append(p.Nodes, observe.Node{Name: fmt.Sprint("n", i), Kind: observe.Map})
	}
	status := api.NewStatus(&observe.Snapshot{Pipelines: []observe.Pipeline{p}}, engine.PolicyStatus{})
	var gone error
	look := func(_ context.Context, subject string) (Picture, error) {
		idle := engine.Decision{Strategy: "keep_up", Subject: subject, Reason: "calm\x1b[2J"}
		return Picture{Status: status, Explanation: &api.Explanation{Subject: subject, Pipeline: status.Pipelines["p"], NonActions: []engine.Decision{idle}}}, gone
	}
	var model tea.Model = screen{look: look, picture: Picture{Status: status}}
	shows := func(want string, messages ...tea.Msg) {
		t.Helper()
		for _, message := range messages {
			var next tea.Cmd
			if model, next = model.Update(message); next != nil {
				model, _ = model.Update(next())
			}
		}
		text := model.View().Content
		if lines := strings.Split(text, "\n"); !strings.Contains(text, want) || len(lines) != 12 || ansi.StringWidth(lines[3]) > 60 || strings.Contains(text, "\x1b") {
			t.Fatalf("want %q in 12 lines of plain text:\n%s", want, text)
		}
	}
	pageDown := tea.KeyPressMsg{Code: tea.KeyPgDown}
	shows("> p/n0 ", tea.WindowSizeMsg{Width: 60, Height: 12})
	shows("> p/n17 ", pageDown, pageDown, pageDown, tea.KeyPressMsg{Code: tea.KeyUp})
	shows("keep_up", tea.KeyPressMsg{Code: tea.KeyEnter}, pageDown)
	gone = errors.New("no host answers")
	shows("no host answers", due{})
	shows("> p/n17 ", tea.KeyPressMsg{Code: tea.KeyEscape})
}

func TestAJobWhoseVerticesAreNotKnownIsShown(t *testing.T) {
	job := observe.Pipeline{Name: "p", State: observe.Started, Job: &observe.Job{}, Trouble: "Flink does not answer"}
	status := api.NewStatus(&observe.Snapshot{Pipelines: []observe.Pipeline{job}}, engine.PolicyStatus{})
	model, _ := screen{picture: Picture{Status: status}, width: 60, height: 12}.Update(tea.KeyPressMsg{Code: tea.KeyEnter})
	if text := model.View().Content; !strings.Contains(text, "p: Flink does not answer") {
		t.Error(text)
	}
}
