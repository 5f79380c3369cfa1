package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/profile"
	"github.com/qualimaster/qualimaster/engine/volume"
)

// running is what an engine holds beyond its State, and begins afresh with the host.
type running struct {
	LastID   int64              `json:"last_id"`
	Timers   timers             `json:"timers"`
	Flights  map[string]*flight `json:"flights"` // by plan
	Launched int                `json:"launched"`
	Settling []*settling        `json:"settling"`
	Watches  map[key]*watch     `json:"watches"`
	Failures failures           `json:"failures"`
	// Refused holds the last request of each subject that was turned down.
	Refused map[string]string `json:"refused"`
	// Rested holds the time by which each subject will have all of its action rate to spend again.
	Rested map[string]time.Time `json:"rested"`
	// Advised holds when each piece of advice was last given.
	Advised map[string]time.Time `json:"advised"`
	// Outlooks and Histories are by subject.
	Outlooks  map[string]*Outlook         `json:"outlooks"`
	Histories map[string]*history         `json:"histories"`
	Learners  map[string]*profile.Learner `json:"learners"`
	// Climbs is kept for the nodes that have a threshold.
	Climbs map[string]profile.Climb `json:"climbs"`
	// Volumes holds the sources that name volume.
	Volumes map[string]*volume.Source `json:"volumes,omitempty"`
	Alarms  []standingAlarm           `json:"alarms,omitempty"`
}

func newRunning(m *model.Model, lastID int64) running {
	return running{
		LastID: lastID, Timers: timers{slack: m.Tick / 50, Held: map[key]hold{}, Acted: map[key]time.Time{}},
		Flights: map[string]*flight{}, Watches: map[key]*watch{}, Failures: newFailures(),
		Refused: map[string]string{}, Rested: map[string]time.Time{}, Advised: map[string]time.Time{},
		Outlooks: map[string]*Outlook{}, Histories: map[string]*history{},
		Learners: map[string]*profile.Learner{}, Climbs: map[string]profile.Climb{},
	}
}

// Capture is all that an engine holds at one moment.
type Capture struct {
	Revision string          `json:"revision"`
	State    State           `json:"state"`
	Profiles profile.Book    `json:"profiles,omitempty"`
	Running  json.RawMessage `json:"running"`
}

// Capture returns what Resume needs.
func (e *Engine) Capture() (Capture, error) {
	run, err := json.Marshal(e.run)
	return Capture{Revision: e.manifest.Revision, State: e.State(), Profiles: e.profiles.Learned(), Running: run}, err
}

// Resume returns an engine that goes on as the captured one would have, had it been given the policy.
func Resume(m *model.Model, p Policy, c Capture) (*Engine, error) {
	e := New(m, p, c.State, 0)
	if err := json.Unmarshal(c.Running, &e.run); err != nil {
		return nil, err
	}
	e.profiles.Teach(c.Profiles)
	e.fitVolumes()
	e.adopt(p, c.Revision)
	return e, nil
}

// key ties a tactic, strategy or kind of constraint to a subject. Only its detail may hold spaces.
type key struct{ name, subject, detail string }

func (k key) whole() key { return key{name: k.name, subject: k.subject} }

func (k key) compare(other key) int {
	return cmp.Or(cmp.Compare(k.subject, other.subject), cmp.Compare(k.name, other.name), cmp.Compare(k.detail, other.detail))
}

func (k key) MarshalText() ([]byte, error) {
	return []byte(k.name + " " + k.subject + " " + k.detail), nil
}

func (k *key) UnmarshalText(text []byte) error {
	parts := strings.SplitN(string(text), " ", 3)
	if len(parts) < 3 {
		return errors.New("a key has three parts")
	}
	*k = key{parts[0], parts[1], parts[2]}
	return nil
}
