package format

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/qualimaster/qualimaster/engine/record"
)

func parseOne(t record.Type, format TimeFormat, text string) (any, error) {
	v, f, c := values{time: format, point: '.'}, newField(t, format), record.NewColumn(t)
	if err := v.parse(&f, &c, []byte(text)); err != nil {
		return nil, err
	}
	return c.Value(0), nil
}

// readOne reads a cell by template, and checks that it is the same without one.
func readOne(t fataler, fieldType record.Type, text string) (any, error) {
	got := read(t, "x\n1\n"+text+strings.Repeat("\n", 2*margin), record.Schema{{Name: "x", Type: fieldType}}, Options{Format: CSV, Decimal: '.'})
	alone, err := parseOne(fieldType, TimeFormat{}, text)
	want := [][]any{}
	if err == nil {
		want = append(want, []any{alone})
	}
	same(t, fmt.Sprint(want), fmt.Sprint(got.Rows[1:]))
	return alone, err
}

const numberPattern = `[-+]?([0-9]{1,21}(\.[0-9]{0,21})?|\.[0-9]{1,5})([eE][-+]?[0-9]{1,3})?`

var plainNumber = regexp.MustCompile("^" + numberPattern + "$")

func checkNumber(t fataler, text string) {
	if !plainNumber.MatchString(text) {
		_, _ = parseOne(record.Int, TimeFormat{}, text) // must not panic
		return
	}
	float, floatErr := readOne(t, record.Float, text)
	whole, wholeErr := readOne(t, record.Int, text)
	wantFloat, err := strconv.ParseFloat(text, 64)
	if (err == nil) != (floatErr == nil) || err == nil && math.Float64bits(wantFloat) != math.Float64bits(float.(float64)) {
		t.Fatalf("%s as a float: got %v, %v; want %v, %v", text, float, floatErr, wantFloat, err)
	}
	exact, _ := new(big.Rat).SetString(text)
	isInt := exact.IsInt() && exact.Num().IsInt64()
	if isInt != (wholeErr == nil) || isInt && whole != exact.Num().Int64() {
		t.Fatalf("%s as an int: got %v, %v", text, whole, wholeErr)
	}
}

var edgeNumbers = []string{
	"0", "-0", "-0.0", "007", "12.0", "6.8581834E7", "1.5", "1.000", "9007199254740993", "9007199254740993.0", "0.9007199254740993",
	"9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809", "18446744073709551617",
	"1e999", "0e999", "1e-999", "1200e-2",
}

func TestNumbersAreExact(t *testing.T) {
	for _, text := range edgeNumbers {
		checkNumber(t, text)
	}
	numbers := rapid.OneOf(rapid.StringMatching(numberPattern), rapid.StringMatching(`-?[1-9][0-9]{0,9}\.[0-9]{1,10}`))
	rapid.Check(t, func(t *rapid.T) {
		for range 5 {
			checkNumber(t, numbers.Draw(t, "text"))
		}
	})
}

func FuzzNumber(f *testing.F) {
	for _, text := range edgeNumbers {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { checkNumber(t, text) })
}

func TestWhatIsNotANumber(t *testing.T) {
	for text := range strings.SplitSeq("-|.|1e|0x10|1_000|1,2,3|1.2.3|12 34|--1|+-1|$5|5%|1,234|N/A", "|") {
		for _, number := range []record.Type{record.Int, record.Float} {
			if got, err := parseOne(number, TimeFormat{}, text); err == nil {
				t.Errorf("%q reads as %v", text, got)
			}
		}
	}
}

