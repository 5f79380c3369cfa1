package execution

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/plugins/sdk"
	"github.com/qualimaster/qualimaster/plugins/tally"
)

// changeUnderLoad sends records until the change has ended, then some more, and returns the next id.
func (r *rig) changeUnderLoad(from int, edit func(*observe.Node)) (next int, err error) {
	random, done := rand.New(rand.NewPCG(3, uint64(from))), make(chan error, 1)
	send := func() {
		sendItems(r.feeds["src"], random, from, from+200)
		from += 200
		r.awaitDelivered(from - 100)
	}
	send()
	go func() { done <- r.change("last", edit) }()
	for len(done) == 0 {
		send()
	}
	send()
	return from, <-done
}

// bulky makes each partition's state large.
type bulky struct {
	sdk.Algorithm
	restoring func() error
}

const padding = cutBytes / 8

func (b bulky) Save(partitions []sdk.Partition) ([]sdk.State, error) {
	states, err := b.Algorithm.Save(partitions)
	for i := range states {
		states[i].Data = append(make([]byte, padding), states[i].Data...)
	}
	return states, err
}

func (b bulky) Restore(padded []sdk.State) error {
	if err := b.restoring(); err != nil {
		return err
	}
	states := slices.Clone(padded)
	for i := range states {
		states[i].Data = states[i].Data[padding:]
	}
	return b.Algorithm.Restore(states)
}

func TestLargeStateMovesInPiecesWithRecordsBetween(t *testing.T) {
	r := newRig(t, tallying)
	var deliveredAt []int
	r.wrap = func(_ sdk.Setup, a sdk.Algorithm) sdk.Algorithm {
		return bulky{a, func() error {
			deliveredAt = append(deliveredAt, int(r.meter("last").Counts.Out))
			return nil
		}}
	}
	src := r.start()
	r.must(r.change("last", set("delay", "1ms")))
	r.must(r.change("last", switchTo("slow")))
	const total = 20_000
	sendItems(src, rand.New(rand.NewPCG(3, 1)), 0, total)
	r.awaitDelivered(300)
	r.must(r.change("last", migrate))
	if cuts := len(slices.Compact(deliveredAt)); cuts < 3 {
		t.Errorf("the state of 50 keys, of %d bytes each, moved at %d points of the stream", padding, cuts)
	}
	r.must(r.change("last", switchTo("fast")))
	r.expectTasks(1)
	checkTally(t, r.finish(), total)
}

func TestHandoverThatFailsAtAnyPointIsUndone(t *testing.T) {
	r, random := newRig(t, tallying), rand.New(rand.NewPCG(3, 2))
	var untilFailure atomic.Int64
	r.wrap = func(_ sdk.Setup, a sdk.Algorithm) sdk.Algorithm {
		return bulky{a, func() error {
			if untilFailure.Add(-1) == 0 {
				return errBroken
			}
			return nil
		}}
	}
	r.start()
	id, failures := 0, 0
	for range 40 {
		untilFailure.Store(1 + random.Int64N(12))
		var err error
		id, err = r.changeUnderLoad(id, []func(*observe.Node){
			scaleTo(1 + random.IntN(6)), scaleTo(1 + random.IntN(6)), switchTo("slow"), switchTo("fast"), migrate,
		}[random.IntN(5)])
		if errors.Is(err, errBroken) {
			failures++
		} else {
			r.must(err)
		}
		last, _ := r.deployed.Node("last")
		r.expectTasks(last.Parallelism)
	}
	checkTally(t, r.finish(), id)
	if failures < 5 {
		t.Errorf("only %d handovers failed", failures)
	}
}

func TestCheckpointInTheMiddleOfAHandoverIsWhole(t *testing.T) {
	r := newRig(t, tallying)
	var restores atomic.Int64
	taken := make(chan error)
	r.wrap = func(_ sdk.Setup, a sdk.Algorithm) sdk.Algorithm {
		return bulky{a, func() error {
			if restores.Add(1) == 1 {
				// Its hold is asked for during this cut, and so comes before the next.
				go func() { taken <- r.worker.run("p").checkpoints.take(t.Context(), func() {}) }()
			}
			return nil
		}}
	}
	random := rand.New(rand.NewPCG(3, 3))
	sendItems(r.start(), random, 0, 2000)
	r.awaitDelivered(2000)
	r.must(r.change("last", switchTo("slow")))
	r.must(<-taken)
	r.crash()
	sendItems(r.start(), random, 2000, 4000)
	checkTally(t, r.finish(), 4000)
}

// recent is like tally, but counts only the records of the last minute, so that it can warm up.
type recent struct {
	*sdk.Keyed[[]int64]
	setup sdk.Setup
}

func (c recent) Process(input int, in *sdk.Batch, out sdk.Emitter) error {
	result := sdk.NewBatch(c.setup.Outputs[0].Schema)
	for row, key := range c.Numbers(input, in) {
		now := in.Column("time").Ints[row]
		c.Values[key] = append(slices.DeleteFunc(c.Values[key], func(then int64) bool { return then <= now-int64(time.Minute) }), now)
		result.AppendRow(append(in.Row(row), int64(len(c.Values[key])), c.setup.Member)...)
	}
	return out.Emit(0, result)
}

