package correlation

import (
	"fmt"
	"math"
	"time"

	"github.com/qualimaster/qualimaster/plugins/internal/pairwise"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

const (
	maxSymbols = 4096
	// maxSteps limits window ÷ advance.
	maxSteps = 100_000
	// maxSums limits symbols² × panes, so that all tasks together hold 4 GiB of sums.
	maxSums = 1 << 29
	// maxRawPrice keeps sums of squared returns finite.
	maxRawPrice = 1e100
)

// settings is the parameters. It is part of the saved state.
type settings struct {
	pairwise.Windows
	Returns string
}

func settingsOf(params sdk.Values) settings {
	return settings{Windows: pairwise.WindowsOf(params), Returns: params["returns"].Text}
}

func (s settings) String() string {
	return fmt.Sprintf("window %v, advance %v and %s returns", time.Duration(s.Window), time.Duration(s.Advance), s.Returns)
}

func (s settings) check() error {
	if s.Window <= 0 || s.Advance <= 0 || (s.Window-1)/s.Advance >= maxSteps {
		return fmt.Errorf("window %v must be positive and at most %d times advance %v; shorten window or lengthen advance",
			time.Duration(s.Window), maxSteps, time.Duration(s.Advance))
	}
	return nil
}

func (s settings) symbolLimit() int {
	panes := s.Window/s.Advance + 1
	if s.Window%s.Advance != 0 {
		panes *= 2
	}
	return min(maxSymbols, int(math.Sqrt(float64(maxSums/panes))))
}

// paneEnd returns the first time at or after t at which a window begins or ends.
// Two such times in a row bound a pane, which is in or out of each window as a whole.
func (s settings) paneEnd(t int64) int64 {
	return min(s.Due(t), s.Due(t+s.Window)-s.Window)
}

func (s settings) checkPrice(price float64) error {
	if err := pairwise.CheckPrice(price, s.Returns); err != nil {
		return err
	}
	if math.Abs(price) > maxRawPrice && s.Returns == "raw" {
		return fmt.Errorf("price %v is beyond ±%v, the limit for raw returns", price, maxRawPrice)
	}
	return nil
}

func (s settings) returnOf(from, to float64) float64 {
	change := to - from
	switch {
	case s.Returns == "raw":
		return change
	case math.Abs(change) < from/2:
		// A difference of logarithms would lose most digits of a small return.
		return math.Log1p(change / from)
	}
	return math.Log(to) - math.Log(from)
}
