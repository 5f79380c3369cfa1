package format

import (
	"bytes"
	"regexp"
	"strings"
	"time"
)

const (
	errNotISO  = settingError("is not an ISO 8601 time such as 2024-01-31T09:30:00Z; describe it with `time_format`")
	dayOrMonth = "does not tell day from month; set `time_format`, " + `as in "%d/%m/%Y %H:%M:%S" or "%m/%d/%Y %H:%M:%S"`
)

var (
	yearLast = regexp.MustCompile(`^\d\d?([-/.])\d\d?[-/.]\d\d(\d\d)?\b`)

	// otherLayouts leave no doubt either. The first wholeLayouts are of a whole time, and the rest of its date.
	otherLayouts = []string{
		"20060102T150405Z0700", "20060102T150405", time.RFC1123Z, "Mon, 02 Jan 2006 15:04:05 GMT",
		"2 Jan 2006", "2-Jan-2006", "Jan 2, 2006", "2 January 2006", "January 2, 2006",
	}
)

const wholeLayouts = 4

// parseISO reads ISO 8601 and the other spellings that can mean only one time.
func (v *values) parseISO(text []byte) (time.Time, error) {
	s := timeScanner{text: text}
	year, month, day := s.date()
	if s.failed {
		return v.parseOtherDate(text)
	}
	return s.timeOn(year, month, day)
}

func startsWithDate(text []byte) bool {
	s := timeScanner{text: text}
	s.date()
	return !s.failed
}

// parseOtherDate tries the layouts in turn, from the one that fitted last.
func (v *values) parseOtherDate(text []byte) (time.Time, error) {
	s := timeScanner{text: text, at: len(text)}
	if toHour, _, hasClock := bytes.Cut(text, []byte(":")); hasClock {
		s.at = max(0, bytes.LastIndexAny(toHour, " T"))
	}
	date := bytes.TrimSuffix(text[:s.at], []byte(","))
	for range otherLayouts {
		if v.lastLayout < wholeLayouts {
			if t, err := time.Parse(otherLayouts[v.lastLayout], borrow(text)); err == nil {
				return t, nil
			}
		} else if t, err := time.Parse(otherLayouts[v.lastLayout], borrow(date)); err == nil {
			return s.timeOn(t.Year(), int(t.Month()), t.Day())
		}
		v.lastLayout = (v.lastLayout + 1) % len(otherLayouts)
	}
	return time.Time{}, whyNoTime(text)
}

func whyNoTime(text []byte) error {
	if name, ok := likelyUnixFormat(text); ok {
		hint := "is a number, not an ISO 8601 time; set `time_format: " + name + "`"
		if _, err := time.Parse("20060102", string(text)); err == nil {
			hint += `, or "%Y%m%d" if it is a date`
		}
		return settingError(hint)
	}
	if date := yearLast.FindSubmatch(text); date != nil {
		return settingError(strings.ReplaceAll(dayOrMonth, "/", string(date[1])))
	}
	return errNotISO
}

// timeScanner reads a time piece by piece. Once it has failed, its results mean nothing.
type timeScanner struct {
	text   []byte
	at     int
	failed bool
}

func (s *timeScanner) peek() byte {
	if s.at < len(s.text) {
		return s.text[s.at]
	}
	return 0
}

func (s *timeScanner) skip(b byte) bool {
	found := s.peek() == b
	if found {
		s.at++
	}
	return found
}

func (s *timeScanner) skipWord(word string) bool {
	found := bytes.EqualFold(s.text[s.at:min(s.at+len(word), len(s.text))], []byte(word))
	if found {
		s.at += len(word)
	}
	return found
}

func (s *timeScanner) number(fewest, most int) int {
	n, end := addDigits(0, s.text[:min(s.at+most, len(s.text))], s.at)
	s.failed = s.failed || end-s.at < fewest
	s.at = end
	return int(n)
}

func (s *timeScanner) date() (year, month, day int) {
	year = s.number(4, 4)
	mark := s.peek()
	s.failed = s.failed || mark != '-' && mark != '/' && mark != '.' || !s.skip(mark)
	month = s.number(1, 2)
	s.failed = s.failed || !s.skip(mark)
	return year, month, s.number(1, 2)
}

// timeOn reads what follows a date.
func (s *timeScanner) timeOn(year, month, day int) (time.Time, error) {
	var hour, minute, second, nanos, offset int
	if s.skip('T') || s.skip(' ') || s.skip('t') {
		hour, minute, second, nanos = s.clock()
		if s.skip(' ') {
			hour = s.halfOfDay(hour)
		}
		offset = s.zone()
	}
	switch {
	case s.failed || s.at < len(s.text):
		return time.Time{}, errNotISO
	case month < 1 || month > 12 || day < 1 || hour > 23 || minute > 59 || second > 59,
		day > 28 && time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Day() != day:
		return time.Time{}, errNoSuchDay
	}
	return time.Date(year, time.Month(month), day, hour, minute, second-offset, nanos, time.UTC), nil
}

func (s *timeScanner) clock() (hour, minute, second, nanos int) {
	hour = s.number(1, 2)
	s.failed = s.failed || !s.skip(':')
	minute = s.number(2, 2)
	if !s.skip(':') {
		return hour, minute, 0, 0
	}
	second = s.number(2, 2)
	if s.skip('.') || s.skip(',') {
		first := s.at
		nanos = s.number(1, 9)
		nanos *= int(powersOfTen[9-(s.at-first)])
		_, s.at = addDigits(0, s.text, s.at)
	}
	return hour, minute, second, nanos
}

func (s *timeScanner) halfOfDay(hour int) int {
	afternoon := s.skipWord("PM")
	if !afternoon && !s.skipWord("AM") {
		return hour
	}
	s.failed = s.failed || hour > 12
	s.skip(' ')
	if afternoon {
		return hour%12 + 12
	}
	return hour % 12
}

// zone returns the seconds east of UTC.
func (s *timeScanner) zone() int {
	sign := 1
	switch {
	case s.at == len(s.text), s.skip('Z'), s.skip('z'):
		return 0
	case s.skip('-'):
		sign = -1
	case !s.skip('+'):
		s.failed = s.failed || !s.skipWord("UTC") && !s.skipWord("GMT")
		return 0
	}
	hours, minutes := s.number(2, 2), 0
	if s.skip(':') || s.at < len(s.text) {
		minutes = s.number(2, 2)
	}
	s.failed = s.failed || hours > 23 || minutes > 59
	return sign * (hours*60 + minutes) * 60
}
