package expr

import (
	"bytes"
	"errors"
	"unicode/utf8"
)

// maxJoined keeps a column within its 32-bit offsets, even once upper() has lengthened it.
const maxJoined = 1 << 30

var errTooLong = errors.New("the joined strings of one batch are longer than 1 GiB")

func join(out *vector, args []*vector) {
	for i := range out.rows {
		start := len(out.Data)
		for _, arg := range args {
			piece := arg.text(i)
			if len(out.Data)+len(piece) > maxJoined {
				out.fail(i, errTooLong)
				out.Data = out.Data[:start]
				break
			}
			out.Data = append(out.Data, piece...)
		}
		out.endText()
	}
}

func testText(holds func(a, b []byte) bool) kernel {
	return func(out *vector, args []*vector) {
		a, b := args[0], args[1]
		for i := range out.Bools {
			out.Bools[i] = holds(a.text(i), b.text(i))
		}
	}
}

func extremeText(greatest bool) kernel {
	return func(out *vector, args []*vector) {
		for i := range out.rows {
			a, b := args[0].text(i), args[1].text(i)
			if (bytes.Compare(a, b) < 0) == greatest {
				a = b
			}
			out.AppendText(a)
		}
	}
}

func countCharacters(out *vector, args []*vector) {
	for i := range out.Ints {
		out.Ints[i] = int64(utf8.RuneCount(args[0].text(i)))
	}
}

func countItems(out *vector, args []*vector) {
	offsets := args[0].Offsets
	for i := range out.Ints {
		out.Ints[i] = int64(offsets[i+1] - offsets[i])
	}
}

// eachCharacter maps characters, and keeps bytes that are not UTF-8 as they are.
func eachCharacter(f func(rune) rune) kernel {
	var ascii [utf8.RuneSelf]byte
	for b := range ascii {
		ascii[b] = byte(f(rune(b)))
	}
	return func(out *vector, args []*vector) {
		for i := range out.rows {
			for rest := args[0].text(i); len(rest) > 0; {
				if rest[0] < utf8.RuneSelf {
					out.Data, rest = append(out.Data, ascii[rest[0]]), rest[1:]
					continue
				}
				r, size := utf8.DecodeRune(rest)
				if r == utf8.RuneError {
					out.Data = append(out.Data, rest[:size]...)
				} else {
					out.Data = utf8.AppendRune(out.Data, f(r))
				}
				rest = rest[size:]
			}
			out.endText()
		}
	}
}

func trim(out *vector, args []*vector) {
	for i := range out.rows {
		out.AppendText(bytes.TrimSpace(args[0].text(i)))
	}
}
