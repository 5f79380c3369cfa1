package monitoring

import (
	"sync"
	"time"

	"github.com/prometheus/procfs"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// Gauge measures the machine of a worker. The zero value is ready.
type Gauge struct {
	mu         sync.Mutex
	read       time.Time
	processors processorTimes
	values     observe.Values
}

// Read returns the share of the processors that has lately been busy, and the bytes of memory in use.
func (g *Gauge) Read() observe.Values {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.read) < observe.ShortestSpan {
		return g.values
	}
	now := readProcessors()
	g.values = observe.Values{}
	if busy, known := now.busySince(g.processors); known && !g.read.IsZero() {
		g.values[observe.CPU] = busy
	}
	if proc, err := procfs.NewDefaultFS(); err == nil {
		if memory, _ := proc.Meminfo(); memory.MemTotalBytes != nil && memory.MemAvailableBytes != nil {
			g.values[observe.Memory] = float64(*memory.MemTotalBytes - *memory.MemAvailableBytes)
		}
	}
	g.read, g.processors = time.Now(), now
	return g.values
}

// processorTimes is the seconds that all processors have spent since boot; zero where the system does not say.
type processorTimes struct{ busy, idle float64 }

func readProcessors() processorTimes {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return processorTimes{}
	}
	stat, err := proc.Stat()
	if err != nil {
		return processorTimes{}
	}
	cpu := stat.CPUTotal
	return processorTimes{
		busy: cpu.User + cpu.Nice + cpu.System + cpu.IRQ + cpu.SoftIRQ + cpu.Steal,
		idle: cpu.Idle + cpu.Iowait,
	}
}

func (now processorTimes) busySince(then processorTimes) (fraction float64, known bool) {
	busy, idle := now.busy-then.busy, now.idle-then.idle
	if busy+idle <= 0 {
		return 0, false
	}
	return min(1, busy/(busy+idle)), true
}
