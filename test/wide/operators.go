package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/test/internal/measure"
)

// expressionJobs filter a sequence by conditions that hold for every record if they are evaluated rightly.
func expressionJobs() []job {
	holding := func(name string, usual int, condition string) job {
		return flowJob("expressions", name, "records", usual, func(t trial) (flow, error) {
			return flow{nodes: sequenceOf(t.size, 100) + "it: {from: in, filter: '" + condition + "'}" + discarding, out: t.size}, nil
		})
	}
	const many, fewer = 1_000_000, 300_000
	return []job{
		holding("+ - * / %", many, "(id * 3 - id % 7 + id % 7) / 3 == id"),
		holding("and, or, not, ?:", many, "not (id < 0) and ((id % 2 == 0 ? 1 : 0) == 1 or id % 2 == 1)"),
		holding("abs, min, max", many, "abs(-id) == max(id, min(id, 5))"),
		holding("floor, ceil, round", many, "floor(id + 0.25) + ceil(id + 0.25) == 2 * round(id + 0.25) + 1"),
		holding("sqrt, **", fewer, "abs(sqrt(id) ** 2 - id) < 0.01"),
		holding("log, exp", fewer, "abs(exp(log(id + 1)) - id - 1) < 0.01"),
		holding("timestamp, duration", many, `time - duration("1h") > timestamp("2020-01-01T00:00:00Z")`),
		holding("in", many, `key not in ["a", "b", "c"] and id % 3 in [0, 1, 2]`),
		holding("contains, startsWith, endsWith", many, `key contains "k" and key startsWith "k" and key not endsWith "k"`),
		holding("matches", fewer, `key matches "^k[0-9]+$"`),
		holding("lower, upper", fewer, "lower(upper(key)) == key"),
		holding("trim, len, + of strings", fewer, `len(trim(" " + key + " ")) == len(key)`),
		holding("string and int", fewer, "int(string(id)) == id"),
		holding("string and float", fewer, "float(string(id / 4)) == id / 4"),
		holding("string of a timestamp", fewer, `string(time) endsWith "Z"`),
	}
}

// windowed is a window over one trade a millisecond.
type windowed struct {
	// keyOf and timeOf give those of the i-th trade. Its price and volume are the number of its key.
	keyOf, timeOf func(i int) int
	// The results that are counted are those for which check holds.
	source, window, check string
	results               func(trades int) int
}

const tradeBlock = 10_000

func (w windowed) job(name string, usual int) job {
	return flowJob("windows", name, "records", usual, func(t trial) (flow, error) {
		trades := t.whole(tradeBlock)
		nodes := fmt.Sprintf(`in: {source: file, type: %s, with: {path: in.csv, %s, %s}}
			window: {from: in, %s}
			it: {from: window, filter: '%s'}`, tickType, inMillis, w.source, w.window, w.check)
		return flow{nodes: nodes + discarding, out: w.results(trades)},
			t.writeRows("in.csv", "symbol,time,price,volume", trades, func(i int, spell func(string, ...int)) {
				key := w.keyOf(i)
				spell("S%d,%d,%d,%d", key, epoch+w.timeOf(i), key, key)
			})
	})
}

func windowJobs() []job {
	const usual, keys, paced = 200_000, 500, "pace: 1e12x"
	const tumbling = "key: symbol, window: 10s, "
	const aResultEach = "Each record gives a result."
	inTurn, same := func(i int) int { return i % keys }, func(i int) int { return i }
	cells := func(perBlock, more int) func(int) int {
		return func(trades int) int { return trades/tradeBlock*perBlock + more }
	}
	aggregating := func(name, aggregates, check string) job {
		return windowed{inTurn, same, paced, tumbling + "aggregate: {" + aggregates + "}", check, cells(keys, 0)}.job(name, usual)
	}
	const count = "aggregate: {n: count()}"
	return []job{
		aggregating("count, sum, mean", "n: count(), v: sum(volume), p: mean(price)", "n == 20 and v == n * p"),
		aggregating("min, max, first, last", "a: min(price), b: max(volume), c: first(time), d: last(time)", `a == b and d - c == duration("9500ms")`),
		aggregating("the same of strings", "a: min(symbol), b: max(symbol), c: first(symbol), d: last(symbol)", "a == b and b == c and c == d and d == symbol"),
		windowed{inTurn, same, paced, "window: 10s, " + count, "n == 10000", cells(1, 0)}.job("no key", usual),
		windowed{inTurn, same, paced, "key: [symbol, volume, price], window: 10s, " + count, "n == 20", cells(keys, 0)}.job("a key of three fields", usual),
		windowed{func(int) int { return 7 }, same, paced, tumbling + "parallelism: 2, " + count, "n == 10000", cells(1, 0)}.job("one hot key, two tasks", usual),
		windowed{inTurn, same, paced, tumbling + "parallelism: 64, " + count, "n == 20", cells(keys, 0)}.job("64 tasks", 2*usual),
		windowed{same, same, paced, tumbling + count, "n == 1", same}.job("each key once", usual/2).slowAs(aResultEach),
		windowed{same, same, "", "key: symbol, window: 24h, " + count, "n == 1", same}.job("a million keys in one window", usual/2).
			slowAs(aResultEach).holding("Each key has a cell."),
		windowed{inTurn, same, paced, "key: symbol, window: 1ms, " + count, "n == 1", same}.job("each record a window", usual/2).slowAs(aResultEach),
		windowed{inTurn, func(i int) int { return i/tradeBlock*tradeBlock + i%tradeBlock*7919%tradeBlock }, paced + ", lateness: 10s",
			tumbling + count, "n == 20", cells(keys, 0)}.job("out of order within the lateness", usual),
		windowed{inTurn, func(i int) int { return i / keys % 20 * tradeBlock }, "", tumbling + count, "n > 0", cells(0, 20*keys)}.job("in no order", usual),
		windowed{inTurn, same, paced, "key: symbol, window: 60s, advance: 10s, " + count, "n % 20 == 0", cells(keys, 5*keys)}.job("sliding, 6 overlap", usual),
		windowed{same, same, paced, "key: symbol, window: 20s, advance: 10s, " + count, "n == 1", cells(2*tradeBlock, 0)}.
			job("sliding, each key once", usual/4).slowAs("Each record gives two results."),
		windowed{func(i int) int { return i % 5 }, same, paced, "key: symbol, window: 1000s, advance: 1s, " + count, "n % 200 == 0", cells(50, 999*5)}.
			job("sliding, 1,000 overlap", usual),
	}
}

