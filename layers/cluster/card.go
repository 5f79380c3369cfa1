package cluster

import (
	"encoding/json"
	"log/slog"
)

const cardVersion = 1

// Card is what a worker shows in ZooKeeper for as long as it is a member.
type Card struct {
	Version int `json:"version"`
	// Process is what others dial. A worker that is started again has another.
	Process string   `json:"process"`
	Slots   int      `json:"slots"`
	Devices []string `json:"devices,omitempty"`
	// Leaving asks the leader to drain it.
	Leaving bool `json:"leaving,omitempty"`
}

// Encode gives the card its version.
func (c Card) Encode() []byte {
	c.Version = cardVersion
	data, _ := json.Marshal(c) // of plain fields
	return data
}

// Roster is the workers' cards by name.
type Roster map[string]Card

// DecodeRoster leaves out the workers whose cards it cannot read.
func DecodeRoster(cards map[string][]byte, log *slog.Logger) Roster {
	roster := Roster{}
	for name, data := range cards {
		var card Card
		if err := json.Unmarshal(data, &card); err != nil || card.Version != cardVersion {
			log.Warn("a worker of another release is ignored", "worker", name)
			continue
		}
		roster[name] = card
	}
	return roster
}
