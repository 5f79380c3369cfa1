package observe

import (
	"fmt"
	"math"

	"github.com/qualimaster/qualimaster/engine/spec"
)

// LocalMachine names the machine that the host itself runs on.
const LocalMachine = "local"

// Resources says what a snapshot's budget is made of, and how it is handed out.
type Resources struct {
	// Machines is never changed in place.
	Machines []Machine `json:"machines,omitempty"`
	// Devices is never changed in place either.
	Devices []Device `json:"devices,omitempty"`
	// Planned is the budget that the model gives.
	Planned int `json:"planned,omitempty"`
	// Reserve is the share of the budget that admission leaves for later adaptation.
	Reserve    float64    `json:"reserve,omitempty"`
	Allocation Allocation `json:"allocation,omitempty"`
	// Cluster is nil on one machine. It is never changed in place.
	Cluster *Cluster `json:"cluster,omitempty"`
}

// Cluster says who leads a cluster, and what that host can do.
type Cluster struct {
	Leader   string   `json:"leader"`
	Epoch    int64    `json:"epoch"`
	Standbys []string `json:"standbys,omitempty"`
	// Trouble is why the leader can change nothing now.
	Trouble string `json:"trouble,omitempty"`
	// MayProvision is how many more workers the provisioner may start.
	MayProvision int `json:"may_provision,omitempty"`
}

// Machine is one provider of slots. They count towards the budget while it is Open.
type Machine struct {
	Name      string `json:"name"`
	Slots     int    `json:"slots"`
	Available bool   `json:"available"`
	// Used counts its tasks. They may be more than its slots, after another machine has been lost.
	Used   int    `json:"used,omitempty"`
	Values Values `json:"observables,omitempty"` // cpu and memory
	// Devices names the devices that it offers, and Homes the pipelines whose sources and sinks it runs.
	Devices []string `json:"devices,omitempty"`
	Homes   []string `json:"homes,omitempty"`
	// Provisioned says that the provisioner started it, and Draining that its work is being moved away so that it can leave.
	Provisioned bool `json:"provisioned,omitempty"`
	Draining    bool `json:"draining,omitempty"`
}

// Device is a device of the model, as it was when last asked. One that does not answer has no engines.
type Device struct {
	spec.Device
	Available   bool `json:"available"`
	Engines     int  `json:"engines"`
	FreeEngines int  `json:"free_engines"`
	// Load is the busy fraction of its engines.
	Load float64 `json:"load"`
	// Trouble is why it is not available.
	Trouble string `json:"trouble,omitempty"`
}

// Allocation is how fast a pipeline that uses what is free grows beyond its desired size.
type Allocation string

// The modes of a cluster.
const (
	AnyFreeSlot   Allocation = "any"
	OnePerMachine Allocation = "one_per_machine"
)

// Scaling is how far the policy may change the size of a pipeline.
type Scaling string

// The modes of a pipeline.
const (
	ScaleNever Scaling = "never"
	ScaleToFit Scaling = "fit"
	ScaleFree  Scaling = "free" // it also takes free slots beyond its desired size
)

// SpellSlots spells a number of slots.
func SpellSlots(n int) string {
	if n == 1 {
		return "1 slot"
	}
	return fmt.Sprint(n, " slots")
}

// Provide gives the snapshot the resources of a model with one machine.
func (s *Snapshot) Provide(slots int) {
	s.Slots, s.Planned = slots, slots
	s.Machines = []Machine{{Name: LocalMachine, Slots: slots, Available: true}}
}

// SetMachines gives the snapshot other machines, and the budget that they make.
func (s *Snapshot) SetMachines(machines []Machine) {
	s.Machines, s.Slots = machines, 0
	for _, m := range machines {
		if m.Open() {
			s.Slots += m.Slots
		}
	}
}

// ReservedSlots returns the part of the budget that is kept from admission, rounded up.
func (s *Snapshot) ReservedSlots() int { return int(math.Ceil(float64(s.Slots)*s.Reserve - 1e-9)) }

// Displaces reports whether a cut of the budget is behind the stop or the rejection that a pipeline is about to meet.
func (s *Snapshot) Displaces(p *Pipeline) bool {
	if p.State == Checking {
		return (p.Displaced || s.Slots < s.Planned || s.Cluster != nil) && p.Slots() > max(0, s.FreeSlots()-s.ReservedSlots())
	}
	// A cluster overbooks its workers instead.
	return p.State == Started && p.Slots() > 0 && s.FreeSlots() < 0 && s.Cluster == nil
}
