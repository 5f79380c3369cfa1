// Package dependence measures how much the returns of one symbol tell about those of another,
// by mutual information and transfer entropy.
package dependence

import (
	"github.com/qualimaster/qualimaster/plugins/internal/eventtime"
	"github.com/qualimaster/qualimaster/plugins/internal/pairwise"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// A partition is the pairs whose symbols' numbers have one sum, modulo this.
const partitions = 32

// Implementation returns the family with its members.
func Implementation() sdk.Implementation {
	at := sdk.Field{Name: "time", Type: sdk.Timestamp}
	return sdk.Implementation{
		Family: sdk.Family{
			Name:   "dependence",
			Doc:    "The mutual information and transfer entropy of every pair of symbols over a sliding window.",
			Inputs: pairwise.Ticks(),
			Outputs: []sdk.Port{{
				Name: "out", Time: "time",
				Schema: sdk.Schema{
					{Name: "a", Type: sdk.String}, {Name: "b", Type: sdk.String}, at,
					{Name: "mutual_information", Type: sdk.Float}, {Name: "transfer_ab", Type: sdk.Float}, {Name: "transfer_ba", Type: sdk.Float},
				},
			}},
			Params: append(pairwise.Params("5m", "10s"),
				sdk.Param{
					Name: "step", Type: sdk.DurationParam, Default: "1s", Min: "1ns", Max: eventtime.Longest, Fixed: true,
					Doc: "The span of a return, and the lag of transfer entropy.",
				},
				sdk.Param{Name: "bins", Type: sdk.IntParam, Default: "3", Min: "2", Max: "16", Doc: "The number of classes into which a symbol's returns are ranked."},
			),
			Ordered:    true,
			Replicated: true,
			Partitions: partitions,
			Members: []sdk.Member{{
				Name: "exact", State: "dependence/1", Reports: []string{"accuracy"},
				Doc: "Counts every step of the window, for every pair.",
			}},
		},
		New: newExact,
	}
}
