package engine

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// Verdict is what an evaluation came to.
type Verdict string

// The verdicts. All but NoAction make a real decision.
const (
	Acted    Verdict = "acted"
	Refused  Verdict = "refused" // an event or an order was turned down
	Faulted  Verdict = "fault"   // a script failed in a way that it had not before
	NoAction Verdict = "no action"
)

// The triggers that are not the kind of an event.
const (
	OrderTrigger = "order"
	SaveTrigger  = "save" // of the scripts
)

// Decision records one evaluation of a strategy for a subject, or one order.
type Decision struct {
	// ID counts real decisions; a non-action has none.
	ID      int64     `json:"id,omitempty"`
	Time    time.Time `json:"time"`
	Verdict Verdict   `json:"verdict"`
	Trigger string    `json:"trigger"`
	// Detail is what the event asked for or reported, or the limits of an order.
	Detail string `json:"detail,omitempty"`
	// Subject is pipeline/node, a pipeline, or empty for the cluster.
	Subject  string `json:"subject,omitempty"`
	Strategy string `json:"strategy,omitempty"`
	Operator string `json:"operator,omitempty"`
	Revision string `json:"policy_revision"`

	Read       []Reading    `json:"read,omitempty"`
	Candidates []Candidate  `json:"candidates,omitempty"`
	Tactic     string       `json:"tactic,omitempty"`
	Reason     string       `json:"reason,omitempty"`
	Place      fault.Place  `json:"place,omitzero"`
	Fault      *fault.Fault `json:"fault,omitempty"`
	Logged     []string     `json:"logged,omitempty"`

	Commands []string `json:"commands,omitempty"`
	// Outcome is absent if there was nothing to enact, or it is not known how that ended.
	Outcome *command.Outcome `json:"outcome,omitempty"`
	// Effect is added once the plan has had time to work.
	Effect *Effect `json:"effect,omitempty"`

	// Repeats counts the non-actions in a row of which this is the last; the first was at Since.
	Repeats int       `json:"repeats,omitempty"`
	Since   time.Time `json:"since,omitzero"`
}

// Effect says whether a plan helped.
type Effect struct {
	Time   time.Time    `json:"time"`
	Helped event.Helped `json:"helped,omitempty"`
	Reason string       `json:"reason,omitempty"`
}

func (e Effect) String() string {
	words := map[event.Helped]string{event.Yes: "it helped", event.No: "it did not help", "": "its effect is not known"}
	return strings.TrimSuffix(words[e.Helped]+": "+e.Reason, ": ")
}

// Candidate is a tactic or sub-strategy that a decision considered.
type Candidate struct {
	Name string `json:"name"`
	// Strategy is the one that lists it.
	Strategy string   `json:"strategy"`
	Commands []string `json:"commands,omitempty"`
	Score    *float64 `json:"score,omitempty"`
	// Lost is why it was not chosen; it is empty for the winner.
	Lost string `json:"lost,omitempty"`
}

// DecisionQuery selects decisions.
type DecisionQuery struct {
	// Subject is a node, or a pipeline with its nodes; empty selects everything.
	Subject string `json:"subject,omitempty"`
	// Limit keeps only that many of the latest real decisions; 0 keeps all.
	Limit int `json:"limit,omitempty"`
	// NonActions adds why each strategy last left each subject alone.
	NonActions bool `json:"non_actions,omitempty"`
	// Shadow asks for the shadow policy's decisions instead.
	Shadow bool `json:"shadow,omitempty"`
}

// Concerns reports whether the decision is about the subject, a node of it or its pipeline, or
// changed it. Everything concerns the empty subject.
func (d Decision) Concerns(subject string) bool {
	related := func(other string) bool {
		pipeline := observe.PipelineOf(other)
		return other == subject || pipeline == subject || strings.HasPrefix(subject, other+"/")
	}
	if subject == "" || related(d.Subject) {
		return true
	}
	for _, text := range d.Commands {
		if words := strings.Fields(text); len(words) > 1 && d.Trigger != OrderTrigger && related(words[1]) {
			return true
		}
	}
	return false
}

// String gives a headline, then one indented line for each part of the Account.
func (d Decision) String() string {
	head := d.Time.Format(time.TimeOnly)
	if d.ID != 0 {
		head += fmt.Sprintf(" #%d", d.ID)
	}
	return head + " " + strings.Join(d.Account(), "\n    ")
}

// Account tells in a few lines what was decided, by whom and why.
func (d Decision) Account() []string {
	lines := []string{d.headline()}
	add := func(label, text string) {
		if text != "" {
			lines = append(lines, fmt.Sprintf("%-6s%s", label, text))
		}
	}
	add("why", d.Reason)
	add("by", d.author())
	add("read", d.readings())
	for _, c := range d.Candidates {
		switch {
		case c.Lost != "" && c.Lost != notTried:
			add("not", c.Name+": "+c.Lost)
		case c.Score != nil:
			add("score", fmt.Sprintf("%s: %s", c.Name, observe.Number(*c.Score)))
		}
	}
	if d.Effect != nil {
		add("then", d.Effect.String())
	}
	if d.Fault != nil {
		add("fault", d.Fault.Error())
	}
	for _, line := range d.Logged {
		add("log", line)
	}
	return lines
}

func (d Decision) headline() string {
	if len(d.Commands) == 0 {
		text := fmt.Sprintf("%s: %s", cmp.Or(d.Subject, "cluster"), d.Verdict)
		if d.Repeats > 1 {
			text += fmt.Sprintf(" (%d times since %s)", d.Repeats, d.Since.Format(time.TimeOnly))
		}
		return text
	}
	text := strings.Join(d.Commands, ", ")
	switch o := d.Outcome; {
	case o == nil:
		return text + ": no outcome yet"
	case o.Result != command.Applied:
		return strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", text, o.Result, o.Reason), ": ")
	case o.Took >= time.Millisecond:
		return fmt.Sprintf("%s: applied in %s", text, o.Took.Round(time.Millisecond))
	}
	return text + ": applied"
}

func (d Decision) author() string {
	var text string
	switch {
	case d.Trigger == OrderTrigger:
		text = strings.TrimSpace("operator " + d.Operator)
	case d.Trigger == SaveTrigger:
		text = "a save of the scripts"
	case d.Strategy == "":
		text = "the host, on " + d.Trigger
	case d.Tactic == "":
		text = fmt.Sprintf("strategy %s on %s", d.Strategy, d.Trigger)
	default:
		text = fmt.Sprintf("tactic %s of strategy %s on %s", d.Tactic, d.Strategy, d.Trigger)
	}
	if d.Detail != "" {
		text += " (" + d.Detail + ")"
	}
	if d.Place.File != "" {
		text += fmt.Sprintf(", %s, revision %s", d.Place, d.Revision)
	}
	return text
}

func (d Decision) readings() string {
	texts := make([]string, len(d.Read))
	for i, r := range d.Read {
		name := r.Name
		if r.Subject != d.Subject {
			name = cmp.Or(r.Subject, "cluster") + "." + name
		}
		texts[i] = name + "=" + observe.Number(r.Value)
	}
	return strings.Join(texts, " ")
}

func spell(commands []command.Command) []string {
	var texts []string
	for _, c := range commands {
		texts = append(texts, c.String())
	}
	return texts
}
