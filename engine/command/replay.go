package command

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/expr"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/engine/spec"
)

// What can be done to a replay that has begun. Any other Value of the command begins one.
const (
	Pause  = "pause"
	Resume = "resume"
	Cancel = "cancel"
)

// MaxReplays is how many a store sink serves at once.
const MaxReplays = 16

// A ticket becomes part of URLs and NATS subjects, where none of these characters has a meaning.
var validTicket = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

var replayParams = spec.Params{
	{Name: "from", Type: spec.StringParam},
	{Name: "to", Type: spec.StringParam},
	{Name: "speed", Type: spec.FloatParam, Min: "0"},
	{Name: "via", Type: spec.StringParam, OneOf: []string{"http", "nats"}},
	{Name: "query", Type: spec.StringParam},
}

// ReplayRequest is what a replay is to give, and how.
type ReplayRequest struct {
	Period record.Period
	// Speed is seconds of event time a second; 0 is as fast as the reader takes them.
	Speed   float64
	ViaNATS bool
	Query   *expr.Program // nil for all records
}

// BeginsReplay reports whether the command asks for a replay, rather than steers one.
func (c Command) BeginsReplay() bool {
	return c.Op == Replay && !slices.Contains([]string{Pause, Resume, Cancel}, c.Value)
}

// ParseReplay reads words such as "from=2025-03-07 speed=60 query=price > 5" for records of a
// schema. The query takes the rest of the text.
func ParseReplay(text string, schema record.Schema) (r ReplayRequest, err error) {
	options, query := CutQuery(text)
	with := spec.Values{}
	for option := range strings.FieldsSeq(options) {
		name, value, isOption := strings.Cut(option, "=")
		if !isOption {
			return r, fmt.Errorf("%q is no NAME=VALUE, and no action%s", option, fault.Suggest(option, []string{Pause, Resume, Cancel}))
		}
		param, err := replayParams.Find(name)
		if err != nil {
			return r, fmt.Errorf("a replay has %w", err)
		}
		if name == "speed" {
			value = strings.TrimSuffix(value, "x") // as a pace is spelt
		}
		if with[name], err = param.Parse(value); err != nil {
			return r, err
		}
	}
	r.Speed, r.ViaNATS = with["speed"].Float(), with["via"].Text == "nats"
	if r.Period, err = record.ParsePeriod(with["from"].Text, with["to"].Text); err != nil {
		return r, err
	}
	r.Query, err = model.Query(query, schema)
	return r, err
}

// CutQuery splits the request of a replay into its other options and its query.
func CutQuery(text string) (options, query string) {
	options, query, _ = strings.Cut(" "+text, " query=")
	return options, query
}

// ApplyReplay is Apply for a replay, which does not need its pipeline to run.
func ApplyReplay(declared *model.Node, n *observe.Node, c Command) (undo Command, changed bool, err error) {
	before, undo := n.Replays, Present(c, n)
	if n.Replays, err = replaysAfter(declared, n, c); err != nil {
		n.Replays = before
		return Command{}, false, fmt.Errorf("%s: %w", c.Subject, err)
	}
	return undo, !slices.Equal(before, n.Replays), nil
}

func replaysAfter(declared *model.Node, n *observe.Node, c Command) ([]observe.Replay, error) {
	replays, at := slices.Clone(n.Replays), n.ReplayIndex(c.Name)
	switch {
	case !declared.Stores():
		return nil, fmt.Errorf("it stores nothing; replay a node with sink: %s", model.Store)
	case len(c.Name) > 64 || !validTicket.MatchString(c.Name):
		return nil, fmt.Errorf("%.80q cannot be a ticket; use up to 64 of a-z, A-Z, 0-9, _ and -", c.Name)
	case c.Value == Cancel:
		return slices.DeleteFunc(replays, func(r observe.Replay) bool { return r.Ticket == c.Name }), nil
	case !c.BeginsReplay() && at < 0:
		return nil, NotNowError{fmt.Errorf("it has no replay with the ticket %s; that may have ended", c.Name)}
	case !c.BeginsReplay():
		replays[at].Paused = c.Value == Pause
		return replays, nil
	case at >= 0 && replays[at].Request == c.Value:
		return replays, nil
	case at >= 0:
		return nil, NotNowError{fmt.Errorf("the ticket %s is in use; choose another, or cancel that replay", c.Name)}
	case len(replays) >= MaxReplays:
		return nil, NotNowError{fmt.Errorf("it is at its limit of %d replays; wait for one to end, or cancel one", MaxReplays)}
	}
	_, err := ParseReplay(c.Value, declared.Inputs[0].Schema)
	replays = append(replays, observe.Replay{Ticket: c.Name, Request: c.Value})
	slices.SortFunc(replays, func(a, b observe.Replay) int { return cmp.Compare(a.Ticket, b.Ticket) })
	return replays, err
}

// presentReplay returns the Value that asks for how a replay is now.
func presentReplay(c Command, n *observe.Node) string {
	switch at := n.ReplayIndex(c.Name); {
	case at < 0:
		return Cancel
	case c.Value != Pause && c.Value != Resume:
		return n.Replays[at].Request
	case n.Replays[at].Paused:
		return Pause
	}
	return Resume
}
