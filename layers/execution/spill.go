package execution

import (
	"cmp"
	"container/heap"
	"fmt"
	"maps"
	"slices"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/execution/checkpoint"
)

const (
	// defaultSortBytes is how much a sorter holds in memory before it writes that to a file.
	defaultSortBytes = 4 << 20
	// spillBlockBytes is how much of each such file is in memory.
	spillBlockBytes = 16 << 10
	// outlived is the number of checkpoints after which none that is kept has a file that was
	// finished with: one may have been under way, and two are kept.
	outlived = 3
)

// spilled is the part of a run that is on the disk.
type spilled struct {
	// at has the run's present block, and the rows from the start of that.
	at   checkpoint.Spill
	next int64
	// saved says that a checkpoint may have it.
	saved bool
}

// spillFiles looks after a sorter's files.
type spillFiles struct {
	checkpoint.Spills
	checkpoints *checkpointer
	// retired has those that only checkpoints need, with the number that had been stored by then.
	retired map[string]int64
}

func (f *spillFiles) retire(name string) { f.retired[name] = f.checkpoints.stored.Load() }

func (f *spillFiles) finish(file *spilled) {
	if file.saved {
		f.retire(file.at.Name)
	} else {
		f.Remove(file.at.Name)
	}
}

func (f *spillFiles) sweep() {
	maps.DeleteFunc(f.retired, func(name string, since int64) bool {
		gone := f.checkpoints.stored.Load() >= since+outlived
		if gone {
			f.Remove(name)
		}
		return gone
	})
}

// spillIfFull merges the runs that are in memory into one on the disk. They came after all
// that are there, so ties keep their order.
func (s *sorter) spillIfFull() error {
	if w := s.node.run.worker; s.bytes < cmp.Or(w.sortBytes, defaultSortBytes) || w.Checkpoints.Dir == "" {
		return nil
	}
	var inMemory, onDisk runHeap
	for _, run := range s.runs {
		if run.file == nil {
			inMemory = append(inMemory, run)
		} else {
			onDisk = append(onDisk, run)
		}
	}
	heap.Init(&inMemory)
	heap.Init(&onDisk)
	s.runs = onDisk
	spill, err := s.files.Write(func(yield func(checkpoint.Parcel) bool) {
		for more := true; more && len(inMemory) > 0; {
			like := inMemory[0].batch
			p := s.merge(&inMemory, 1+spillBlockBytes*like.Len()/like.Size(), record.EndOfTime)
			more = yield(p.saved(0))
			s.inbox.pool.put(p.input, p.batch)
		}
	})
	if err != nil {
		return fmt.Errorf("writing sorted records to the disk: %w", err)
	}
	return s.adopt(&spilled{at: spill})
}

// adopt adds a file to the runs.
func (s *sorter) adopt(file *spilled) error {
	run, row := &sortedRun{file: file, arrival: s.arrivals}, file.at.Row
	s.arrivals++
	if err := s.loadBlock(run); err != nil {
		return err
	}
	run.next, file.at.Row, file.at.Rows = row, 0, file.at.Rows+row
	heap.Push(&s.runs, run)
	return nil
}

func (s *sorter) loadBlock(run *sortedRun) (err error) {
	file := run.file
	var block checkpoint.Parcel
	if file.next, block, err = s.files.Read(file.at); err == nil {
		if run.batch != nil {
			s.inbox.pool.put(run.input, run.batch)
		}
		run.input, run.next, run.batch = block.Input, 0, s.inbox.pool.get(block.Input)
		err = block.Unpack(run.batch)
	}
	if err != nil {
		return fmt.Errorf("reading sorted records from the disk: %w", err)
	}
	run.times = run.batch.Columns[s.timeColumn[run.input]].Ints
	return nil
}

// refill gives a run its next batch, or else frees what it holds.
func (s *sorter) refill(run *sortedRun) (more bool) {
	file := run.file
	if file == nil {
		s.bytes -= run.batch.Size() + parcelBytes
		s.inbox.pool.put(run.input, run.batch)
		return false
	}
	if file.at.Offset, file.at.Rows = file.next, file.at.Rows-len(run.times); file.at.Rows > 0 {
		err := s.loadBlock(run)
		if err == nil {
			return true
		}
		s.node.run.fail(s.node, err)
	}
	s.files.finish(file)
	return false
}

// restore goes on with the files of a checkpoint. Any others may be those of the one before.
func (s *sorter) restore(saved []checkpoint.Spill) error {
	for _, name := range s.files.Names() {
		if !slices.ContainsFunc(saved, func(spill checkpoint.Spill) bool { return spill.Name == name }) {
			s.files.retire(name)
		}
	}
	for _, spill := range saved {
		if err := s.adopt(&spilled{at: spill, saved: true}); err != nil {
			return refusal(err, s.node.run.worker.wayToStartAfresh())
		}
		s.node.meter.arrived(spill.Rows, 0)
		s.held.Add(int64(spill.Rows))
	}
	return nil
}

// close removes the files that no checkpoint has.
func (s *sorter) close() {
	for _, run := range s.runs {
		if run.file != nil {
			s.files.finish(run.file)
		}
	}
}
