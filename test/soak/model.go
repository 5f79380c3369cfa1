package main

import (
	"fmt"
	"strings"
	"time"
)

const (
	keys = 50
	// A task of tally's slow member handles 20 records a second, and uses no processor for them.
	// The store is fed only in bursts: JetStream holds a block of up to 4 MiB in memory while it is written to.
	modelText = `
pipelines:
  scaled:
    objectives: {latency_p99: 5s}
    nodes:
      src:  {source: sequence, with: {keys: KEYS, schedule: "TO_SCALE"}}
      work: {from: src, family: tally, key: key, parallelism: {min: 1, max: 6}, with: {delay: 50ms}}
      out:  {from: work, sink: file, with: {path: out/scaled.csv}}
  switched:
    nodes:
      src:  {source: sequence, with: {keys: KEYS, schedule: "TO_SWITCH"}}
      work: {from: src, family: tally, key: key, parallelism: 1, with: {delay: 50ms}}
      out:  {from: work, sink: file, with: {path: out/switched.csv}}
  shed:
    allow_shedding: true
    nodes:
      src:  {source: sequence, with: {keys: KEYS, schedule: "TO_SHED"}}
      work: {from: src, family: tally, key: key, parallelism: 1, with: {delay: 50ms}}
      out:  {from: work, sink: file, with: {path: out/shed.csv}}
  orders:
    nodes:
      src:
        source: file
        type: {customer: string, time: timestamp, amount: int}
        volume: {key: customer, step: 5s}
        with: {path: in/orders.csv, follow: true, time_format: unix_ms}
      totals: {from: src, key: customer, window: 10s, advance: 5s, parallelism: {min: 1, max: 4}, aggregate: {total: sum(amount)}}
      out:    {from: totals, sink: file, with: {path: out/totals.csv}}
      large:  {from: src, filter: amount >= 1000}
      kept:   {from: large, sink: store, with: {max_size: 1MiB}}
  messages:
    nodes:
      src: {source: http, type: {id: int, text: string}, with: {listen: "127.0.0.1:0", account: senders}}
      out: {from: src, sink: http, with: {url: "RECEIVER"}}
  market:
    nodes:
      ticks: {source: market, with: {symbols: 8, schedule: "TO_SWITCH"}}
      pairs: {from: ticks, family: correlation, parallelism: {min: 1, max: 2}, with: {window: 10s, advance: 2s}}
      some:  {from: pairs, filter: correlation > THRESHOLD}
      out:   {from: some, sink: discard}
`
	guestText = `
  guest:
    nodes:
      posts: {source: posts, with: {rate: 10}}
      hot:   {from: posts, family: trends, with: {window: 2s}}
      out:   {from: hot, sink: discard}
`
	// The operator saves it with another number each time.
	scriptText = `local qm = require "qm"

qm.tactic "note" {
  plan = function(plan, node) plan:set(node, "samples", %d) end,
}

qm.strategy "keep_samples" {
  on = "tick", each = "node",
  when = function(node) return node.family == "correlation" end,
  tactics = { "note" },
}
`
	scriptTestText = `model: ../qm.yaml
tests:
  - name: it sets the samples
    steps:
      - expect: [set market/pairs samples=%d]
`
)

// model is what varies in qm.yaml.
type model struct {
	cycles    int
	receiver  string
	threshold float64
	guest     bool
}

func (m model) String() string {
	text := strings.NewReplacer(
		"KEYS", fmt.Sprint(keys), "RECEIVER", m.receiver, "THRESHOLD", fmt.Sprint(m.threshold),
		"TO_SCALE", m.schedule(4, 40), "TO_SWITCH", m.schedule(4, 80), "TO_SHED", m.schedule(4, 60),
	).Replace(modelText)
	if m.guest {
		text += guestText
	}
	return text
}

// schedule ends in a pause, in which the pipelines come to rest.
func (m model) schedule(calm, burst int) string {
	steps := []string{fmt.Sprint("0s=", calm)}
	for i := range m.cycles {
		began := time.Duration(i) * cycle
		steps = append(steps, fmt.Sprint(began+burstFrom, "=", burst), fmt.Sprint(began+burstUntil, "=", calm))
	}
	return strings.Join(append(steps, fmt.Sprint(time.Duration(m.cycles)*cycle, "=0")), ", ")
}
