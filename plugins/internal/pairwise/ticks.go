// Package pairwise holds what the families share that turn ticks into a result for each pair of symbols in each window.
package pairwise

import (
	"fmt"
	"math"

	"github.com/qualimaster/qualimaster/plugins/internal/eventtime"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// Ticks returns their input.
func Ticks() []sdk.Port {
	return []sdk.Port{{
		Name: "in", Time: "time",
		Schema: sdk.Schema{{Name: "symbol", Type: sdk.String}, {Name: "time", Type: sdk.Timestamp}, {Name: "price", Type: sdk.Float}},
	}}
}

// Params declares window and advance, with their defaults, and returns.
func Params(window, advance string) sdk.Params {
	return sdk.Params{
		{Name: "window", Type: sdk.DurationParam, Default: window, Min: "1ns", Max: eventtime.Longest, Fixed: true, Doc: "How far back a result looks."},
		{Name: "advance", Type: sdk.DurationParam, Default: advance, Min: "1ns", Max: eventtime.Longest, Fixed: true, Doc: "Event time between two results."},
		{
			Name: "returns", Type: sdk.StringParam, Default: "log", OneOf: []string{"log", "raw"}, Fixed: true,
			Doc: "Whether a return is the logarithm of the ratio of two prices, or their difference.",
		},
	}
}

// CheckPrice refuses a price that has no such return.
func CheckPrice(price float64, returns string) error {
	switch {
	case math.IsNaN(price) || math.IsInf(price, 0):
		return fmt.Errorf("price %v is not a finite number", price)
	case price <= 0 && returns == "log":
		return fmt.Errorf("price %v has no logarithm; for prices that are not positive, set returns: raw", price)
	}
	return nil
}
