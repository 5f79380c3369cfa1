package timetravel

import (
	"fmt"
	"time"

	"github.com/qualimaster/qualimaster/plugins/internal/edges"
	"github.com/qualimaster/qualimaster/plugins/internal/eventtime"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// The kinds of query.
const (
	snapshot   = "snapshot"
	shortest   = "shortest"
	earliest   = "earliest"
	continuous = "continuous"
	reachable  = "reachable"
)

// query is a question with what has been learnt for it. It is part of the saved state.
type query struct {
	ID, Kind, A, B string
	Time           int64
	Window         span

	// Edges has all the paths from A of up to Depth edges, once no reply is awaited. It lists an
	// edge under both of its symbols, but that of a snapshot only under the first.
	Edges     map[string]map[string]instants
	Depth     int
	Frontier  []string // the symbols to look up next
	Awaited   int      // replies
	Forgotten bool
}

func queryAt(in *sdk.Batch, row int) *query {
	c := in.Columns
	q := &query{ID: string(c[0].Text(row)), Time: c[1].Ints[row], Kind: string(c[2].Text(row)), Window: span{c[5].Ints[row], c[5].Ints[row]}}
	if q.Kind != snapshot {
		q.A, q.B, q.Window.Last = string(c[3].Text(row)), string(c[4].Text(row)), c[6].Ints[row]
	}
	return q
}

// check returns why the query cannot be answered, if it cannot.
func (q *query) check(retention int64) error {
	switch q.Kind {
	case snapshot:
	case shortest, earliest, continuous, reachable:
		if err := edges.CheckPair(q.A, q.B); err != nil {
			return err
		}
	default:
		return fmt.Errorf("kind %.40q is none of snapshot, shortest, earliest, continuous and reachable", q.Kind)
	}
	switch {
	case len(q.ID) > edges.MaxNameBytes:
		return fmt.Errorf("id is longer than %d bytes", edges.MaxNameBytes)
	case q.Window.First > q.Window.Last:
		return fmt.Errorf("start %s is after end %s", eventtime.Spell(q.Window.First), eventtime.Spell(q.Window.Last))
	case q.Window.Last > q.Time:
		return fmt.Errorf("it asks about %s, which is after its own time %s", eventtime.Spell(q.Window.Last), eventtime.Spell(q.Time))
	case q.Window.First < horizon(q.Time, retention):
		return fmt.Errorf("start %s is more than the retention of %v before its time %s; ask about less, or raise retention",
			eventtime.Spell(q.Window.First), time.Duration(retention), eventtime.Spell(q.Time))
	}
	return nil
}

func horizon(now, retention int64) int64 { return max(now, sdk.NoWatermark+retention) - retention }

// learn takes in a reply.
func (q *query) learn(in *sdk.Batch, row int) {
	q.Awaited--
	q.Forgotten = q.Forgotten || in.Columns[1].Bools[row]
	a, b, first, last := in.Columns[2].Items, in.Columns[3].Items, in.Columns[4].Items.Ints, in.Columns[5].Items.Ints
	for i, end := int(in.Columns[2].Offsets[row]), int(in.Columns[2].Offsets[row+1]); i < end; {
		from, to := string(a.Text(i)), string(b.Text(i))
		var present instants
		for ; i < end && string(a.Text(i)) == from && string(b.Text(i)) == to; i++ {
			present = append(present, span{first[i], last[i]})
		}
		q.link(from, to, present)
		if q.Kind != snapshot && q.link(to, from, present) && to != q.B {
			q.Frontier = append(q.Frontier, to)
		}
	}
}

func (q *query) link(from, to string, present instants) (isNew bool) {
	if isNew = q.Edges[from] == nil; isNew {
		q.Edges[from] = map[string]instants{}
	}
	q.Edges[from][to] = present
	return isNew
}
