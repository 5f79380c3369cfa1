package main

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/qualimaster/qualimaster/test/internal/measure"
)

// Each input here has a record a millisecond, so a second of it is a block.
const second = 1000

// member spells the node it, which runs FAMILY/MEMBER.
func member(name, with string) string {
	family, algorithm, _ := strings.Cut(strings.Split(name, ",")[0], "/")
	return fmt.Sprintf("\nit: {from: in, family: %s, algorithm: %s, with: {%s}}", family, algorithm, with)
}

func marketOf(ticks, symbols int, spacing string) string {
	return fmt.Sprintf("in: {source: market, with: {count: %d, symbols: %d, start: 2025-03-07T09:30, spacing: %s}}", ticks, symbols, spacing)
}

func pairsOf(symbols int) int { return symbols * (symbols - 1) / 2 }

func correlating(t trial, name string) flow {
	const symbols = 20
	ticks := t.whole(second)
	return flow{nodes: marketOf(ticks, symbols, "1ms") + member(name, "") + discarding, out: ticks / second * pairsOf(symbols)}
}

func marketJobs() []job {
	correlation := func(name string) job {
		return flowJob("markets", name, "ticks", 100_000, func(t trial) (flow, error) { return correlating(t, name), nil })
	}
	return slices.Concat([]job{
		correlation("correlation/exact"),
		correlation("correlation/sampled"),
		{group: "markets", name: "correlation/fpga", unit: "ticks", usual: 10_000, run: correlateOnDevice, slow: "Its device is simulated."},
		flowJob("markets", "correlation/exact, up to 1,000 symbols", "results", 200_000, func(t trial) (flow, error) {
			const seconds, ticksEach = 4, 40
			symbols := 2 + int(math.Sqrt(2*float64(t.size)/seconds))
			spacing := 1e9/(ticksEach*symbols) - 1
			return flow{
				nodes: marketOf(seconds*ticksEach*symbols, symbols, fmt.Sprint(spacing, "ns")) + member("correlation/exact", "") + discarding,
				out:   seconds * pairsOf(symbols),
			}, nil
		}).holding("Each pair has its sums."),
		flowJob("markets", "dependence/exact", "ticks", 100_000, func(t trial) (flow, error) {
			const symbols, advancesInWindow = 20, 30
			ticks := t.whole(second) // ten seconds here
			return flow{
				nodes: marketOf(ticks, symbols, "10ms") + member("dependence/exact", "") + discarding,
				out:   max(0, ticks/second-advancesInWindow) * pairsOf(symbols),
			}, nil
		}),
	}, graphJobs())
}

func correlateOnDevice(t trial) (measure.Cost, error) {
	if _, err := os.Stat(t.program("qmcorrelator")); err != nil {
		return measure.Cost{}, fmt.Errorf("%w: make fpga builds its simulator", errSkipped)
	}
	device := exec.Command(t.program("qmdevice"), "--port", "0")
	output, err := device.StdoutPipe()
	if err = errors.Join(err, device.Start()); err != nil {
		return measure.Cost{}, err
	}
	defer func() { _, _ = device.Process.Signal(syscall.SIGTERM), device.Wait() }()
	greeting, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		return measure.Cost{}, err
	}
	f := correlating(t, "correlation/fpga")
	f.above = fmt.Sprintf("resources: {devices: {board: {address: %q}}}", strings.TrimSpace(greeting[strings.LastIndexByte(greeting, ' '):]))
	return t.runFlow(f)
}

// fileOf spells a source that reads NAME.csv. Paced, it needs no sorting on disk.
func fileOf(name, fields string) string {
	return fmt.Sprintf("%s: {source: file, type: {%s}, time: time, with: {path: %[1]s.csv, pace: 1e12x, lateness: 0s, %[3]s}}", name, fields, inMillis)
}

const changeFields = "a: string, b: string, time: timestamp, change: string"

// writeChanges has 20 edges stay, and 680 come and go, among 100 symbols.
func (t trial) writeChanges(changes int) error {
	return t.writeRows("in.csv", "a,b,time,change", changes, func(i int, spell func(string, ...int)) {
		format, edge := "S%d,S%d,%d,added", i%700
		if edge >= 20 && i/700%2 == 1 {
			format = "S%d,S%d,%d,removed"
		}
		spell(format, edge%100, (edge+1+edge/100)%100, epoch+1+i)
	})
}

func graphJobs() []job {
	const reportFields = "a: string, b: string, time: timestamp, correlation: float"
	// Each round of 500 reports adds every edge, or removes it.
	graph := func(name, source string, timeOf func(i, reports int) int) job {
		return flowJob("markets", name, "reports", 100_000, func(t trial) (flow, error) {
			reports := t.whole(second)
			return flow{nodes: source + member(name, "") + discarding, out: reports},
				t.writeRows("in.csv", "a,b,time,correlation", reports, func(i int, spell func(string, ...int)) {
					i = timeOf(i, reports)
					spell("A%d,B%d,%d,0.%d", i%20, i/20%25, epoch+i, 9-i/500%2*8)
				})
		})
	}
	hubs := func(name string, usual int) job {
		return flowJob("markets", name, "changes", usual, func(t trial) (flow, error) {
			const top = 10
			changes := t.whole(second)
			return flow{nodes: fileOf("in", changeFields) + member(name, "") + discarding, out: changes / second * top}, t.writeChanges(changes)
		})
	}
	paced := fileOf("in", reportFields)
	return []job{
		graph("graph/exact", paced, func(i, _ int) int { return i }),
		graph("graph/exact, sorted on disk", strings.Replace(paced, "1e12x", "0", 1), func(i, reports int) int { return i * 7919 % reports }),
		hubs("hubs/exact", 100_000),
		hubs("hubs/walks", 5000).slowAs("Most edges change between two rankings, so nearly all of its 20,000 walks are made anew."),
		flowJob("markets", "time-travel-index/exact", "changes", 100_000, func(t trial) (flow, error) { return t.travel(t.size, 5) }).
			holding("It keeps an hour of changes."),
		flowJob("markets", "time-travel/exact", "queries", 50, func(t trial) (flow, error) { return t.travel(2000, t.size) }).
			slowAs("A query searches a graph of 700 edges."),
	}
}

