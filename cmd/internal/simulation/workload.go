// Package simulation runs policies against the simulated target, for qmctl simulate.
package simulation

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
	"github.com/qualimaster/qualimaster/layers/target/simulated"
)

// A1 names the workload that needs no project.
const A1 = "a1"

// Override is a value of the workload that a flag gives.
type Override struct {
	Flag string
	// Key is the way to it, as in "load.mean" or "switch/work.service_time.slow".
	Key, Value string
}

// ReadWorkload reads A1, the file at a path, or nothing if that is empty, with the overrides laid over it.
func ReadWorkload(name string, m *model.Model, overrides []Override) (*simulated.Workload, error) {
	return ReadWorkloadIn(project.WorkloadEnvironment(filepath.Dir(name)), name, m, overrides)
}

// ReadWorkloadIn is ReadWorkload with another way to the files that a workload names.
func ReadWorkloadIn(env simulated.Environment, name string, m *model.Model, overrides []Override) (*simulated.Workload, error) {
	root, err := document(name)
	if err != nil {
		return nil, err
	}
	for _, o := range overrides {
		o.apply(root)
	}
	return simulated.Read(root, m, env)
}

func document(name string) (*yamldoc.Node, error) {
	text := []byte(simulated.A1)
	switch name {
	case "":
		return &yamldoc.Node{Kind: yamldoc.Mapping}, nil
	case A1:
	default:
		file, err := os.Open(name)
		if err != nil {
			return nil, fmt.Errorf("%w; a workload is a1 or a YAML file", err)
		}
		defer file.Close()
		if text, err = io.ReadAll(io.LimitReader(file, yamldoc.MaxBytes+1)); err != nil {
			return nil, err
		}
	}
	r := yamldoc.NewReader()
	root := r.Parse(name, text)
	if r.Expect(root, yamldoc.Mapping) && root.Get("version") == nil {
		r.Fail(fault.Place{File: name}, "the workload has no version; begin it with version: %d", simulated.Version)
	}
	return root, r.Faults().Err()
}

func (o Override) apply(root *yamldoc.Node) {
	keys := strings.Split(o.Key, ".")
	if strings.Contains(keys[0], "/") {
		keys = slices.Insert(keys, 0, "nodes")
	}
	// What a flag gives for all nodes prevails over what the file gives for one.
	if nodes := root.Get("nodes"); nodes != nil && (keys[0] == "defaults" || o.Key == "load" || o.Key == "load.trace") {
		for _, n := range nodes.Children {
			remove(n, strings.TrimSuffix(strings.TrimPrefix(o.Key, "defaults."), ".trace"))
		}
	}
	if o.Key == "load.trace" && root.Get("load").Get("rate") != nil {
		remove(root, "load") // a shape
	}
	place, at := fault.Place{File: o.Flag}, root
	for i, key := range keys {
		next := at.Get(key)
		if !next.Is(yamldoc.Mapping) || i == len(keys)-1 {
			remove(at, key)
			next = &yamldoc.Node{Kind: yamldoc.Mapping, Key: key, Place: place, KeyPlace: place}
			at.Children = append(at.Children, next)
		}
		at = next
	}
	at.Kind, at.Text = yamldoc.Scalar, o.Value
}

func remove(n *yamldoc.Node, key string) {
	n.Children = slices.DeleteFunc(slices.Clone(n.Children), func(child *yamldoc.Node) bool { return child.Key == key })
}

// LoadOverrides spells a load as overrides: "500", or "step,rate=1000,to=8000,at=1m".
func LoadOverrides(flag, load string) []Override {
	overrides := []Override{{Flag: flag, Key: "load", Value: load}}
	if !strings.ContainsAny(load, ",=") && strings.IndexAny(load, "-.0123456789") == 0 {
		return overrides
	}
	for part := range strings.SplitSeq(load, ",") {
		key, value, named := strings.Cut(part, "=")
		if !named {
			key, value = "shape", part
		}
		overrides = append(overrides, Override{Flag: flag, Key: "load." + strings.TrimSpace(key), Value: strings.TrimSpace(value)})
	}
	return overrides
}
