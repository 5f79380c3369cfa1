package rule

import (
	"errors"
	"math"
	"strings"

	"github.com/qualimaster/qualimaster/engine/observe"
)

const rateName = "rate"

// Formula is a number that may depend on a pipeline's source rate, such as "11.5ms * rate + 24.8ms".
// Its exported fields are enough to restore it.
type Formula struct {
	// Text is empty if the formula is the constant Value.
	Text  string
	Value float64

	term term
}

// ParseFormula checks arithmetic over numbers, times and the rate. A time counts as its seconds.
func ParseFormula(text string) (Formula, error) {
	tree, err := parse(text, "a formula")
	if err != nil {
		return Formula{}, err
	}
	c := compiler{observables: []string{rateName}}
	t := c.term(tree)
	switch {
	case c.err != nil:
		return Formula{}, errors.New("a formula is made of numbers, times and rate, with + - * /")
	case len(c.named) == 0:
		return Formula{Value: t(nil)}, nil
	}
	return Formula{Text: text, term: t}, nil
}

var asciiUnits = strings.NewReplacer("µs", "us", "μs", "us")

// HasTime reports whether a formula's text holds a time with its unit.
func HasTime(text string) bool { return duration.MatchString(asciiUnits.Replace(text)) }

// At returns the value at a rate.
func (f *Formula) At(rate float64) float64 {
	if f.Text == "" {
		return f.Value
	}
	if f.term == nil {
		restored, err := ParseFormula(f.Text)
		if err != nil || restored.term == nil {
			return math.NaN()
		}
		f.term = restored.term
	}
	return f.term(observe.Values{rateName: rate})
}
