// Package tasktest plays the host's part in tests of algorithms.
package tasktest

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// Setup returns the setup of a member's task, with a new *Host.
func Setup(t testing.TB, family sdk.Family, member string, with map[string]string) sdk.Setup {
	t.Helper()
	setup, err := NewSetup(family, member, with)
	Must(t, err)
	return setup
}

// NewSetup is Setup for a caller that handles the error.
func NewSetup(family sdk.Family, member string, with map[string]string) (sdk.Setup, error) {
	params, err := family.Params.Resolve(with)
	return sdk.Setup{
		Family: family.Name, Member: member, Inputs: family.Inputs, Outputs: family.Outputs,
		Partitions: cmp.Or(family.Partitions, record.KeyGroups), Params: params, Host: &Host{},
	}, err
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits for a condition.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(20 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

// Range returns the partitions from, up to but not including to.
func Range(from, to int) []sdk.Partition {
	var partitions []sdk.Partition
	for p := from; p < to; p++ {
		partitions = append(partitions, sdk.Partition(p))
	}
	return partitions
}

// Rows returns a copy of a batch's records.
func Rows(b *sdk.Batch) [][]any {
	var rows [][]any
	for row := range b.Len() {
		rows = append(rows, b.Row(row))
	}
	return rows
}

// Collector is an Emitter that keeps what it is given, for any output.
type Collector struct {
	Rows     [][]any
	Outputs  []int // of each batch
	Rejected map[int]string
}

// Emit implements sdk.Emitter.
func (c *Collector) Emit(output int, b *sdk.Batch) error {
	c.Rows, c.Outputs = append(c.Rows, Rows(b)...), append(c.Outputs, output)
	return nil
}

// Reject implements sdk.Emitter.
func (c *Collector) Reject(row int, cause error) {
	if c.Rejected == nil {
		c.Rejected = map[int]string{}
	}
	c.Rejected[row] = cause.Error()
}

// Counter is an Emitter that only counts.
type Counter struct{ Rows, Rejected int }

// Emit implements sdk.Emitter.
func (c *Counter) Emit(_ int, b *sdk.Batch) error {
	c.Rows += b.Len()
	return nil
}

// Reject implements sdk.Emitter.
func (c *Counter) Reject(int, error) { c.Rejected++ }

// Told is what a task has told its host.
type Told struct {
	Qualities map[string]float64
	Requests  []sdk.Request
	Progress  int
	Restarts  []error
	InTransit time.Duration
}

// Host is an sdk.Host that keeps what it is told.
type Host struct {
	mutex sync.Mutex
	told  Told
}

// ToldBy returns what the task of a Setup has told so far.
func ToldBy(setup sdk.Setup) Told {
	h := setup.Host.(*Host)
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return Told{maps.Clone(h.told.Qualities), slices.Clone(h.told.Requests), h.told.Progress, slices.Clone(h.told.Restarts), h.told.InTransit}
}

// InTransit implements sdk.Distant.
func (h *Host) InTransit(took time.Duration) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.told.InTransit += took
}

// Report implements sdk.Host.
func (h *Host) Report(quality string, value float64) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.told.Qualities == nil {
		h.told.Qualities = map[string]float64{}
	}
	h.told.Qualities[quality] = value
}

// Request implements sdk.Host.
func (h *Host) Request(request sdk.Request) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.told.Requests = append(h.told.Requests, request)
}

// Restarting implements sdk.Supervised.
func (h *Host) Restarting(cause error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.told.Restarts = append(h.told.Restarts, cause)
}

// Progress implements sdk.Host.
func (h *Host) Progress() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.told.Progress++
}
