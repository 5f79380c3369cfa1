// Package correlation estimates the correlation of every pair of symbols from ticks that
// arrive at different times, by the method of Hayashi and Yoshida.
package correlation

import (
	"github.com/qualimaster/qualimaster/plugins/internal/pairwise"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// Implementation returns the family with its members.
func Implementation() sdk.Implementation {
	at := sdk.Field{Name: "time", Type: sdk.Timestamp}
	return sdk.Implementation{
		Family: sdk.Family{
			Name:   "correlation",
			Doc:    "The Hayashi-Yoshida correlation of every pair of symbols over a sliding window.",
			Inputs: pairwise.Ticks(),
			Outputs: []sdk.Port{{
				Name:   "out",
				Schema: sdk.Schema{{Name: "a", Type: sdk.String}, {Name: "b", Type: sdk.String}, at, {Name: "correlation", Type: sdk.Float}},
				Time:   "time",
			}},
			Params: append(pairwise.Params("30s", "1s"), sdk.Param{
				Name: "samples", Type: sdk.IntParam, Default: "600", Min: "1", Max: "1000000",
				Doc: "For sampled, the number of cells of its grid in a window. More cost more, and come closer to exact.",
			}),
			Ordered:    true,
			Replicated: true,
			Partitions: partitions,
			Members: []sdk.Member{
				{
					Name: "exact", State: "correlation/1", Reports: []string{"accuracy", "error"},
					Doc: "Counts every tick, at a cost per tick that is linear in the number of symbols.",
				},
				{
					Name: "sampled", State: "correlation/1", Approximate: true, Reports: []string{"accuracy", "error"},
					Doc: "Counts each symbol's last price in each cell of a grid, at a cost that hardly grows with the rate of ticks.",
				},
			},
		},
		New: newTask,
	}
}
