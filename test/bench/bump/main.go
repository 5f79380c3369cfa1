// Bump is the keyed step of workload W1 as a plugin: it adds one to each tick's volume.
package main

import (
	"context"

	"github.com/qualimaster/qualimaster/plugins/sdk"
)

var tick = sdk.Schema{
	{Name: "symbol", Type: sdk.String}, {Name: "time_ms", Type: sdk.Int}, {Name: "price", Type: sdk.Float}, {Name: "volume", Type: sdk.Int},
}

type bump struct {
	sdk.Stateless
	result *sdk.Batch
}

func main() {
	sdk.Serve(sdk.Implementation{
		Family: sdk.Family{
			Name:    "bump",
			Inputs:  []sdk.Port{{Name: "in", Schema: tick, Key: []string{"symbol"}}},
			Outputs: []sdk.Port{{Name: "out", Schema: tick}},
			Members: []sdk.Member{{Name: "only"}},
		},
		New: func(context.Context, sdk.Setup) (sdk.Algorithm, error) { return bump{result: sdk.NewBatch(tick)}, nil },
	})
}

func (b bump) Process(_ int, in *sdk.Batch, out sdk.Emitter) error {
	copy(b.result.Columns, in.Columns[:3]) // borrowed
	volumes := b.result.Column("volume")
	volumes.Truncate(0)
	for _, volume := range in.Column("volume").Ints {
		volumes.Ints = append(volumes.Ints, volume+1)
	}
	return out.Emit(0, b.result)
}
