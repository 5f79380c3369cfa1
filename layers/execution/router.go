package execution

import (
	"slices"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/record"
)

// weighAfter is the number of routed records after which older ones count half.
const weighAfter = 1 << 20

// router divides a stage's records among its tasks, and learns how many each partition gets.
type router struct {
	inputs []routedInput
	pool   batchPool
	// parts has a pool for each task, as a batch keeps the room for the most that it has held.
	parts   []batchPool
	owners  []int // the task of each partition
	weights []int64
	weighed int
	turn    int
	grouper *record.KeyGrouper

	// While a batch is split: the partition of each row, and the rows of each task.
	partitions []int32
	rows       [][]int32
}

type routedInput struct {
	grouping model.Grouping
	keys     *record.KeyEncoder
	key      []string
}

func newRouter(n *node, tasks int, owners []int, weights []int64) *router {
	r := &router{pool: n.inbox.pool, owners: owners, weights: weights, grouper: record.NewKeyGrouper(len(owners)), rows: make([][]int32, tasks)}
	for i, input := range n.Inputs {
		r.inputs = append(r.inputs, routedInput{n.Groupings[i], record.NewKeyEncoder(input.Schema, input.Key), input.Key})
	}
	for range tasks {
		r.parts = append(r.parts, newBatchPool(n.Inputs))
	}
	return r
}

// replicated reports whether the node's tasks hold some state alike.
func (n *node) replicated() bool { return slices.Contains(n.Groupings, model.Broadcast) }

func (in routedInput) splits() bool { return in.grouping == model.ByKey || in.grouping == model.Direct }

// ways returns the number of tasks that are sure to share one parcel.
func (r *router) ways() int {
	if slices.ContainsFunc(r.inputs, func(in routedInput) bool { return !in.splits() }) {
		return 1
	}
	return len(r.rows)
}

// route gives the parcel's records to their tasks, which then own the batches.
func (r *router) route(p parcel, give func(task int, p parcel)) {
	switch in, tasks := r.inputs[p.input], len(r.rows); {
	case in.splits() && tasks > 1:
		r.split(p, give)
	case in.splits():
		r.sample(p)
		give(0, p)
	case in.grouping == model.Broadcast:
		for task := 1; task < tasks; task++ {
			echo := r.pool.copyOf(p)
			echo.echo = true
			give(task, echo)
		}
		give(0, p)
	case in.grouping == model.Shuffle:
		r.turn = (r.turn + 1) % tasks
		give(r.turn, p)
	default:
		give(r.owners[0], p)
	}
}

func (r *router) split(p parcel, give func(task int, p parcel)) {
	r.weigh(p)
	owners, rows := r.owners, r.rows
	for task := range rows {
		rows[task] = rows[task][:0]
	}
	for row, partition := range r.partitions {
		own := &rows[owners[partition]]
		*own = append(*own, int32(row))
	}
	for task, rows := range r.rows {
		if len(rows) == 0 {
			continue
		}
		part := p
		part.batch, part.isPart = r.parts[task].get(p.input), true
		part.batch.AppendRows(p.batch, rows)
		give(task, part)
	}
	r.pool.put(p.input, p.batch)
}

// recycle takes back the batch of a parcel that its task has finished with.
func (r *router) recycle(p parcel) {
	switch {
	case p.isPart:
		r.parts[p.task].put(p.input, p.batch)
	case p.batch != nil:
		r.pool.put(p.input, p.batch)
	}
}

// sample weighs some of the records of a single task, which needs no routing, so that the
// first rescale can be an even one. Small parcels mean that there is time to weigh them all.
func (r *router) sample(p parcel) {
	const smallParcel, everyNthLarge = 128, 16
	if r.turn++; p.rows() <= smallParcel || r.turn%everyNthLarge == 0 {
		r.weigh(p)
	}
}

// weigh finds the partition of each row, and counts it.
func (r *router) weigh(p parcel) {
	if in := r.inputs[p.input]; in.grouping == model.Direct {
		count := int64(len(r.owners))
		r.partitions = r.partitions[:0]
		for _, number := range p.batch.Column(in.key[0]).Ints {
			r.partitions = append(r.partitions, int32((number%count+count)%count))
		}
	} else {
		r.partitions = r.grouper.Groups(in.keys.Encode(p.batch), r.partitions)
	}
	weights := r.weights
	for _, partition := range r.partitions {
		weights[partition]++
	}
	if r.weighed += p.rows(); r.weighed >= weighAfter {
		for i := range weights {
			weights[i] /= 2
		}
		r.weighed = 0
	}
}
