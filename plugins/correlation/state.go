package correlation

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/qualimaster/qualimaster/plugins/internal/pairwise"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// shared is the stored form of what every task holds. It also gives the shape of each row, so
// that a block is stored as its bare numbers, in the order of matrix.block.
type shared struct {
	Settings settings
	Clock    pairwise.Clock
	Symbols  []savedSymbol
	Ticking  []int
	Panes    []term // their returns
	Squares  slidingSum
	Grid     gridState
}

// savedSymbol has a row with a term for each of Panes[First:First+Terms].
type savedSymbol struct {
	Quote                quote
	First, Terms, Summed int
}

func (t *task) Assign(owned []sdk.Partition) error {
	var blocks [partitions]bool
	for _, partition := range owned {
		if partition < 0 || partition >= partitions {
			return fmt.Errorf("correlation has no partition %d, only 0 to %d", partition, partitions-1)
		}
		blocks[partition] = true
	}
	t.matrix.assign(blocks)
	return nil
}

func (t *task) Save(wanted []sdk.Partition) ([]sdk.State, error) {
	t.matrix.catchUp()
	states := make([]sdk.State, len(wanted))
	for i, partition := range wanted {
		var err error
		if partition == sdk.Shared {
			states[i], err = sdk.NewState(partition, t.shared())
		} else {
			states[i], err = t.saveBlock(partition)
		}
		if err != nil {
			return nil, err
		}
		t.host.Progress()
	}
	return states, nil
}

func (t *task) Restore(states []sdk.State) error {
	for _, state := range states {
		var err error
		switch {
		case state.Partition != sdk.Shared:
			err = t.restoreBlock(state)
		case len(t.named) == 0: // any other task holds the same already
			err = t.restoreShared(state)
		}
		if err != nil {
			return err
		}
		t.host.Progress()
	}
	return nil
}

func (t *task) shared() shared {
	m := &t.matrix
	saved := shared{Settings: t.settings, Clock: t.clock, Squares: m.squares, Grid: t.grid.gridState}
	for _, s := range m.symbols {
		row := savedSymbol{Quote: s.quote, Terms: len(s.products.Terms), Summed: s.products.Summed}
		if row.Terms > 0 {
			row.First = len(m.panes) - len(m.panesSince(s)) - (row.Terms - 1)
		}
		saved.Symbols = append(saved.Symbols, row)
	}
	for _, s := range t.ticking {
		saved.Ticking = append(saved.Ticking, s.number)
	}
	for _, p := range m.panes {
		saved.Panes = append(saved.Panes, term{PaneEnd: p.end, Vector: p.returns})
	}
	return saved
}

func (t *task) restoreShared(state sdk.State) error {
	var saved shared
	if err := state.Decode(&saved); err != nil {
		return err
	}
	if saved.Settings != t.settings {
		return fmt.Errorf("the state was saved with %v, not %v; change them back or start afresh", saved.Settings, t.settings)
	}
	if !saved.timesFit() || !saved.shapesFit() || !saved.Grid.fits(len(saved.Symbols)) {
		return state.Damaged(errors.New("its parts do not fit together"))
	}
	m := &t.matrix
	t.clock, m.squares, t.grid.gridState = saved.Clock, saved.Squares, saved.Grid
	for _, row := range saved.Symbols {
		s := m.addSymbol(row.Quote)
		t.named[s.Name] = s
		s.products.Summed = row.Summed
		for _, p := range saved.Panes[row.First:][:row.Terms] {
			s.products.Terms = append(s.products.Terms, term{PaneEnd: p.PaneEnd})
		}
	}
	for _, number := range saved.Ticking {
		m.symbols[number].Ticks = max(1, m.symbols[number].Ticks)
		t.ticking = append(t.ticking, m.symbols[number])
	}
	for _, p := range saved.Panes {
		m.panes = append(m.panes, &pane{end: p.PaneEnd, returns: p.Vector})
		m.spread(m.panes[len(m.panes)-1])
	}
	return nil
}

func (s *shared) timesFit() bool {
	if !s.Clock.Fits(s.Settings.Windows, len(s.Symbols) > 0) || len(s.Symbols) == 0 && len(s.Panes) > 0 {
		return false
	}
	for i, p := range s.Panes {
		if p.PaneEnd > s.Settings.paneEnd(s.Clock.Instant) || i > 0 && p.PaneEnd <= s.Panes[i-1].PaneEnd {
			return false
		}
	}
	return true
}

func (s *shared) shapesFit() bool {
	within := func(n, most int) bool { return 0 <= n && n <= most }
	symbols := len(s.Symbols)
	tooWide := func(t term) bool { return len(t.Vector) > symbols }
	misshapen := func(row savedSymbol) bool {
		return !within(row.First, len(s.Panes)) || !within(row.Terms, len(s.Panes)-row.First) ||
			!within(row.Summed, max(0, row.Terms-1))
	}
	return symbols <= s.Settings.symbolLimit() &&
		!slices.ContainsFunc(s.Symbols, misshapen) &&
		!slices.ContainsFunc(s.Ticking, func(number int) bool { return !within(number, symbols-1) }) &&
		!slices.ContainsFunc(s.Panes, tooWide) && !slices.ContainsFunc(s.Squares.Terms, tooWide) &&
		len(s.Squares.Middle) <= symbols && within(s.Squares.Summed, max(0, len(s.Squares.Terms)-1))
}

func (t *task) saveBlock(partition sdk.Partition) (sdk.State, error) {
	size, err := t.matrix.blockSize(partition)
	if err != nil {
		return sdk.State{}, err
	}
	data := make([]byte, 0, size)
	for vector, columns := range t.matrix.block(partition) {
		for _, column := range columns {
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(vector[column]))
		}
	}
	return sdk.State{Partition: partition, Data: data}, nil
}

func (t *task) restoreBlock(state sdk.State) error {
	size, err := t.matrix.blockSize(state.Partition)
	if err != nil {
		return err
	}
	data := state.Data
	if len(data) != size {
		return state.Damaged(fmt.Errorf("it has %d bytes where the shared state calls for %d", len(data), size))
	}
	for vector, columns := range t.matrix.block(state.Partition) {
		for _, column := range columns {
			vector[column], data = math.Float64frombits(binary.LittleEndian.Uint64(data)), data[8:]
		}
	}
	return nil
}

func (m *matrix) blockSize(partition sdk.Partition) (bytes int, err error) {
	if partition < 0 || partition >= partitions || !m.owned[partition] {
		return 0, fmt.Errorf("partition %d is not assigned to this task", partition)
	}
	for _, columns := range m.block(partition) {
		bytes += 8 * len(columns)
	}
	return bytes, nil
}

// block yields every vector that crosses an owned block, with the columns that lie in it.
func (m *matrix) block(partition sdk.Partition) iter.Seq2[[]float64, []int32] {
	return func(yield func([]float64, []int32) bool) {
		var columns [groups][]int32
		for g := range m.lanes {
			for _, s := range m.lanes[g].partners {
				if blockOf[g][s.group()] == int(partition) {
					columns[g] = append(columns[g], s.column[g])
				}
			}
		}
		for _, s := range m.symbols {
			g := s.group()
			if len(columns[g]) == 0 {
				continue
			}
			for vector := range s.vectors {
				*vector = widen(*vector, len(m.lanes[g].partners))
				if !yield(*vector, columns[g]) {
					return
				}
			}
		}
	}
}
