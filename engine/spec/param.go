// Package spec declares what a component takes and gives. One declaration serves the
// model's validation, the checks on commands and the handshake with a plugin.
package spec

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/engine/fault"
)

// ParamType is the type of a parameter.
type ParamType string

// The parameter types. The model makes a path absolute, from the file that names it.
const (
	BoolParam     ParamType = "bool"
	IntParam      ParamType = "int"
	FloatParam    ParamType = "float"
	StringParam   ParamType = "string"
	DurationParam ParamType = "duration"
	PathParam     ParamType = "path"
)

// StandardStream is the path that stands for a source's standard input, or a sink's standard output.
const StandardStream = "-"

// Param declares one parameter. Default, Min and Max are spelt as a user would, and are
// absent when empty.
type Param struct {
	Name     string    `json:"name"`
	Type     ParamType `json:"type"`
	Doc      string    `json:"doc,omitempty"`
	Default  string    `json:"default,omitempty"`
	Required bool      `json:"required,omitempty"`
	Min      string    `json:"min,omitempty"`
	Max      string    `json:"max,omitempty"`
	OneOf    []string  `json:"one_of,omitempty"`
	// Fixed parameters cannot be set while the pipeline runs.
	Fixed bool `json:"fixed,omitempty"`
}

// Parse checks text against the declaration and returns its value.
func (p Param) Parse(text string) (Value, error) {
	value, err := p.Type.parse(text)
	if err != nil {
		return Value{}, fmt.Errorf("%s: %w", p.Name, err)
	}
	switch {
	case p.Min != "" && value.compare(p.Min) < 0:
		return Value{}, fmt.Errorf("%s: %s is below the minimum of %s", p.Name, text, p.Min)
	case p.Max != "" && value.compare(p.Max) > 0:
		return Value{}, fmt.Errorf("%s: %s is above the maximum of %s", p.Name, text, p.Max)
	case len(p.OneOf) > 0 && !slices.Contains(p.OneOf, value.Text):
		return Value{}, fmt.Errorf("%s: %q is not allowed%s", p.Name, text, fault.Suggest(text, p.OneOf))
	}
	return value, nil
}

func (t ParamType) parse(text string) (Value, error) {
	switch t {
	case BoolParam:
		b, err := strconv.ParseBool(text)
		if err != nil {
			return Value{}, fmt.Errorf("%q is neither true nor false", text)
		}
		text = strconv.FormatBool(b)
	case IntParam:
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return Value{}, fmt.Errorf("%q is not a whole number", text)
		}
		text = strconv.FormatInt(n, 10)
	case FloatParam:
		f, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return Value{}, fmt.Errorf("%q is not a number", text)
		}
		text = strconv.FormatFloat(f, 'f', -1, 64)
	case DurationParam:
		d, err := time.ParseDuration(text)
		if err != nil && strings.HasSuffix(text, "d") {
			return Value{}, fmt.Errorf("%q is not a duration; the largest unit is the hour, so a day is 24h", text)
		} else if err != nil {
			return Value{}, fmt.Errorf("%q is not a duration; write it with a unit, as in 250ms, 30s or 5m", text)
		}
		text = d.String()
	case StringParam, PathParam:
	}
	return Value{Type: t, Text: text}, nil
}

// Params declares all the parameters of a component.
type Params []Param

// Find returns the named parameter, or an error that suggests another.
func (ps Params) Find(name string) (Param, error) {
	names := make([]string, len(ps))
	for i, p := range ps {
		if p.Name == name {
			return p, nil
		}
		names[i] = p.Name
	}
	return Param{}, fmt.Errorf("no parameter %q%s", name, fault.Suggest(name, names))
}

// Resolve parses the given texts and adds the defaults of the other parameters.
func (ps Params) Resolve(given map[string]string) (Values, error) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, err := ps.Find(name); err != nil {
			return nil, err
		}
	}
	values := Values{}
	for _, p := range ps {
		text, ok := given[p.Name]
		switch {
		case ok:
		case p.Required:
			return nil, fmt.Errorf("parameter %s is required", p.Name)
		case p.Default == "":
			continue
		default:
			text = p.Default
		}
		value, err := p.Parse(text)
		if err != nil {
			return nil, err
		}
		values[p.Name] = value
	}
	return values, nil
}
