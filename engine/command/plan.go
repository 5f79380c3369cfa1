package command

import "time"

// Plan is commands that are enacted in order, all or none.
type Plan struct {
	// ID is unique. A plan that arrives twice is enacted once.
	ID       string    `json:"id"`
	Commands []Command `json:"commands,omitempty"`
	// Assumes gives the revision of each pipeline that the plan was made for. If one has
	// moved on, the plan is stale and is rejected. An operator's plan assumes nothing.
	Assumes map[string]int `json:"assumes,omitempty"`

	// Answers is the ID of the event that waits for this plan, if one does.
	Answers string `json:"answers,omitempty"`
	// Refusal turns that event down, with the reason.
	Refusal string `json:"refusal,omitempty"`
}

// Result is how a plan ended.
type Result string

// The results.
const (
	Applied    Result = "applied"
	Rejected   Result = "rejected"    // nothing was changed
	RolledBack Result = "rolled back" // a step failed, and the earlier ones were undone
	Partial    Result = "partial"     // a step failed, and so did undoing the earlier ones
	Proposed   Result = "proposed"    // it is a shadow's, or advice for a job that is only watched, so it was not tried
)

// Outcome reports on a plan. Every plan gets exactly one.
type Outcome struct {
	Plan   string        `json:"plan"`
	Result Result        `json:"result"`
	Reason string        `json:"reason,omitempty"`
	Took   time.Duration `json:"took_ns"`
}

// Order is a command from an operator.
type Order struct {
	Command Command `json:"command"`
	By      string  `json:"by,omitempty"`
	Reason  string  `json:"reason,omitempty"`
	// Pipeline and For limit it, if its operation takes them.
	Pipeline string        `json:"pipeline,omitempty"`
	For      time.Duration `json:"for_ns,omitempty"`
}
