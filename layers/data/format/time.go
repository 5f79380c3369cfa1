package format

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unsafe"

	"github.com/itchyny/timefmt-go"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/record"
)

// TimeFormat says how timestamps are written. The zero value is ISO 8601.
type TimeFormat struct {
	// name is that of a Unix format, or a strftime pattern.
	name string

	// A Unix time counts units of 10^shift nanoseconds. Any count below limit is in range.
	shift int
	unit  int64
	limit uint64
}

// unixFormats go from seconds to nanoseconds.
var unixFormats = []string{"unix", "unix_ms", "unix_us", "unix_ns"}

var (
	earliestTime = time.Unix(0, math.MinInt64)
	latestTime   = time.Unix(0, math.MaxInt64)

	errTimeRange = errors.New("is outside the range of a timestamp, 1677-09-21 to 2262-04-11")
	errNoSuchDay = errors.New("names a day or a time of day that does not exist")
)

// ParseTimeFormat takes iso8601, unix, unix_ms, unix_us, unix_ns or a strftime pattern.
func ParseTimeFormat(name string) (TimeFormat, error) {
	if name == "" || name == "iso8601" {
		return TimeFormat{}, nil
	}
	for i, unix := range unixFormats {
		if name == unix {
			shift := 9 - 3*i
			unit := int64(powersOfTen[shift])
			return TimeFormat{name: name, shift: shift, unit: unit, limit: uint64(math.MaxInt64 / unit)}, nil
		}
	}
	if !strings.Contains(name, "%") {
		return TimeFormat{}, fmt.Errorf("%q is neither a known format nor a strftime pattern such as %q%s",
			name, "%d/%m/%Y %H:%M", fault.Suggest(name, append([]string{"iso8601"}, unixFormats...)))
	}
	example := timefmt.Format(time.Date(2024, time.December, 25, 12, 30, 45, 0, time.UTC), name)
	if _, err := timefmt.Parse(example, name); err != nil {
		return TimeFormat{}, fmt.Errorf("the pattern %q cannot be read: %w", name, errors.Unwrap(err))
	}
	return TimeFormat{name: name}, nil
}

func (f *TimeFormat) parseUnix(c *record.Column, text []byte) error {
	nanos, _, err := scaleDecimal(text, f.shift)
	if err == nil {
		c.Ints = append(c.Ints, nanos)
		return nil
	}
	if startsWithDate(text) {
		return settingError("is not a number; for ISO 8601, remove `time_format`")
	}
	if likely, ok := likelyUnixFormat(text); ok {
		return settingError(fmt.Sprintf("%v; it looks like `time_format: %s`", errTimeRange, likely))
	}
	if errors.Is(err, errIntRange) {
		return errTimeRange
	}
	return fmt.Errorf("is not a number, as `time_format: %s` needs", f.name)
}

// likelyUnixFormat returns the coarsest unit in which a number is a time within range.
func likelyUnixFormat(text []byte) (name string, ok bool) {
	for i, name := range unixFormats {
		if _, _, err := scaleDecimal(text, 9-3*i); err == nil {
			return name, true
		}
	}
	return "", false
}

func (v *values) parseDate(c *record.Column, text []byte) (err error) {
	if nanos, ok := v.lastMinute.read(text); ok {
		c.Ints = append(c.Ints, nanos)
		return nil
	}
	var t time.Time
	if v.time.name == "" {
		t, err = v.parseISO(text)
	} else {
		t, err = v.parsePattern(text)
	}
	switch {
	case err != nil:
		return err
	case t.Before(earliestTime) || t.After(latestTime):
		return errTimeRange
	}
	if v.time.name == "" {
		v.lastMinute.note(text, t)
	}
	c.Ints = append(c.Ints, t.UnixNano())
	return nil
}

func (v *values) parsePattern(text []byte) (time.Time, error) {
	pattern := v.time.name
	t, err := timefmt.ParseInLocation(borrow(text), pattern, time.UTC)
	if err != nil {
		return t, settingError(fmt.Sprintf("does not match `time_format: %q`", pattern))
	}
	// The library takes any name of a zone for UTC.
	if zone, offset := t.Zone(); offset == 0 && zone != "" && zone != "UTC" && zone != "GMT" {
		return t, errors.New("names its zone, which is ambiguous; write an offset such as +01:00")
	}
	// It also carries 30 February over into March. January is long enough to show the day as written.
	if t.Day() <= 3 {
		v.scratch = append(append(v.scratch[:0], text...), "|01"...)
		written := len(v.scratch)
		v.scratch = append(append(v.scratch, pattern...), "|%m"...)
		january, err := timefmt.ParseInLocation(borrow(v.scratch[:written]), borrow(v.scratch[written:]), time.UTC)
		if err == nil && january.Day() != t.Day() {
			return t, errNoSuchDay
		}
	}
	return t, nil
}

// borrow returns text as a string that must not be kept.
func borrow(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
