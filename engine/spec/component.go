package spec

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/record"
)

// Port is a named input or output. The only one of its side is called "in" or "out".
type Port struct {
	Name   string        `json:"name"`
	Schema record.Schema `json:"schema"`
	// Key names the fields by which an input is partitioned.
	Key []string `json:"key,omitempty"`
	// Grouping is how an input's records reach the tasks: "key", "shuffle", "global", "broadcast"
	// or "direct". If it is empty, that follows from the key and from the members' state.
	Grouping string `json:"grouping,omitempty"`
	// Time names the event-time field, if there is one.
	Time string `json:"time,omitempty"`
	// Defaults has the values of a source's optional fields, as record.Column.AppendValue takes them.
	Defaults map[string]any `json:"-"`
}

// Family is a set of interchangeable algorithms: they take the same records and
// parameters, give the same kind of result, and differ in cost and quality.
type Family struct {
	Name    string `json:"name"`
	Doc     string `json:"doc,omitempty"`
	Inputs  []Port `json:"inputs"`
	Outputs []Port `json:"outputs"`
	Params  Params `json:"params,omitempty"`

	// Ordered families receive their records sorted by event time, ties in order of arrival.
	Ordered bool `json:"ordered,omitempty"`
	// Replicated families receive every record at every task, and divide the work by
	// partitions of their own meaning. Others are partitioned by key.
	Replicated bool `json:"replicated,omitempty"`
	// Partitions is the number of units of state; 0 stands for record.KeyGroups.
	Partitions int `json:"partitions,omitempty"`

	// Members are in order of preference: the first is the default.
	Members []Member `json:"members"`
	// Deviceless names the members that are left out, as the model has no device for them.
	Deviceless []string `json:"-"`
}

// Member is one algorithm of a family.
type Member struct {
	Name string `json:"name"`
	Doc  string `json:"doc,omitempty"`
	// State names the format of its saved state, with a version, as in "tally/1". It is
	// empty for a stateless member. Members of one format can take over from each other.
	State string `json:"state,omitempty"`
	// Approximate members may change results, so a pipeline has to allow them.
	Approximate bool `json:"approximate,omitempty"`
	// Reports names the qualities that it reports, such as "accuracy".
	Reports []string `json:"reports,omitempty"`
	// Needs names the parameters without which it cannot run, though other members can.
	Needs []string `json:"needs,omitempty"`

	// WarmUp is how much input it must see, in event time, before its results are good
	// without any state handed over; 0 if that is never so.
	WarmUp time.Duration `json:"warm_up_ns,omitempty"`
	// Handover is how it takes over from another member; empty for the best way that there is.
	Handover Handover `json:"handover,omitempty"`

	// Bridge marks a member that works on a device, with one engine for each task. It reports OnDevice.
	Bridge bool `json:"bridge,omitempty"`
	// Device is the one that the model gives a bridge.
	Device Device `json:"device,omitzero"`

	// Plugin is the absolute path of the program that serves it; empty for a shipped member or a sub-pipeline.
	Plugin string `json:"plugin,omitempty"`
	// Pipeline marks a member that the model puts together from nodes.
	Pipeline bool `json:"pipeline,omitempty"`
	// Inline runs a shipped member in the host instead of a subprocess.
	Inline bool `json:"inline,omitempty"`
	// Machine is where this task is to run. It is set only when a task is started.
	Machine string `json:"machine,omitempty"`
}

// Device is hardware that bridges reach over TCP.
type Device struct {
	Name    string `json:"name"`
	Address string `json:"address"`
}

// OnDevice is the quality by which a bridge's task says whether it holds an engine: 1 or 0.
const OnDevice = "on_device"

// Handover is a way for a member to come by its state in a switch.
type Handover string

// The ways of handing over.
const (
	// Direct moves the state from the old tasks to the new.
	Direct Handover = "direct"
	// WarmUp runs the new member beside the old for a while, and withholds its outputs.
	WarmUp Handover = "warm_up"
	// Storage loads the state from a checkpoint, and catches up beside the old member.
	Storage Handover = "storage"
)

// TakesOver returns the way in which the member takes over from another, or why it cannot.
func (m Member) TakesOver(old Member) (Handover, error) {
	sameFormat := m.State == old.State
	switch {
	case m.Handover == WarmUp, !sameFormat && m.WarmUp > 0:
		return WarmUp, nil
	case m.State == "":
		return Direct, nil
	case sameFormat:
		return cmp.Or(m.Handover, Direct), nil
	}
	return "", fmt.Errorf("%s cannot take over the state of %s, as their state formats differ, and it declares no warm_up", m.Name, old.Name)
}

// RunsWith is an error if a parameter that the member needs has no value.
func (m Member) RunsWith(params Values) error {
	for _, name := range m.Needs {
		if params[name].Text == "" {
			return fmt.Errorf("%s needs the parameter %s, which is not set", m.Name, name)
		}
	}
	return nil
}

// Member returns the named member, or an error that suggests another.
func (f *Family) Member(name string) (Member, error) {
	names := make([]string, len(f.Members))
	for i, m := range f.Members {
		if m.Name == name {
			return m, nil
		}
		names[i] = m.Name
	}
	if slices.Contains(f.Deviceless, name) {
		return Member{}, NoDevice(name)
	}
	return Member{}, fmt.Errorf("family %s has no algorithm %q%s", f.Name, name, fault.Suggest(name, names))
}

// NoDevice is the error of naming a bridge in a model without devices.
func NoDevice(member string) error {
	return fmt.Errorf("%s needs a device, and the model has none; add resources: {devices: {NAME: {address: HOST:PORT}}}", member)
}

// Connector is a kind of source or sink.
type Connector struct {
	Name   string
	Doc    string
	Params Params
	// Output is what a source gives if that is always the same; otherwise the node names a type.
	Output *Port
	// Validate finds faults that involve several parameters, or the records, without any I/O.
	// It may be nil.
	Validate func(records Port, with Values) error
	// Plugin is the absolute path of the program that serves it; empty for a shipped one.
	Plugin string
}

// Catalog is every component that a model can name without declaring it.
type Catalog struct {
	Sources  []Connector
	Sinks    []Connector
	Families []Family
}
