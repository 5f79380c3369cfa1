package monitoring

import (
	"sync"
	"time"

	"github.com/prometheus/procfs"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// Gauge measures the machine of a worker. The zero value is ready.
type Gauge struct {
	mu     sync.Mutex
	read   time.Time
	last   machine
	values observe.Values
}

// Read returns the share of the processors that has lately been busy, and that of the memory in use.
func (g *Gauge) Read() observe.Values {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.read) < observe.ShortestSpan {
		return g.values
	}
	now := readMachine()
	if g.read.IsZero() {
		g.last = now
	}
	g.read, g.last, g.values = time.Now(), now, now.since(g.last)
	return g.values
}

// machine is a reading of the machine that this process runs on. It is zero where the system does not say.
type machine struct {
	// The seconds that all processors have spent since boot.
	busy, idle float64
	// The memory, in kB.
	total, available float64
}

func readMachine() (m machine) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return m
	}
	if stat, err := proc.Stat(); err == nil {
		cpu := stat.CPUTotal
		m.busy, m.idle = cpu.User+cpu.Nice+cpu.System+cpu.IRQ+cpu.SoftIRQ+cpu.Steal, cpu.Idle+cpu.Iowait
	}
	if memory, err := proc.Meminfo(); err == nil && memory.MemTotal != nil && memory.MemAvailable != nil {
		m.total, m.available = float64(*memory.MemTotal), float64(*memory.MemAvailable)
	}
	return m
}

// since returns the machine's memory now and its cpu since an earlier reading, as far as they are known.
func (m machine) since(then machine) observe.Values {
	values := observe.Values{}
	if busy, idle := m.busy-then.busy, m.idle-then.idle; busy+idle > 0 {
		values[observe.CPU] = min(1, busy/(busy+idle))
	}
	if m.total > 0 {
		values[observe.Memory] = 1 - m.available/m.total
	}
	return values
}
