package main

import (
	"fmt"
	"os/exec"
	"sync"
)

const (
	eventType   = "{id: int, key: string, time: timestamp}"
	aLetterEach = "Each dead letter is a line of JSON, with its cause and its record."
)

func connectorJobs() []job {
	simple := func(name string, usual int, nodes string) job {
		return flowJob("connectors", name, "records", usual, func(t trial) (flow, error) {
			return flow{nodes: fmt.Sprintf(nodes, t.size), out: t.size}, nil
		})
	}
	var build sync.Once
	var unbuilt error
	plugin := func(name, declaration, nodes string) job {
		return flowJob("connectors", name, "records", 500_000, func(t trial) (flow, error) {
			program := t.program("wide-connectors")
			build.Do(func() {
				if output, err := exec.Command("go", "build", "-ldflags=-w", "-o", program, connectorsPackage).CombinedOutput(); err != nil {
					unbuilt = fmt.Errorf("go build: %w\n%s", err, output)
				}
			})
			return flow{above: fmt.Sprintf(declaration, program), nodes: fmt.Sprintf(nodes, t.size), out: t.size}, unbuilt
		}).slowAs("Each batch is a call to another process.")
	}
	const sequence = "it: {source: sequence, with: {count: %d}}"
	const storing = sequence + "\nout: {from: it, sink: store}"
	return []job{
		simple("sequence source, discard sink", 2_000_000, sequence+discarding),
		simple("sequence with ten million keys", 500_000, "it: {source: sequence, with: {count: %d, keys: 10000000}}"+discarding),
		simple("market source", 300_000, "it: {source: market, with: {count: %d}}"+discarding),
		simple("market with a million symbols", 100_000, "it: {source: market, with: {count: %d, symbols: 1000000}}"+discarding),
		simple("posts source", 30_000, "it: {source: posts, with: {count: %d}}"+discarding).slowAs("It composes a sentence for each."),
		simple("store sink", 200_000, storing),
		flowJob("connectors", "store source", "records", 200_000, func(t trial) (flow, error) {
			_, err := t.runFlow(flow{nodes: fmt.Sprintf(storing, t.size), out: t.size})
			return flow{nodes: "it: {source: store, type: " + eventType + ", with: {of: p/out}}" + discarding, out: t.size}, err
		}),
		plugin("a plugin's source", "sources: {countdown: {plugin: %q}}", "it: {source: countdown, with: {from: %d}}"+discarding),
		plugin("a plugin's sink", "sinks: {void: {plugin: %q}}", sequence+"\nout: {from: it, sink: void}"),
		flowJob("connectors", "dead letters", "records", 20_000, func(t trial) (flow, error) {
			return flow{nodes: sequenceOf(t.size, 100) + "it: {from: in, map: {n: int(key)}}" + discarding, dead: t.size}, nil
		}).slowAs(aLetterEach),
	}
}

const connectorsPackage = "github.com/qualimaster/qualimaster/test/wide/connectors"
