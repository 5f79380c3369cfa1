package model

import (
	"fmt"
	"slices"

	"github.com/qualimaster/qualimaster/engine/expr"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
)

// Store names the sink that keeps records, and the source that reads them again.
const Store = "store"

// Stores reports whether the node is a store sink.
func (n *Node) Stores() bool { return n.Kind == observe.Sink && n.Connector == Store }

// StoreOf returns the store sink that keeps just what a node gives, or nil.
func (p *Pipeline) StoreOf(n *Node) *Node {
	at := slices.IndexFunc(p.Nodes, func(sink *Node) bool {
		return sink.Stores() && len(sink.Flows) == 1 && sink.Flows[0].From == n
	})
	if at < 0 {
		return nil
	}
	return p.Nodes[at]
}

// Query checks an expression that selects records. Empty text selects all, and gives nil.
func Query(text string, schema record.Schema) (*expr.Program, error) {
	if text == "" {
		return nil, nil
	}
	program, err := expr.Compile(text, expr.Input{Name: "the record", Schema: schema})
	switch {
	case err != nil:
		return nil, fmt.Errorf("query: %w", err)
	case program.Type != record.Bool:
		return nil, fmt.Errorf("query: this is %s; compare it, as in volume > 100", program.Type)
	}
	return program, nil
}