func (t trial) travel(changes, queries int) (flow, error) {
	kinds := []string{"snapshot", "shortest", "earliest", "continuous", "reachable"}
	nodes := fileOf("in", changeFields) + "\n" + fileOf("queries", "id: string, time: timestamp, kind: string, a: string, b: string, start: timestamp, end: timestamp") + `
		index: {family: time-travel-index, from: {changes: in, lookups: ask.lookups, notices: ask.notices}}
		ask: {family: time-travel, from: {queries: queries, replies: index}}
		out: {from: ask.answers, sink: discard}`
	return flow{nodes: nodes, out: queries}, errors.Join(t.writeChanges(changes),
		t.writeRows("queries.csv", "id,time,kind,a,b,start,end", queries, func(i int, spell func(string, ...int)) {
			now := epoch + changes
			spell("q%d,%d,"+kinds[i%len(kinds)]+",S%d,S%d,%d,%d", i, now, i%100, (i+50)%100, now-second, now)
		}))
}

// A post has eight words, two hashtags and a cashtag. That is one of 50, but for the last tenth of each second, which has one of its own.
const termsOfPost = 8 + 7 + 3

func (t trial) writePosts(posts int) error {
	return t.writeRows("in.csv", "time,text,class", posts, func(i int, spell func(string, ...int)) {
		entity := i % 50
		if i%second >= 900 {
			entity = 50 + i/second
		}
		spell("%d,Great a%s b%s c%s d%s e%s f%s g%s $%s #seed #mate,positive", epoch+i, i%7, i%11, i%53, i%101, i%211, i%499, i%997, entity)
	})
}

func textJobs() []job {
	const usual = 10_000
	source := fileOf("in", "time: timestamp, text: string, class: string")
	reading := func(name, nodes string, results func(seconds int) int) job {
		return flowJob("texts", name, "posts", usual, func(t trial) (flow, error) {
			posts := t.whole(second)
			return flow{nodes: source + nodes, out: results(posts / second)}, errors.Join(t.writePosts(posts),
				os.WriteFile(t.path("labelled.csv"), []byte("label,text\npositive,Great news\nnegative,Awful news\n"), 0o644))
		})
	}
	running := func(name, with string, results func(seconds int) int) job {
		return reading(name, member(name, with)+discarding, results)
	}
	each := func(results int) func(int) int { return func(seconds int) int { return seconds * results } }
	after := func(first int) func(int) int { return func(seconds int) int { return max(0, seconds-first) } }
	const items, best = "\nitems: {from: in, family: trends-items}\n", "window: 1s, top: 1"
	return []job{
		running("sentiment/lexicon", "", each(second)),
		running("sentiment/svm", "training: labelled.csv", each(second)),
		running("series/exact", "", each(51)),
		running("events/exact", "window: 1s", after(3)),
		running("crawl/bayes", `window: 1s, seeds: "#seed", correlation: -1`, after(1)),
		running("trends/exact", best, after(1)),
		running("trends/sketch", best, after(1)),
		running("trends/exact, of clusters", best+", of: clusters, min_count: 1", after(1)).
			slowAs("Each post is hashed 64 times, and begins a cluster.").holding("It keeps up to 65,536 clusters."),
		running("trends-items/exact", "", each(second)),
		reading("trends-annotate/exact", items+"named: {from: items, family: trends-annotate}\n"+
			"it: {from: named, family: trends-annotate, with: {field: signature}}"+discarding, each(second)),
		reading("trends-terms/exact", items+"it: {from: items, family: trends-terms}\nout: {from: it.terms, sink: discard}", each(termsOfPost*second)),
		countingJob("trends-count/exact"),
		countingJob("trends-count/sketch"),
		flowJob("texts", "trends-rank/exact", "terms", 5*usual, func(t trial) (flow, error) {
			const fields = "time: timestamp, window_start: timestamp, rank: int, term: string, count: int, expected: float, rise: float, error: float, part: int"
			terms := t.whole(second)
			return flow{nodes: fileOf("in", fields) + member("trends-rank/exact", "") + discarding, out: terms / 10},
				t.writeRows("in.csv", "time,window_start,rank,term,count,expected,rise,error,part", terms, func(i int, spell func(string, ...int)) {
					spell("%d,%d,1,%s,9,1,%d,0,%d", epoch+i/second, epoch, i, i*7919%second, i%10)
				})
		}),
	}
}

// countingJob has one term rise in each second.
func countingJob(name string) job {
	return flowJob("texts", name, "terms", 100_000, func(t trial) (flow, error) {
		terms := t.whole(second)
		return flow{nodes: fileOf("in", "time: timestamp, term: string, part: int") + member(name, "window: 1s") + discarding, out: terms/second - 1},
			t.writeRows("in.csv", "time,term,part", terms, func(i int, spell func(string, ...int)) {
				term := i % 50
				if i%second >= 900 {
					term = 50 + i/second
				}
				spell("%d,%s,%d", epoch+i, term, term%16)
			})
	})
}
