package format

import (
	"bytes"

	"github.com/qualimaster/qualimaster/engine/record"
)

const (
	// maxSteps bounds the memory of a template. Wider records are read without one.
	maxSteps = 1 << 14
	// maxTrail leaves room for a closing quote in the word that holds a trail.
	maxTrail = 7
	// maxGuessed is how far a quote, which may be a stray one, is followed on a guess.
	maxGuessed = 4 << 10
)

// template is the layout of a record: its values, and the text round them. Nearly every record
// of a file is laid out like the one before, so a decoder notes the layout of one that it has
// read, and follow reads the next ones without looking for structure.
type template struct {
	// usable is false while the layout is incomplete.
	usable bool
	steps  []step
	// absent are the optional fields that such a record leaves out.
	absent []*field
	// separator ends a text that is not in quotes. It is 0 if there is no such text.
	separator byte

	cursors [maxRun]uint32
}

// misses counts how often in a row a quick way has not served, so that it is tried less often.
type misses uint

func (m misses) worthTrying() bool { return m < 4 || m%16 == 0 }

// step is a value and the text after it, or with no field only text.
type step struct {
	field *field
	trail literal
}

// literal is up to eight bytes of text.
type literal struct {
	bits, mask uint64
	length     uint32
}

func literalOf(text []byte) literal {
	var word uint64
	length := min(8, len(text))
	for i, b := range text[:length] {
		word |= uint64(b) << (8 * i)
	}
	return literal{bits: word, mask: 1<<(8*length) - 1, length: uint32(length)}
}

func (l literal) starts(word uint64) bool { return word&l.mask == l.bits }

func (l literal) afterQuote() literal {
	return literal{bits: l.bits<<8 | '"', mask: l.mask<<8 | 0xff, length: l.length + 1}
}

func (t *template) begin(lead []byte) {
	t.usable, t.steps, t.absent = false, t.steps[:0], t.absent[:0]
	t.addText(lead)
}

func (t *template) end() { t.usable = len(t.steps) < maxSteps }

func (t *template) add(f *field, trail []byte) {
	length := min(len(trail), maxTrail)
	if len(t.steps) >= maxSteps {
		return
	}
	t.steps = append(t.steps, step{f, literalOf(trail[:length])})
	t.addText(trail[length:])
}

func (t *template) addText(text []byte) {
	for ; len(text) > 0 && len(t.steps) < maxSteps; text = text[min(8, len(text)):] {
		t.steps = append(t.steps, step{trail: literalOf(text)})
	}
}

// follow appends the records at spans, up to the first that is malformed or laid out otherwise,
// and returns their number. It may append parts of later ones. Data goes on for a margin after
// the last span.
//
// It takes one step through all the records before the next, which keeps each loop small and
// lets the processor work on several records at once.
func (t *template) follow(d decoder, data []byte, spans []span, batch *record.Batch) int {
	cursors := t.cursors[:len(spans)]
	for i, s := range spans {
		cursors[i] = s.start
	}
	for _, s := range t.steps {
		if s.field == nil {
			cursors = cursors[:scanLiterals(viewOf(data), cursors, s.trail)]
		} else {
			cursors = cursors[:t.followValues(d, s, &batch.Columns[s.field.column], data, cursors, spans)]
		}
	}
	for _, f := range t.absent {
		for range cursors {
			batch.Columns[f.column].AppendValue(f.otherwise)
		}
	}
	for i, end := range cursors {
		if end != spans[i].next {
			return i
		}
	}
	return len(cursors)
}

// followValues scans the values that are plainly written, and leaves the others to the decoder.
func (t *template) followValues(d decoder, s step, c *record.Column, data []byte, cursors []uint32, spans []span) int {
	v, _ := d.parts()
	var missed misses
	for i := 0; i < len(cursors); {
		if missed.worthTrying() {
			if scanned := t.scan(v, s, c, viewOf(data), cursors[i:]); scanned > 0 {
				i, missed = i+scanned, 0
				continue
			}
		}
		missed++
		end, err := d.decodeValue(s.field, c, data[:spans[i].next], int(cursors[i]))
		if err != nil || !s.trail.starts(wordAt(data, end)) {
			return i
		}
		cursors[i] = uint32(end) + s.trail.length
		i++
	}
	return len(cursors)
}

func (t *template) scan(v *values, s step, c *record.Column, data view, cursors []uint32) int {
	f := frame{trail: s.trail}
	stop := t.separator
	if data.byte(int(cursors[0])) == '"' {
		f, stop = frame{quotes: 1, trail: s.trail.afterQuote()}, '\\'
	}
	switch k := s.field.kind; {
	case k == intKind:
		return scanInts(c, data, cursors, f, 1, 1<<63)
	case k == timeKind:
		return scanInts(c, data, cursors, f, v.time.unit, v.time.limit)
	case k == floatKind:
		return scanFloats(c, data, cursors, f, v.point)
	case k == ignoredKind && stop != 0:
		return skipTexts(data, cursors, f, stop)
	case k == stringKind && stop != 0 && v.validUTF8 && s.field.otherwise == nil:
		return scanTexts(c, data, cursors, f, stop)
	}
	return 0
}

// guessSpans appends where up to count records may lie, from data[at] on: on a line each or, if
// multiline is set, up to where their quotes are balanced. It leaves a margin of data after them.
func guessSpans(spans []span, data []byte, at, count int, filler *byteSet, multiline bool) []span {
	text := data[:max(at, min(len(data)-margin, at+MaxRecord))]
	for range count {
		start := skipEmptyLines(text, at, filler)
		length := bytes.IndexByte(text[start:], '\n')
		if length < 0 {
			break
		}
		at = start + length + 1
		if multiline {
			if at = balancedEnd(text, start, at); at < 0 {
				break
			}
		}
		spans = append(spans, span{uint32(start), uint32(at)})
	}
	return spans
}

// balancedEnd extends text[start:end] by lines until its quotes are balanced, or returns -1.
func balancedEnd(text []byte, start, end int) int {
	for quotes := bytes.Count(text[start:end], quote); quotes%2 != 0; {
		length := bytes.IndexByte(text[end:], '\n') + 1
		if length == 0 || end-start > maxGuessed {
			return -1
		}
		quotes += bytes.Count(text[end:end+length], quote)
		end += length
	}
	return end
}
