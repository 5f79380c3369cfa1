package bus

import (
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/profile"
	"github.com/qualimaster/qualimaster/engine/record"
)

// The loop: adaptation tells coordination, and what comes of it is an event.
// Samples and snapshots, like records, are too large to be spelt out each time, and are handed over in memory.
const (
	Plans  Topic[command.Plan] = "qm.plans"
	Events Topic[event.Event]  = "qm.events"
	// Decided carries each real decision, once its outcome is known.
	Decided Topic[engine.Decision] = "qm.decided"
)

// What the layers ask of each other.
const (
	Past      Service[observe.PastQuery, observe.Past]               = "qm.monitoring.past"
	Policy    Query[engine.PolicyStatus]                             = "qm.adaptation.policy"
	Details   Query[engine.PolicyDetails]                            = "qm.adaptation.details"
	Tactics   Query[[]engine.TacticStatus]                           = "qm.adaptation.tactics"
	Decisions Service[engine.DecisionQuery, []engine.Decision]       = "qm.adaptation.decisions"
	Forecasts Service[engine.ForecastQuery, []engine.SourceForecast] = "qm.adaptation.forecasts"
	Orders    Service[command.Order, command.Outcome]                = "qm.adaptation.orders"
	Profile   Service[string, *profile.Profile]                      = "qm.adaptation.profile"
	Teach     Service[profile.Book, struct{}]                        = "qm.adaptation.teach"
	Resend    Service[record.Resend, record.Resent]                  = "qm.data.resend"
	Requests  Service[command.Order, command.Outcome]                = "qm.adaptation.requests"
)
