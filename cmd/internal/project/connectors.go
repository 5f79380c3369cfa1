package project

import (
	"os"
	"syscall"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/plugins/host"
)

// CheckConnectors finds the missing files, columns and accounts of all pipelines, and touches nothing.
func (p Project) CheckConnectors(m *model.Model) fault.List {
	var names []string
	for _, pipeline := range m.Pipelines {
		names = append(names, pipeline.Name)
	}
	return p.CheckConnectorsOf(m, names)
}

// CheckConnectorsOf is CheckConnectors for some of the pipelines.
func (p Project) CheckConnectorsOf(m *model.Model, pipelines []string) fault.List {
	var faults fault.List
	worker := p.NewWorker(m, &host.Launcher{}, nil)
	for _, pipeline := range pipelines {
		if m.Pipeline(pipeline).Job != nil {
			faults = append(faults, p.NewJobs(m.Pipeline).Check(pipeline)...)
		} else {
			faults = append(faults, worker.Check(pipeline)...)
		}
	}
	return append(faults, checkLinkedFiles(m)...)
}

// checkLinkedFiles finds a sink that would overwrite another node's file under a second name.
// The model compares only the paths.
func checkLinkedFiles(m *model.Model) (faults fault.List) {
	type identity struct{ device, inode any }
	users := map[identity]string{}
	for _, kind := range []observe.Kind{observe.Source, observe.Sink} {
		for _, p := range m.Pipelines {
			for _, n := range p.Nodes {
				if n.Kind != kind {
					continue
				}
				path, subject := n.With["path"].Text, observe.Subject(p.Name, n.Name)
				info, err := os.Stat(path)
				if err != nil || path == spec.StandardStream || !info.Mode().IsRegular() {
					continue
				}
				stat := info.Sys().(*syscall.Stat_t)
				file := identity{stat.Dev, stat.Ino}
				if other, used := users[file]; used && kind == observe.Sink {
					faults = append(faults, fault.At(n.Place, "%s: %s is the same file as that of %s; write another", subject, path, other))
				}
				users[file] = subject
			}
		}
	}
	return faults
}
