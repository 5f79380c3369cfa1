package api

import (
	"time"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/fault"
)

// ScriptFolder lists the project's scripts and tests, and then the shipped ones.
type ScriptFolder struct {
	Path  string       `json:"path" doc:"How the paths of the project's files begin."`
	Files []ScriptFile `json:"files" nullable:"false"`
}

// ScriptFile is a script or a test.
type ScriptFile struct {
	Path    string `json:"path" doc:"As faults and decisions spell it."`
	Name    string `json:"name" doc:"Below its folder. A file of the project replaces a shipped one of its name."`
	Shipped bool   `json:"shipped"`
	Test    bool   `json:"test"`
	Digest  string `json:"digest" doc:"It changes with the text."`
}

// ScriptText is a file with what it holds.
type ScriptText struct {
	ScriptFile
	Text string `json:"text"`
}

// ScriptWord is a name that a script can use.
type ScriptWord struct {
	Owner string `json:"owner,omitempty" doc:"The class, form, alias or library that has it. Classes and globals have none."`
	Name  string `json:"name"`
	Kind  string `json:"kind" enum:"class,field,function,method,key,value"`
	Type  string `json:"type,omitempty" doc:"In LuaCATS; of a function, its result; of a class, those that it joins."`
	Usage string `json:"usage,omitempty" doc:"How a function is called, or what the manual calls an instance of a class."`
	Doc   string `json:"doc,omitempty"`
}

// ScriptDraft is the scripts folder as it would be after some edits.
type ScriptDraft struct {
	Edits []ScriptEdit `json:"edits" maxItems:"100" nullable:"false"`
}

// ScriptEdit writes or removes one file of the project.
type ScriptEdit struct {
	Name string  `json:"name" maxLength:"200" doc:"Below the scripts folder, as in lib/sizes.lua."`
	Text *string `json:"text" doc:"Null removes the file."`
	Base string  `json:"base,omitempty" doc:"The digest of the project's file as it was read; none for a new one. Only a save heeds it."`
}

// ScriptCheck is what is wrong with a draft.
type ScriptCheck struct {
	Revision string        `json:"revision" doc:"The one that the draft would be."`
	Faults   []fault.Fault `json:"faults" nullable:"false"`
}

// ScriptTest is how one test ended. One without a name stands for a file that could not be run.
type ScriptTest struct {
	Name    string      `json:"name,omitempty"`
	Place   fault.Place `json:"place" doc:"The test, or the line at which it failed."`
	Passed  bool        `json:"passed"`
	Step    int         `json:"step,omitempty" doc:"The one that failed, counted from 1."`
	Failure string      `json:"failure,omitempty"`
}

// ComparisonRequest says what a draft and the revision in force are to meet.
type ComparisonRequest struct {
	ScriptDraft
	Minutes int    `json:"minutes,omitempty" minimum:"1" maximum:"60" default:"10" doc:"How much of the recording to take, and how long a given load lasts."`
	Load    string `json:"load,omitempty" maxLength:"200" doc:"In place of the recorded load: a rate, or a shape as in step,rate=500,to=3000,at=1m."`
}

// Comparison sets a draft beside the revision in force.
type Comparison struct {
	Replay *DraftReplay `json:"replay,omitempty"`
	Live   *DraftRun    `json:"live,omitempty"`
	Draft  *DraftRun    `json:"draft,omitempty"`
	Notes  []string     `json:"notes" nullable:"false" doc:"Why a part is missing, and what had to be guessed."`
}

// DraftReplay is how a draft decides what the revision in force has decided, up to the first difference.
type DraftReplay struct {
	From        time.Time           `json:"from"`
	To          time.Time           `json:"to"`
	Steps       int                 `json:"steps"`
	Agreed      int                 `json:"agreed"`
	Differences []engine.Difference `json:"differences" nullable:"false"`
	Faults      []engine.Decision   `json:"faults" nullable:"false"`
}

// DraftRun is how a simulation went.
type DraftRun struct {
	Revision  string            `json:"revision"`
	Start     time.Time         `json:"start"`
	Figures   DraftFigures      `json:"figures"`
	Timeline  []DraftMoment     `json:"timeline" nullable:"false"`
	Decisions []engine.Decision `json:"decisions" nullable:"false" doc:"The first 200."`
	Faults    []string          `json:"faults,omitempty"`
}

// DraftFigures are those that qmctl simulate gives under the same names.
type DraftFigures struct {
	Late           float64 `json:"late"`
	OutOfObjective float64 `json:"out_of_objective"`
	Stopped        float64 `json:"stopped"`
	Cost           float64 `json:"cost"`
	LatencyP99     float64 `json:"latency_p99"`
	LongestWait    float64 `json:"longest_wait"`
	Shed           float64 `json:"shed"`
	Degraded       float64 `json:"degraded"`
	PeakSlots      int     `json:"peak_slots"`
	Actions        int     `json:"actions"`
}

// DraftMoment is a stretch of a simulation that ends at a second: its mean load and slots, and its worst backlog and wait.
type DraftMoment struct {
	Second  float64 `json:"second"`
	Rate    float64 `json:"rate"`
	Tasks   float64 `json:"tasks"`
	Backlog float64 `json:"backlog"`
	Wait    float64 `json:"wait"`
}

// SaveRequest is a draft that is to come into force.
type SaveRequest struct {
	ScriptDraft
	Reason string `json:"reason,omitempty" maxLength:"2000" pattern:"^[^\\x00-\\x1f]*$" patternDescription:"one line of text" doc:"Why, for the decision log."`
}

// ScriptsSaved says that the files are written.
type ScriptsSaved struct {
	Revision string `json:"revision"`
	Refusal  string `json:"refusal,omitempty" doc:"Why the host did not put them in force after all."`
}