func newRecentRig(t *testing.T) *rig {
	family := tally.Implementation().Family
	family.Name, family.Members = "recent", []sdk.Member{
		{Name: "first", State: "recent/1"},
		{Name: "stored", State: "recent/1", Handover: spec.Storage},
		{Name: "warm", State: "other/1", WarmUp: time.Minute},
		{Name: "alien", State: "other/1"},
	}
	return newRig(t, `
      src: {source: feed, type: item}
      last: {from: src, family: recent, parallelism: 3}
`, sdk.Implementation{Family: family, New: func(_ context.Context, setup sdk.Setup) (sdk.Algorithm, error) {
		keyed, err := sdk.NewKeyed[[]int64](setup)
		return recent{keyed, setup}, err
	}})
}

// checkRecent wants every id once with its count, and each member in turn from one point of the stream on.
func checkRecent(t *testing.T, rows [][]any, total int, members ...string) {
	t.Helper()
	slices.SortFunc(rows, func(a, b []any) int { return int(a[0].(int64) - b[0].(int64)) })
	var by []string
	for id, row := range rows {
		var want int64
		for _, earlier := range rows[max(0, id-59) : id+1] { // one record a second
			if earlier[1] == row[1] {
				want++
			}
		}
		if row[0] != int64(id) || row[3] != want {
			t.Fatalf("got %v, want id %d with n = %d", row, id, want)
		}
		by = append(by, row[4].(string))
	}
	if by = slices.Compact(by); len(rows) != total || !slices.Equal(by, members) {
		t.Errorf("%d records came by %v, want %d by %v", len(rows), by, total, members)
	}
}

func TestWarmUpAndStorageGiveTheResultsOfOneMember(t *testing.T) {
	for _, member := range []string{"warm", "stored"} {
		r := newRecentRig(t)
		r.start()
		id, err := r.changeUnderLoad(0, switchTo(member))
		r.must(err)
		r.expectTasks(3)
		checkRecent(t, r.finish(), id, "first", member)
	}
}

func TestAWarmUpWithinOneFormatCannotBeTooShort(t *testing.T) {
	hasty := tally.Implementation()
	hasty.Family.Name = "hasty"
	hasty.Family.Members[0].Handover, hasty.Family.Members[0].WarmUp = spec.WarmUp, time.Second
	r := newRig(t, strings.Replace(tallying, "tally", "hasty", 1), hasty)
	r.start()
	total, err := r.changeUnderLoad(0, switchTo(hasty.Family.Members[0].Name))
	r.must(err)
	checkTally(t, r.finish(), total)
}

func TestUnderstudyThatFailsChangesNothing(t *testing.T) {
	fail := func() error { return errBroken }
	for member, fault := range map[string]faulty{"warm": {process: fail}, "stored": {restore: fail}} {
		r := newRecentRig(t)
		r.wrap = func(setup sdk.Setup, a sdk.Algorithm) sdk.Algorithm {
			if setup.Member == member {
				return faulty{Algorithm: a, process: fault.process, restore: fault.restore}
			}
			return a
		}
		r.start()
		id, err := r.changeUnderLoad(0, switchTo(member))
		if !errors.Is(err, errBroken) {
			t.Errorf("%s: got %v, want its error", member, err)
		}
		r.expectTasks(3)
		checkRecent(t, r.finish(), id, "first")
	}
}

func TestSwitchWithNoWayToTheStateIsRefused(t *testing.T) {
	r := newRecentRig(t)
	r.worker.CheckpointInterval = 0
	r.start()
	for member, cause := range map[string]string{"alien": "state formats differ", "stored": "needs checkpoints"} {
		if err := r.change("last", switchTo(member)); !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("%s: got %v, want %q", member, err, cause)
		}
		r.expectTasks(3)
	}
	r.finish()
}

func TestEndOfTheInputCallsAWarmUpOff(t *testing.T) {
	r := newRecentRig(t)
	src, switched := r.start(), make(chan error)
	go func() { switched <- r.change("last", switchTo("warm")) }()
	r.await("the new tasks run", func() bool { return r.tasks.Load() == 6 })
	sendItems(src, rand.New(rand.NewPCG(3, 4)), 0, 30)
	checkRecent(t, r.finish(), 30, "first")
	if err := <-switched; !errors.Is(err, errEnded) {
		t.Errorf("got %v, want %v", err, errEnded)
	}
}

func TestResumeRunsTheMemberWhoseStateItHas(t *testing.T) {
	for _, member := range []string{"warm", "first"} {
		r := newRecentRig(t)
		sendItems(r.start(), rand.New(rand.NewPCG(3, 5)), 0, 100)
		r.awaitDelivered(100)
		r.checkpoint()
		id, err := r.changeUnderLoad(100, switchTo("warm"))
		r.must(err)
		r.crash()
		if member == "first" {
			r.damage("latest") // the one that followed the switch
		}
		r.start()
		if last, _ := r.deployed.Node("last"); last.Algorithm != member {
			t.Errorf("it resumed with %s, want %s", last.Algorithm, member)
		}
		checkRecent(t, r.finish(), id, slices.Compact([]string{"first", member})...)
	}
}
