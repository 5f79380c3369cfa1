package dependence

import (
	"fmt"
	"time"

	"github.com/qualimaster/qualimaster/plugins/internal/pairwise"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

const (
	maxSymbols = 4096
	// maxSteps limits window ÷ step.
	maxSteps = 100_000
	// maxPrices limits symbols × steps, so that a task holds 256 MiB of prices.
	maxPrices = 1 << 24
)

// settings is the fixed parameters. It is part of the saved state.
type settings struct {
	pairwise.Windows
	Step    int64
	Returns string
}

func settingsOf(params sdk.Values) settings {
	return settings{Windows: pairwise.WindowsOf(params), Step: int64(params["step"].Duration()), Returns: params["returns"].Text}
}

func (s settings) String() string {
	return fmt.Sprintf("window %v, advance %v, step %v and %s returns", time.Duration(s.Window), time.Duration(s.Advance), time.Duration(s.Step), s.Returns)
}

func (s settings) check() error {
	switch {
	case s.Window%s.Step != 0 || s.Advance%s.Step != 0:
		return fmt.Errorf("window %v and advance %v must be multiples of step %v", time.Duration(s.Window), time.Duration(s.Advance), time.Duration(s.Step))
	case s.steps() < 2 || s.steps() > maxSteps:
		return fmt.Errorf("window %v must be 2 to %d times step %v; change one of them", time.Duration(s.Window), maxSteps, time.Duration(s.Step))
	}
	return nil
}

// steps is the number of returns in a window.
func (s settings) steps() int { return int(s.Window / s.Step) }

func (s settings) symbolLimit() int { return min(maxSymbols, maxPrices/(s.steps()+1)) }

// change is 0 for equal prices, and ranks as their return does.
func (s settings) change(from, to float64) float64 {
	if s.Returns == "raw" {
		return to - from
	}
	return to/from - 1
}