func TestTimes(t *testing.T) {
	for _, c := range []struct{ format, text, want string }{
		{"", "2024-01-31T09:30:00+05:30", "2024-01-31T04:00:00Z"},
		{"", "2024-01-31 09:30:00,5 -0100", "2024-01-31T10:30:00.5Z"},
		{"", "2024-01-31 09:30:00.1234567891+01", "2024-01-31T08:30:00.123456789Z"},
		{"", "2024/1/31 9:30 pm", "2024-01-31T21:30:00Z"},
		{"", "2024-01-31 12:05 AM UTC", "2024-01-31T00:05:00Z"},
		{"", "2024.02.29", "2024-02-29T00:00:00Z"},
		{"", "20240131T093000Z", "2024-01-31T09:30:00Z"},
		{"", "31 Jan 2024 09:30", "2024-01-31T09:30:00Z"},
		{"", "January 31, 2024", "2024-01-31T00:00:00Z"},
		{"", "2262-04-11T23:47:16.854775807Z", "2262-04-11T23:47:16.854775807Z"},
		{"", "2262-04-11T23:47:16.854775808Z", "outside the range"},
		{"", "0001-01-01", "outside the range"},
		{"", "2023-02-29", "does not exist"},
		{"", "2024-01-31 09:30 CET", "not an ISO 8601 time"},
		{"", "31/01/2024", "does not tell day from month"},
		{"", "02.03.2026 08:00:02", `as in "%d.%m.%Y %H:%M:%S"`},
		{"", "1693929600000000", "`time_format: unix_us`"},
		{"", "20240131", `"%Y%m%d"`},
		{"unix", "1700000000.123456789", "2023-11-14T22:13:20.123456789Z"},
		{"unix", "-1", "1969-12-31T23:59:59Z"},
		{"unix", "1700000000000", "`time_format: unix_ms`"},
		{"unix_ms", "1.7e12", "2023-11-14T22:13:20Z"},
		{"unix_ns", "9223372036854775807", "2262-04-11T23:47:16.854775807Z"},
		{"unix_ns", "9223372036854775808", "outside the range"},
		{"unix_us", "2024-01-31", "remove `time_format`"},
		{"%d/%m/%Y %H:%M", "01/03/2024 09:30", "2024-03-01T09:30:00Z"},
		{"%d/%m/%Y", "30/02/2024", "does not exist"},
		{"%d/%m/%Y", "2024-01-31", "does not match"},
		{"%F %R %Z", "2024-01-31 09:30 EST", "ambiguous"},
	} {
		got, err := parseOne(record.Timestamp, mustTimeFormat(t, c.format), c.text)
		if err != nil {
			contains(t, err.Error(), c.want)
		} else {
			same(t, c.want, got.(time.Time).Format(time.RFC3339Nano))
		}
	}
}

func TestTimesCloseTogether(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		now := time.Unix(0, rapid.Int64Range(math.MinInt64, math.MaxInt64-int64(time.Hour)).Draw(t, "start")).UTC()
		text, want := "t\n", [][]any{}
		for _, millis := range rapid.SliceOfN(rapid.Int64Range(0, 40_000), 1, 30).Draw(t, "steps") {
			now = now.Add(time.Duration(millis) * time.Millisecond)
			zone := time.FixedZone("", rapid.SampledFrom([]int{0, 0, 0, 19800, -3600}).Draw(t, "zone"))
			text, want = text+now.In(zone).Format(time.RFC3339Nano)+"\n", append(want, []any{now})
		}
		same(t, want, read(t, text, schemaOf("t:timestamp"), asCSV).Rows)
	})
	got := read(t, "t\n2024-01-31T09:30:00Z\n2024-01-31T09:30:00+01:00\n2024-01-31T09:30:60+01:00\n", schemaOf("t:timestamp"), asCSV)
	same(t, []any{time.Hour, 1}, []any{got.Rows[0][0].(time.Time).Sub(got.Rows[1][0].(time.Time)), len(got.Letters)})
}

func TestUnknownTimeFormat(t *testing.T) {
	for name, want := range map[string]string{"unixms": `did you mean "unix_ms"`, "yyyy-MM-dd": "strftime", "%Y-%Q": `"%Q"`} {
		_, err := ParseTimeFormat(name)
		contains(t, fmt.Sprint(err), want)
	}
}

func FuzzTime(f *testing.F) {
	f.Add("2024-02-29T23:59:59.25-11:30")
	f.Add("31 Jan 2024 09:30")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := new(values).parseISO([]byte(text))
		want, wantErr := time.Parse(time.RFC3339Nano, text)
		if wantErr == nil && (err == nil && !got.Equal(want) || err != nil && want.UTC().Format(time.RFC3339Nano) == text) {
			t.Fatalf("%q: got %v, %v; want %v", text, got, err, want)
		}
	})
}

func TestADateIsReadWhateverSpellingCameBefore(t *testing.T) {
	want := time.Date(2024, time.January, 31, 9, 30, 0, 0, time.UTC)
	spellings := []string{
		"20240131T093000Z", "20240131T093000", "Wed, 31 Jan 2024 10:30:00 +0100", "Wed, 31 Jan 2024 09:30:00 GMT",
		"31 Jan 2024 09:30", "31-Jan-2024 09:30", "Jan 31, 2024, 9:30 AM", "31 January 2024 09:30", "January 31, 2024 09:30",
	}
	var v values
	for _, before := range append(spellings, "31 Smarch 2024") {
		for _, text := range spellings {
			_, _ = v.parseISO([]byte(before))
			if got, err := v.parseISO([]byte(text)); err != nil || !got.Equal(want) {
				t.Errorf("%q after %q: got %v, %v", text, before, got, err)
			}
		}
	}
}
