// Package timetravel answers questions about a graph's past. It has two families, which feed each
// other: indexers divide the history among them, and an executor asks them for what a query needs.
package timetravel

import (
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/qualimaster/qualimaster/plugins/internal/eventtime"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

const partitions = 64

// The inputs of the indexers, and the inputs and outputs of the executor, by their indexes.
const (
	changesIn, lookupsIn, noticesIn              = 0, 1, 2
	queriesIn, repliesIn                         = 0, 1
	answersOut, edgesOut, lookupsOut, noticesOut = 0, 1, 2, 3
)

// forget stands in a notice for the number of a snapshot's query.
const forget = int64(-1)

func text(name string) sdk.Field    { return sdk.Field{Name: name, Type: sdk.String} }
func number(name string) sdk.Field  { return sdk.Field{Name: name, Type: sdk.Int} }
func flag(name string) sdk.Field    { return sdk.Field{Name: name, Type: sdk.Bool} }
func instant(name string) sdk.Field { return sdk.Field{Name: name, Type: sdk.Timestamp} }
func list(of sdk.Field) sdk.Field   { return sdk.Field{Name: of.Name, Type: sdk.ListOf(of.Type)} }

// lookup asks one indexer for a symbol's edges between two instants, or only those present throughout.
func lookup() sdk.Schema {
	return sdk.Schema{number("partition"), number("query"), text("symbol"), instant("start"), instant("end"), flag("throughout")}
}

// notice asks all indexers for the edges at an instant, or lets them forget what came before it.
func notice() sdk.Schema { return sdk.Schema{number("query"), instant("at")} }

// reply answers a lookup, or a notice for one partition. Its lists have an item for each span of each edge.
func reply() sdk.Schema {
	return sdk.Schema{number("query"), flag("forgotten"), list(text("a")), list(text("b")), list(instant("first")), list(instant("last"))}
}

// Implementation returns the family of the query executor.
func Implementation() sdk.Implementation {
	id, at, kind := text("id"), instant("time"), text("kind")
	return sdk.Implementation{
		Family: sdk.Family{
			Name: "time-travel",
			Doc:  "Answers snapshot and path queries about a graph's past, with the help of time-travel-index.",
			Inputs: []sdk.Port{
				{Name: "queries", Schema: sdk.Schema{id, at, kind, text("a"), text("b"), instant("start"), instant("end")}, Time: "time"},
				{Name: "replies", Schema: reply()},
			},
			Outputs: []sdk.Port{
				{Name: "answers", Schema: sdk.Schema{id, at, kind, text("result"), instant("at"), number("edges"), list(text("path"))}, Time: "time"},
				{Name: "edges", Schema: sdk.Schema{id, at, text("a"), text("b")}, Time: "time"},
				{Name: "lookups", Schema: lookup()},
				{Name: "notices", Schema: notice()},
			},
			Params: sdk.Params{{
				Name: "retention", Type: sdk.DurationParam, Default: "1h", Min: "0s", Max: eventtime.Longest, Fixed: true,
				Doc: "How far before its own time a query may look.",
			}},
			Partitions: 1,
			Members: []sdk.Member{{
				Name: "exact", State: "time-travel/1", Reports: []string{"accuracy"},
				Doc: "Searches outwards from a query's first symbol, one step for each round of lookups.",
			}},
		},
		New: newExecutor,
	}
}

// Index returns the family of the indexers.
func Index() sdk.Implementation {
	return sdk.Implementation{
		Family: sdk.Family{
			Name: "time-travel-index",
			Doc:  "Keeps the history of a graph's edges for time-travel, divided by symbol.",
			Inputs: []sdk.Port{
				{Name: "changes", Schema: sdk.Schema{text("a"), text("b"), instant("time"), text("change")}, Time: "time", Grouping: "broadcast"},
				{Name: "lookups", Schema: lookup(), Key: []string{"partition"}, Grouping: "direct"},
				{Name: "notices", Schema: notice(), Grouping: "broadcast"},
			},
			Outputs:    []sdk.Port{{Name: "out", Schema: reply()}},
			Partitions: partitions,
			Members: []sdk.Member{{
				Name: "exact", State: "time-travel-index/1", Reports: []string{"accuracy"},
				Doc: "Keeps each edge's changes in order of time, under both of its symbols.",
			}},
		},
		New: newIndexer,
	}
}

func partitionOf(symbol string) sdk.Partition {
	return sdk.Partition(xxhash.Sum64String(symbol) % partitions)
}

func checkTime(at, watermark int64) error {
	if at < watermark {
		return fmt.Errorf("time %s is late: the stream has reached %s", eventtime.Spell(at), eventtime.Spell(watermark))
	}
	return nil
}
