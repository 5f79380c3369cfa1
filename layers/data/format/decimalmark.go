package format

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

const noPoint = -1

const (
	errUnsureMark = settingError("may have a decimal mark or a thousands separator; set `decimal` to \".\" or \",\"")
	errOtherMark  = settingError("does not have the decimal mark of the file; set `decimal` if that is another")
)

var minusSign = []byte("−")

// decimalMark returns the decimal mark that a number shows, or 0. It is not sure of 1,234 and
// 1.234, where the mark may set off thousands instead.
func decimalMark(text []byte) (mark byte, sure bool) {
	_, text = cutSign(bytes.TrimPrefix(text, minusSign))
	last := max(bytes.LastIndexByte(text, '.'), bytes.LastIndexByte(text, ','))
	if last < 0 {
		return 0, true
	}
	mark = text[last]
	if bytes.IndexByte(text, mark) < last {
		return '.' + ',' - mark, true
	}
	before, _ := cutDigits(text)
	after, rest := cutDigits(text[last+1:])
	grouped := len(before) == last && last >= 1 && last <= 3 && text[0] != '0' && len(after) == 3 && len(rest) == 0
	return mark, !grouped
}

// plainNumber respells a number with a decimal point, and with no thousands separators.
func (v *values) plainNumber(text []byte) ([]byte, error) {
	if _, ok := splitDecimal(text); ok && v.point == '.' {
		return text, nil
	}
	mark, sure := decimalMark(text)
	switch {
	case !sure && v.decimal != 0:
		mark = v.decimal
	case !sure && int(mark) != v.point:
		return nil, errUnsureMark
	}
	plain, ok := respell(v.scratch[:0], text, mark)
	v.scratch = plain
	switch {
	case !ok:
		return text, nil // it may yet be NaN or Inf
	case mark != 0 && v.decimal != 0 && mark != v.decimal:
		return nil, errOtherMark
	}
	return plain, nil
}

// respell appends the plain spelling of text to dst, and tells whether it is a number.
func respell(dst, text []byte, mark byte) ([]byte, bool) {
	text, minus := bytes.CutPrefix(text, minusSign)
	negative := minus
	if !minus {
		negative, text = cutSign(text)
	}
	if negative {
		dst = append(dst, '-')
	}
	whole, fraction, hasMark := text, []byte(nil), false
	if mark != 0 {
		whole, fraction, hasMark = bytes.Cut(text, []byte{mark})
	}
	grouped := inThousands(whole)
	for _, b := range whole {
		if !grouped || isDigit(b) {
			dst = append(dst, b)
		}
	}
	if hasMark {
		dst = append(append(dst, '.'), fraction...)
	}
	_, ok := splitDecimal(dst)
	return dst, ok && len(text) > 0 && text[0] != '+' && text[0] != '-'
}

// inThousands tells whether a whole number is written in groups, as in 1,234,567.
func inThousands(text []byte) bool {
	digits, rest := cutDigits(text)
	if len(digits) == 0 || len(digits) > 3 || digits[0] == '0' || len(rest) == 0 {
		return false
	}
	marks := "'’ \u00a0\u202f"
	if rest[0] == ',' || rest[0] == '.' {
		marks = string(rest[:1])
	}
	for len(rest) > 0 {
		mark, size := utf8.DecodeRune(rest)
		if digits, rest = cutDigits(rest[size:]); len(digits) != 3 || !strings.ContainsRune(marks, mark) {
			return false
		}
	}
	return true
}
