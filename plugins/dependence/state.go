package dependence

import (
	"errors"
	"fmt"
	"slices"

	"github.com/qualimaster/qualimaster/plugins/internal/pairwise"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// shared is all the state there is: partitions divide only the work.
type shared struct {
	Settings settings
	pairwise.Clock
	Symbols []*symbol
}

func (e *exact) Assign(owned []sdk.Partition) error {
	e.owned = [partitions]bool{}
	for _, partition := range owned {
		if partition < 0 || partition >= partitions {
			return fmt.Errorf("dependence has no partition %d, only 0 to %d", partition, partitions-1)
		}
		e.owned[partition] = true
	}
	return nil
}

func (e *exact) Save(wanted []sdk.Partition) ([]sdk.State, error) {
	if !slices.Contains(wanted, sdk.Shared) {
		return nil, nil
	}
	state, err := sdk.NewState(sdk.Shared, e.shared)
	return []sdk.State{state}, err
}

func (e *exact) Restore(states []sdk.State) error {
	if len(states) == 0 || states[0].Partition != sdk.Shared {
		return nil
	}
	var saved shared
	if err := states[0].Decode(&saved); err != nil {
		return err
	}
	if saved.Settings != e.Settings {
		return fmt.Errorf("the state was saved with %v, not %v; change them back or start afresh", saved.Settings, e.Settings)
	}
	if !saved.fits() {
		return states[0].Damaged(errors.New("its parts do not fit together"))
	}
	e.shared = saved
	for number, s := range e.Symbols {
		s.number, e.named[s.Name] = number, s
	}
	return nil
}

func (s *shared) fits() bool {
	with, due := s.Settings, s.Settings.Due(s.Instant)
	unsound := func(symbol *symbol) bool {
		if symbol == nil {
			return true
		}
		for i, c := range symbol.Closes {
			if pairwise.CheckPrice(c.Price, with.Returns) != nil || c.At%with.Step != 0 || c.At > due || i > 0 && c.At <= symbol.Closes[i-1].At {
				return true
			}
		}
		return false
	}
	return s.Fits(with.Windows, len(s.Symbols) > 0) && len(s.Symbols) <= with.symbolLimit() && !slices.ContainsFunc(s.Symbols, unsound)
}
