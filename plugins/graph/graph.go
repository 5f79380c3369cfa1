// Package graph turns correlations into the changes of a graph, whose edges join the symbols
// that move together.
package graph

import (
	"github.com/qualimaster/qualimaster/plugins/internal/eventtime"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

const partitions = 64

// Implementation returns the family with its members.
func Implementation() sdk.Implementation {
	a, b := sdk.Field{Name: "a", Type: sdk.String}, sdk.Field{Name: "b", Type: sdk.String}
	at, correlation := sdk.Field{Name: "time", Type: sdk.Timestamp}, sdk.Field{Name: "correlation", Type: sdk.Float}
	return sdk.Implementation{
		Family: sdk.Family{
			Name:    "graph",
			Doc:     "Adds and removes the edge between two symbols as their correlation crosses a threshold.",
			Inputs:  []sdk.Port{{Name: "in", Schema: sdk.Schema{a, b, at, correlation}, Time: "time"}},
			Outputs: []sdk.Port{{Name: "out", Schema: sdk.Schema{a, b, at, {Name: "change", Type: sdk.String}, correlation}, Time: "time"}},
			Params: sdk.Params{
				{
					Name: "threshold", Type: sdk.FloatParam, Default: "0.7", Min: "0", Max: "1",
					Doc: "The least absolute correlation that makes an edge.",
				},
				{
					Name: "expiry", Type: sdk.DurationParam, Default: "1m", Min: "1ns", Max: eventtime.Longest, Fixed: true,
					Doc: "How long an edge outlasts its pair's last report.",
				},
			},
			Ordered:    true,
			Replicated: true,
			Partitions: partitions,
			Members: []sdk.Member{{
				Name: "exact", State: "graph/1", Reports: []string{"accuracy"},
				Doc: "Follows every report, and keeps only the edges.",
			}},
		},
		New: newTask,
	}
}