func shapeJobs() []job {
	const usual = 500_000
	shape := func(name string, usual int, above, nodes string, outPerRecord float64) job {
		return flowJob("shapes", name, "records", usual, func(t trial) (flow, error) {
			records := t.whole(1000)
			return flow{above: above, nodes: sequenceOf(records, 100) + nodes + discarding, out: int(float64(records) * outPerRecord)}, nil
		})
	}
	shedding := func(shedder string, keptOf1000 int) job {
		return flowJob("shapes", "shed "+shedder, "records", 2*usual, func(t trial) (flow, error) {
			records := t.whole(1000)
			nodes := fmt.Sprintf("in: {source: sequence, with: {count: %d, schedule: 0s=0}}\nit: {from: in, map: {n: id}}", records)
			return flow{nodes: nodes + discarding, out: records / 1000 * keptOf1000, meanwhile: func() error {
				return t.orderOnceStarted("shed p/it "+shedder, "set p/in rate=0")
			}}, nil
		})
	}
	chain, branches := "m1: {from: in, map: {id: id + 1}}\n", ""
	for i := range 10 {
		branches += fmt.Sprintf("b%d: {from: in, filter: id %% 10 == %[1]d}\n", i)
	}
	for i := 1; i < 9; i++ {
		chain += fmt.Sprintf("m%d: {from: m%d, map: {id: id + 1}}\n", i+1, i)
	}
	const tally = "it: {from: in, family: tally, algorithm: fast"
	const inner = "families: {tally: {members: {both: {pipeline: {nodes: {" +
		"some: {from: in, filter: id % 2 == 0}, out: {from: some, family: tally, algorithm: fast}}}}}}}"
	return []job{
		shape("filter", usual, "", "it: {from: in, filter: id % 2 == 0}", 0.5),
		shape("map and keep", usual, "", "it: {from: in, map: {twice: 2 * id}, keep: [key, twice]}", 1),
		shape("ten maps in a row", usual, "", chain+"it: {from: m9, map: {id: id + 1}}", 1),
		shape("ten branches and their union", usual, "", branches+"it: {from: ["+listOf(10, "b%d")+"], keep: [id]}", 1),
		shedding("nth 10", 900),
		shedding("random 1", 0),
		shedding("fair 0.5", 500),
		shedding("semantic id%4==0", 750),
		shape("tally/fast", usual, "", tally+"}", 1),
		shape("the same inline", usual, "families: {tally: {members: {fast: {inline: true}}}}", tally+"}", 1),
		shape("the same in four tasks", usual, "", tally+", parallelism: 4}", 1),
		flowJob("shapes", "the same with one hot key", "records", usual, func(t trial) (flow, error) {
			return flow{nodes: sequenceOf(t.size, 1) + tally + ", parallelism: 2}" + discarding, out: t.size}, nil
		}),
		flowJob("shapes", "the same with a million keys", "records", 100_000, func(t trial) (flow, error) {
			return flow{nodes: sequenceOf(t.size, 1_000_000) + tally + "}" + discarding, out: t.size}, nil
		}).slowAs("Each record adds a key.").holding("Each key has a count."),
		shape("tally/slow", 2000, "", "it: {from: in, family: tally, algorithm: slow, with: {delay: 10us}}", 1).slowAs("It is told to take 10 µs."),
		shape("a sub-pipeline", usual, inner, "it: {from: in, family: tally, algorithm: both}", 0.5),
		shape("twice round a cycle", usual/2, "", `work: {from: [in, back], family: tally, algorithm: fast}
			first: {from: work, filter: id >= 0}
			back: {from: first, map: {id: -1 - id}, keep: [id, key, time]}
			it: {from: work, filter: id < 0}`, 1).slowAs("Each record goes to a plugin and back twice."),
	}
}

func (t trial) orderOnceStarted(commands ...string) error {
	var client *api.Client
	err := eventually("the pipeline to start", func() bool {
		var err error
		if client, err = measure.ClientOf(t.dir); err != nil {
			return false
		}
		status, err := client.Status(context.Background())
		return err == nil && status.Pipelines["p"].State == "started"
	})
	for _, command := range commands {
		if err == nil {
			_, err = client.Command(context.Background(), api.CommandRequest{Command: strings.Fields(command)})
		}
	}
	return err
}
