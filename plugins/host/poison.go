package host

import (
	"fmt"
	"time"

	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// maxPoisoned is how many records in a row may be set aside before the plugin itself is blamed.
const maxPoisoned = 10

// Process goes through a batch that has ended a process one record at a time, to find the one at fault.
func (s *supervisor) Process(input int, in *sdk.Batch, out sdk.Emitter) error {
	s.relay.begin(out)
	first, err := s.process(input, in, 0)
	for first != nil && first.strikes == 0 {
		first, err = s.process(input, in, 0)
	}
	if first == nil {
		return err
	}
	one, before := sdk.NewBatch(in.Schema), first.strikes
	for row := range in.Len() {
		one.Reset()
		one.AppendRange(in, row, row+1)
		for count := before; ; {
			again, err := s.process(input, one, row)
			if err != nil {
				return err
			} else if again == nil {
				break
			}
			if count += again.strikes; count >= callLimit {
				if err := s.setAside(input, row, again, out); err != nil {
					return err
				}
				before = 0 // the end of the first process is explained
				break
			}
		}
	}
	return nil
}

// process makes one try at records that start at a row of the caller's batch.
func (s *supervisor) process(input int, in *sdk.Batch, row int) (*crash, error) {
	if err := s.shortenJournal(); err != nil {
		return nil, err
	}
	began := time.Now()
	err := s.try(func(r *remote) error { return r.Process(input, in, s.relay.attempt(r, row)) })
	if c, ended := err.(*crash); ended { //nolint:errorlint // as in insist
		return c, nil
	} else if err != nil {
		return nil, err
	}
	if s.poisoned = 0; s.format != "" {
		s.journal.addRecords(input, in, time.Since(began))
	}
	return nil, s.relay.commit()
}

// setAside makes a dead letter of a record that ends every process, unless that would falsify results.
func (s *supervisor) setAside(input, row int, cause error, out sdk.Emitter) error {
	toAll := s.replicated || isBroadcast(s.setup.Inputs[input])
	var obstacle string
	switch s.poisoned++; {
	case s.poisoned > maxPoisoned:
		obstacle = fmt.Sprintf("so did the %d before it; repair the plugin", maxPoisoned)
	case toAll && len(s.owned) < s.setup.Partitions:
		obstacle = "other tasks may have counted it; filter it out, or run the node as one task"
	case s.relay.ahead():
		obstacle = "results that may stem from it have been passed on; filter it out"
	default:
		out.Reject(row, fmt.Errorf("the plugin crashed or hung at each try of this record: %w", cause))
		return nil
	}
	s.broken = fmt.Errorf("a record makes the plugin crash or hang, and %s: %w", obstacle, cause)
	return s.broken
}
