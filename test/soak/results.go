package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/test/internal/tally"
)

// checkResults lets the pipelines come to rest, stops the host, and compares its outputs with its inputs.
func checkResults(ctx context.Context, h *host, c clock, o *orders, m *messages) error {
	if err := errors.Join(c.await(ctx, moment(c.length()+2*time.Second)), o.closeWindows(c.length())); err != nil {
		return err
	}
	var status api.Status
	unsettled := eventually(ctx, func() (err error) {
		if status, err = h.Status(ctx); err != nil {
			return err
		}
		return errors.Join(settled(status), m.allReceived(), checkTotals(h, o))
	})
	return errors.Join(unsettled, checkPolicy(ctx, h, c), h.stop(),
		checkTally(h, status, "scaled"), checkTally(h, status, "switched"), checkShed(h, status),
		checkLetters(h, "orders", o.malformed), checkLetters(h, "messages", m.malformed),
		checkLetters(h, "scaled", 0), checkLetters(h, "market", 0))
}

func settled(status api.Status) error {
	for name, pipeline := range status.Pipelines {
		if pipeline.State != "started" {
			return fmt.Errorf("%s is %s: %s", name, pipeline.State, pipeline.Reason)
		}
		for node, n := range pipeline.Nodes {
			if n.Pending > 0 && name != "market" { // whose last ticks wait for a watermark
				return fmt.Errorf("%d records wait at %s/%s", n.Pending, name, node)
			}
		}
	}
	return nil
}

// checkPolicy makes sure that the load still provoked the policy in the second half.
func checkPolicy(ctx context.Context, h *host, c clock) error {
	decided, err := h.Decisions(ctx, engine.DecisionQuery{Limit: 10000})
	all, late := map[string]int{}, map[string]bool{}
	for _, d := range decided {
		if d.Outcome != nil && d.Outcome.Result == "applied" {
			all[d.Tactic]++
			late[d.Tactic] = late[d.Tactic] || d.Time.Sub(c.began) > c.length()/2
		}
	}
	fmt.Printf("%d decisions, among them", len(decided))
	for _, tactic := range []string{"scale_out", "scale_in", "switch_algorithm", "restore_algorithm", "shed_load", "shed_less", "note"} {
		fmt.Printf(" %s %d;", tactic, all[tactic])
		if !late[tactic] {
			err = errors.Join(err, fmt.Errorf("the tactic %s was not applied in the second half", tactic))
		}
	}
	fmt.Println()
	return err
}

func (h *host) rows(name string) ([]map[string]string, error) {
	text, err := os.ReadFile(h.path(name))
	if err != nil {
		return nil, err
	}
	lines, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	return tally.Rows(lines), err
}

func checkTally(h *host, status api.Status, pipeline string) error {
	rows, err := h.rows("out/" + pipeline + ".csv")
	if err == nil {
		err = tally.Check(rows, keys)
	}
	if read := status.Pipelines[pipeline].Nodes["src"].Out; err == nil && int64(len(rows)) != read {
		err = fmt.Errorf("%d records were read, and %d written", read, len(rows))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", pipeline, err)
	}
	fmt.Printf("%s: %d records, each once and in order\n", pipeline, len(rows))
	return nil
}

// checkShed wants each record either written once, in order and rightly counted, or counted as shed.
func checkShed(h *host, status api.Status) error {
	rows, err := h.rows("out/shed.csv")
	if err != nil {
		return err
	}
	counts, next := map[string]int{}, map[string]int{}
	for _, row := range rows {
		id, _ := strconv.Atoi(row["id"])
		key := row["key"]
		if counts[key]++; id < next[key] || row["n"] != strconv.Itoa(counts[key]) {
			return fmt.Errorf("shed: record %d of its key is %v", counts[key], row)
		}
		next[key] = id + 1
	}
	source := status.Pipelines["shed"].Nodes["src"]
	if source.In != int64(len(rows))+source.Shed {
		return fmt.Errorf("shed: %d records were read, %d shed and %d written", source.In, source.Shed, len(rows))
	}
	fmt.Printf("shed: %d records written and %d shed, which is all\n", len(rows), source.Shed)
	return nil
}

func checkTotals(h *host, o *orders) error {
	rows, err := h.rows("out/totals.csv")
	if err != nil {
		return err
	}
	seen := map[window]bool{}
	for _, row := range rows {
		start, _ := time.Parse(time.RFC3339, row["window_start"])
		w := window{row["customer"], start.Unix()}
		if total, due := o.totals[w]; !due || seen[w] || row["total"] != strconv.Itoa(total) {
			return fmt.Errorf("orders: %v is repeated, or should have the total %d", row, total)
		}
		seen[w] = true
	}
	if len(seen) != len(o.totals) {
		return fmt.Errorf("orders: %d of %d windows were written", len(seen), len(o.totals))
	}
	return nil
}

func checkLetters(h *host, pipeline string, want int) error {
	taken, _ := filepath.Glob(h.path("letters/*-" + pipeline + ".jsonl"))
	got := 0
	for _, path := range append(taken, h.path(".qm/dead/"+pipeline+".jsonl")) {
		text, _ := os.ReadFile(path) // there is no file until there is a letter
		got += bytes.Count(text, []byte("\n"))
	}
	if got != want {
		return fmt.Errorf("%s: %d dead letters, for %d malformed records", pipeline, got, want)
	}
	return nil
}
