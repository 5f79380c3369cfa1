package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/test/internal/measure"
)

const (
	sampleEvery = 5 * time.Second

	kiB = 1 << 10
	miB = 1 << 20

	// What the history and the decisions take, as heap profiles show it. A value has 4 bytes, and the allocator rounds up.
	rowBytes, valueBytes         = 56, 4.4
	decisionsKept, decisionBytes = 5000, kiB
)

// The names of what is measured. Each entry of .qm is measured too, under its path.
const (
	hostMemory   = "resident, host"
	pluginMemory = "resident, plugins"
	luaMemory    = "resident, Lua"
	heap         = "live heap"
	goroutines   = "goroutines"
	threads      = "threads"
	descriptors  = "descriptors"
	children     = "children"
	temporary    = "temporary folder"
	files        = "files"
	history      = "history, in the heap"
	decisions    = "decisions, in the heap"
	revisions    = "revisions kept"
)

type sample map[string]float64

// meter samples what a host uses.
type meter struct {
	*host
	// rests has, for each cycle, the least of each measure while the host was left alone.
	rests []sample
	// filled is how much the host's bounded memories held when they were last asked for.
	filled sample
	series map[string]bool
	spent  time.Duration
}

func (m *meter) sample(ctx context.Context, now moment) error {
	phase := now.phase()
	if phase == burstFrom { // long before the rest, as the host holds on to the buffers of these answers for a while
		if err := m.measureMemories(ctx); err != nil {
			return err
		}
	}
	s := sample{}
	if err := errors.Join(m.countSeries(ctx), m.measureProcesses(s), m.measureRuntime(ctx, s), m.measureDisk(s)); err != nil {
		return err
	}
	if phase%time.Minute == time.Minute-sampleEvery {
		m.print(now, s)
	}
	if phase == restFrom {
		m.rests = append(m.rests, s)
	} else if phase > restFrom {
		for name, least := range m.rests[now.cycle()] {
			m.rests[now.cycle()][name] = min(least, s[name])
		}
	}
	return nil
}

func (m *meter) print(now moment, s sample) {
	disk := s[temporary]
	for name, size := range s {
		if strings.HasPrefix(name, ".qm/") {
			disk += size
		}
	}
	elapsed := time.Duration(now) + sampleEvery
	fmt.Printf("%3.0f min: host %.0f, plugins %.0f and Lua %.0f MiB, heap %.1f MiB (history %.1f, decisions %.1f), %.0f goroutines, %.0f threads, %.0f descriptors, %.0f children, disk %.1f MiB, %.0f%% of a core\n",
		elapsed.Minutes(), s[hostMemory]/miB, s[pluginMemory]/miB, s[luaMemory]/miB, s[heap]/miB, s[history]/miB, s[decisions]/miB,
		s[goroutines], s[threads], s[descriptors], s[children], disk/miB, 100*m.spent.Seconds()/elapsed.Seconds())
}

// measureProcesses adds up the threads and descriptors of the host and its children, zombies among them.
func (m *meter) measureProcesses(s sample) error {
	m.spent = 0
	add := func(pid int) error {
		p, err := procfs.NewProc(pid)
		if err != nil {
			return err
		}
		memory := pluginMemory
		if words, _ := p.CmdLine(); slices.Contains(words, "lua-sandbox") {
			memory = luaMemory
		} else if pid == m.cmd.Process.Pid {
			memory = hostMemory
		}
		stat, err := p.Stat()
		open, _ := p.FileDescriptorsLen()
		pages, _ := p.ProcSMapsRollup()
		s[memory] += float64(pages.Pss) // in which a page that they share counts once
		s[threads] += float64(stat.NumThreads)
		s[descriptors] += float64(open)
		m.spent += time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * 10 * time.Millisecond
		return err
	}
	for _, child := range measure.Children(m.cmd.Process.Pid) {
		if add(child) == nil {
			s[children]++
		}
	}
	return add(m.cmd.Process.Pid)
}

func (m *meter) measureRuntime(ctx context.Context, s sample) error {
	text, err := m.get(ctx, "/metrics")
	if err != nil {
		return err
	}
	metric := func(name string) float64 {
		var value float64
		_, after, _ := strings.Cut(string(text), "\n"+name+" ")
		if _, missing := fmt.Sscan(after, &value); missing != nil {
			err = fmt.Errorf("/metrics has no %s", name)
		}
		return value
	}
	s[goroutines] = metric("go_goroutines")
	// The collector sets its next goal at this multiple of what it found alive.
	headroom := 1 + metric("go_gc_gogc_percent")/100
	s[heap] = metric("go_memstats_next_gc_bytes") / headroom
	s[history], s[decisions] = m.filled[history], m.filled[decisions]
	s[heap] -= s[history] + s[decisions]
	s[hostMemory] -= (s[history] + s[decisions]) * headroom
	return err
}

// countSeries notes the observables that the host has now. Some come and go, and the history has room for all.
func (m *meter) countSeries(ctx context.Context) error {
	status, err := m.Status(ctx)
	note := func(subject string, values observe.Values) {
		for name := range values {
			m.series[subject+":"+name] = true
		}
	}
	note("", status.Observables)
	for name, pipeline := range status.Pipelines {
		note(name, pipeline.Observables)
		for node, n := range pipeline.Nodes {
			note(observe.Subject(name, node), n.Observables)
		}
	}
	return err
}

// measureMemories works out what the history and the decisions take, from how many the host has.
// Whatever they take beyond that counts as growth of the rest.
func (m *meter) measureMemories(ctx context.Context) error {
	rows, noRows := m.get(ctx, "/api/v1/history?series=scaled/work:load")
	latest, noDecisions := m.Decisions(ctx, engine.DecisionQuery{Limit: 1})
	var past observe.Past
	if err := errors.Join(noRows, noDecisions, json.Unmarshal(rows, &past)); err != nil {
		return err
	}
	m.filled = sample{history: float64(len(past.Times)) * (rowBytes + valueBytes*float64(len(m.series)))}
	for _, d := range latest {
		m.filled[decisions] = float64(min(d.ID, decisionsKept) * decisionBytes)
	}
	return nil
}

func (m *meter) measureDisk(s sample) error {
	entries, err := os.ReadDir(m.path(".qm"))
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, ".") {
			continue // about to replace another
		}
		name, _, _ = strings.Cut(name, ".") // a log goes with its older part
		size, count := usage(m.path(".qm/" + entry.Name()))
		s[".qm/"+name] += size
		if name == "revisions" {
			s[revisions] = count
		} else if _, fills := bounds[".qm/"+name]; !fills {
			s[files] += count
		}
	}
	size, count := usage(m.path("tmp"))
	s[temporary] = size
	s[files] += count
	return err
}

// usage returns the bytes and the number of the files and folders at a path. It passes over those that vanish.
func usage(path string) (size, count float64) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			count++
			if !info.IsDir() {
				size += float64(info.Size())
			}
		}
		return nil
	})
	return size, count
}
