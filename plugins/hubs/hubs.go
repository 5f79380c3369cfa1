// Package hubs ranks the symbols of a changing graph by their PageRank.
package hubs

import (
	"github.com/qualimaster/qualimaster/plugins/internal/eventtime"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

const (
	exact       = "exact"
	walks       = "walks"
	stateFormat = "hubs/1"
)

// Implementation returns the family with its members.
func Implementation() sdk.Implementation {
	at, reports := sdk.Field{Name: "time", Type: sdk.Timestamp}, []string{"accuracy"}
	return sdk.Implementation{
		Family: sdk.Family{
			Name: "hubs",
			Doc:  "The symbols of a changing graph that have the highest PageRank.",
			Inputs: []sdk.Port{{
				Name:   "in",
				Schema: sdk.Schema{{Name: "a", Type: sdk.String}, {Name: "b", Type: sdk.String}, at, {Name: "change", Type: sdk.String}},
				Time:   "time",
			}},
			Outputs: []sdk.Port{{
				Name: "out",
				Schema: sdk.Schema{
					at, {Name: "rank", Type: sdk.Int}, {Name: "symbol", Type: sdk.String},
					{Name: "score", Type: sdk.Float}, {Name: "error", Type: sdk.Float},
				},
				Time: "time",
			}},
			Params: sdk.Params{
				{
					Name: "top", Type: sdk.IntParam, Default: "10", Min: "1",
					Doc: "The most symbols in a ranking.",
				},
				{
					Name: "advance", Type: sdk.DurationParam, Default: "1s", Min: "1ns", Max: eventtime.Longest, Fixed: true,
					Doc: "The least event time between two rankings.",
				},
				{
					Name: "damping", Type: sdk.FloatParam, Default: "0.85", Min: "0.05", Max: "0.95", Fixed: true,
					Doc: "The chance that a random walk takes another step.",
				},
				{
					Name: "walks", Type: sdk.IntParam, Default: "200", Min: "1", Max: "1000",
					Doc: "The random walks that the member walks keeps from each symbol.",
				},
			},
			Ordered:    true,
			Partitions: 1,
			Members: []sdk.Member{
				{Name: exact, State: stateFormat, Reports: reports, Doc: "Calculates PageRank anew for each ranking."},
				{
					Name: walks, State: stateFormat, Reports: reports, Approximate: true,
					Doc: "Counts the visits of random walks, and repeats only those that a change concerns.",
				},
			},
		},
		New: newTask,
	}
}
