package bindings

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/qualimaster/qualimaster/bindings/dialect"
	"github.com/qualimaster/qualimaster/bindings/module"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/fault"
)

const (
	maxScripts = 1000
	maxTotal   = 4 << 20 // bytes
)

// Compile loads scripts in a fresh Lua state. The error is a fault.List with the faults of all files.
func (s *Sandbox) Compile(scripts []engine.Script) (*Policy, error) {
	return s.compile(scripts, false)
}

// CompileCovered is Compile for a policy that records the lines that run.
func (s *Sandbox) CompileCovered(scripts []engine.Script) (*Policy, error) {
	return s.compile(scripts, true)
}

func (s *Sandbox) compile(scripts []engine.Script, covered bool) (*Policy, error) {
	p, loaded, faults := s.open(module.Request{Scripts: scripts, Covered: covered})
	if len(faults) > 0 {
		return nil, faults
	}
	if err := json.Unmarshal(loaded.Manifest, &p.manifest); err != nil {
		return nil, fault.List{{Message: err.Error()}}
	}
	p.manifest.Revision, p.sites = engine.Revision(scripts), loaded.Sites
	if covered {
		p.coverage = map[string]map[int]bool{}
		for file, lines := range loaded.Lines {
			p.coverage[file] = make(map[int]bool, len(lines))
			for _, line := range lines {
				p.coverage[file][line] = false
			}
		}
		p.noteRan(loaded.Ran)
	}
	return p, nil
}

// open loads scripts into a process, and returns its reply with the policy that it now holds.
func (s *Sandbox) open(source module.Request) (*Policy, reply, fault.List) {
	source, faults := prepare(source)
	if len(faults) > 0 {
		return nil, reply{}, faults
	}
	p := &Policy{sandbox: s, source: source}
	proc, loaded, faults := p.acquire()
	if len(faults) == 0 {
		s.release(proc)
	}
	return p, loaded, faults
}

// prepare refuses what is too large to be sent.
func prepare(source module.Request) (module.Request, fault.List) {
	source.Scripts = slices.Clone(source.Scripts)
	total := 0
	for i := range source.Scripts {
		script := &source.Scripts[i]
		script.File = cmp.Or(script.File, script.Name)
		// One byte over the limit is enough to have it refused, with the other files' faults.
		script.Text = script.Text[:min(len(script.Text), dialect.MaxSource+1)]
		if total += len(script.Text); total > maxTotal || i == maxScripts {
			place := fault.Place{File: script.File, Line: 1}
			return source, fault.List{fault.At(place, "the policy is over the limit of %d files or %d MiB", maxScripts, maxTotal>>20)}
		}
	}
	return source, nil
}

// acquire returns a process that holds the policy, with its reply if it had to load it.
// It passes over processes that have died while they were idle.
func (p *Policy) acquire() (*process, reply, fault.List) {
	for attempt := 0; ; attempt++ {
		proc, err := p.sandbox.acquire(p)
		if err != nil {
			return nil, reply{}, fault.List{{Message: err.Error()}}
		}
		if proc.policy == p {
			return proc, reply{}, nil
		}
		loaded, faults := p.load(proc)
		if len(faults) == 0 {
			return proc, loaded, nil
		}
		neverBegan := proc.stopped() && loaded.Working == ""
		p.sandbox.release(proc)
		if !neverBegan || attempt == maxIdle {
			return nil, reply{}, faults
		}
	}
}

func (p *Policy) load(proc *process) (reply, fault.List) {
	proc.policy, proc.shown = nil, shown{}
	loaded, err := proc.ask(&request{Load: &p.source})
	if err != nil {
		return loaded, fault.List{fault.At(fault.Place{File: loaded.Working, Line: 1}, "while loading: %v", err)}
	}
	if len(loaded.Faults) == 0 {
		proc.policy = p
	}
	return loaded, loaded.Faults
}
