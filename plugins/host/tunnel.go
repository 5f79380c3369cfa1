package host

import (
	"time"

	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/plugins/internal/wire"
)

// A tunnel carries a plugin's two sockets to another machine, unread, in frames of these kinds.
const (
	tunnelOpen   wire.Kind = iota + 1 // body: tunnelRequest
	tunnelOpened                      // body: tunnelReply
	tunnelCalls                       // number, from the plugin: nanoseconds since it was last called
	tunnelNotes
	tunnelPulse // number: the resident bytes of the process
	tunnelEnded // number: 1 if it was killed; body: the cause
)

type tunnelRequest struct {
	// Program is empty for a shipped member. Root is the folder of the project that it may be in.
	Program, Root, Task string
	Device              string
	Deadline            time.Duration
}

type tunnelReply struct {
	PID                 int
	Families            []spec.Family
	Root, DeviceAddress string
}

// pulseInterval is how often the far end of a tunnel shows that it is there.
func pulseInterval(deadline time.Duration) time.Duration { return min(2*time.Second, deadline/4) }

// tunnelPiece is the most bytes of a socket in one frame.
const tunnelPiece = 1 << 20
