// Package wire is the protocol between the host and a plugin process.
//
// go-plugin agrees on the version and tells what the program serves. The task itself runs over
// two inherited sockets: on one the host calls and the plugin answers, and on the other the
// plugin sends notes at any time. Both ends share a machine, so numbers are in its byte order.
package wire

import (
	"net/rpc"

	"github.com/hashicorp/go-plugin"

	"github.com/qualimaster/qualimaster/engine/spec"
)

// Version changes whenever an older plugin would misunderstand the host.
const Version = 1

// Handshake marks a process as started by the host.
var Handshake = plugin.HandshakeConfig{
	ProtocolVersion:  Version,
	MagicCookieKey:   "QUALIMASTER_PLUGIN",
	MagicCookieValue: "algorithm",
}

// The plugin's file descriptors for the two sockets.
const (
	CallsFD = 3
	NotesFD = 4
)

// Kind says what a frame means, and so what its number and its body hold.
type Kind uint32

// Calls, from the host. The plugin ends its answer to each with Done or Failed.
const (
	New     Kind = iota + 1 // body: Setup
	Assign                  // body: partitions
	Process                 // number: input; body: batch
	Advance                 // number: watermark
	Set                     // body: values
	Save                    // body: partitions
	Restore                 // the states come before it
	Close
)

// Answers, from the plugin. State also goes to it.
const (
	Done      Kind = iota + 32 // number: the result of Advance, or the nanoseconds that Process took
	Failed                     // body: text
	Emit                       // number: output; body: batch
	Reject                     // number: row; body: text
	State                      // number: partition; body: the first piece of its data
	MoreState                  // body: a further piece
)

// Notes, from the plugin.
const (
	Progress Kind = iota + 64
	Report        // body: qualities by name
	Request       // body: the request
)

// Setup is the part of a task's setup that crosses.
type Setup struct {
	Family, Member  string
	Inputs, Outputs []spec.Port
	Partitions      int
	Params          spec.Values
	Device          string
}

// ControlName is the name under which go-plugin dispenses Control.
const ControlName = "algorithms"

// Control is what go-plugin serves. The host's end is an *rpc.Client.
type Control struct {
	Served []spec.Family
	// Connected is called in the plugin when the host has shaken hands.
	Connected func()
}

// Server implements plugin.Plugin.
func (c *Control) Server(*plugin.MuxBroker) (any, error) {
	c.Connected()
	return catalog(c.Served), nil
}

// Client implements plugin.Plugin.
func (*Control) Client(_ *plugin.MuxBroker, client *rpc.Client) (any, error) { return client, nil }

type catalog []spec.Family

func (c catalog) Families(_ struct{}, families *[]spec.Family) error {
	*families = c
	return nil
}

// Families asks a plugin what it serves.
func Families(control *rpc.Client) (families []spec.Family, err error) {
	err = control.Call("Plugin.Families", struct{}{}, &families)
	return families, err
}
