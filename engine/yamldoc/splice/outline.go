package splice

import (
	"strings"

	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// form is how a value is written.
type form int

const (
	absent form = iota
	scalar
	alias
	flow
	block
)

// span is where a value is written: text[start:end]. From is just behind its colon or dash, before
// any anchor. A block begins there, and ends with its last line.
type span struct {
	form             form
	shape            Shape // of a flow or a block
	from, start, end int
	anchor           string
	column           int // of a block's keys or dashes
	entries          []entry
	// tail is what stands between a flow's last entry and its bracket.
	tail string
}

// entry is a key with its value, or an item.
type entry struct {
	// gap is the blanks and comments before it, without a comma.
	gap           string
	start, keyEnd int
	key           string
	merges        bool
	value         span
	// rest is what follows a block's entry on its last line.
	rest string
}

// scanner finds the spans of a valid text that begins with a line end. The parser's tokens do not
// tell where a value ends. If it meets what it does not know, the outline is wrong, and Into finds that out.
type scanner struct {
	text string
	at   int
}

func (s *scanner) peek(ahead int) byte {
	if s.at+ahead < len(s.text) {
		return s.text[s.at+ahead]
	}
	return '\n'
}

func (s *scanner) ended() bool { return s.at >= len(s.text) }

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }

func (s *scanner) column() int { return s.at - strings.LastIndexByte(s.text[:s.at], '\n') - 1 }

func (s *scanner) skipLine() {
	for s.peek(0) != '\n' {
		s.at++
	}
}

// skipGap passes blanks, comments and the head of the document.
func (s *scanner) skipGap() {
	for !s.ended() {
		switch c, first := s.peek(0), s.text[max(0, s.at-1)] == '\n'; {
		case isBlank(c):
			s.at++
		case c == '#', first && c == '%':
			s.skipLine()
		case first && strings.HasPrefix(s.text[s.at:], "---") && isBlank(s.peek(3)):
			s.at += 3
		default:
			return
		}
	}
}

// name reads that of an anchor or an alias.
func (s *scanner) name() string {
	start := s.at + 1
	for !strings.ContainsRune(" \t\n,[]{}", rune(s.peek(0))) {
		s.at++
	}
	return s.text[start:s.at]
}

func (s *scanner) begin() span {
	v := span{from: s.at, start: s.at, end: s.at}
	if s.skipGap(); s.peek(0) == '&' {
		v.anchor = s.name()
		v.start, v.end = s.at, s.at
		s.skipGap()
	}
	return v
}

func (s *scanner) atDash() bool { return s.peek(0) == '-' && isBlank(s.peek(1)) }

func (s *scanner) atKey() bool {
	ahead := *s
	if strings.ContainsRune("[{|>*", rune(s.peek(0))) {
		return false
	}
	ahead.scalar(false)
	ahead.skipSpaces()
	return ahead.at > s.at && ahead.peek(0) == ':'
}

func (s *scanner) skipSpaces() {
	for s.peek(0) == ' ' || s.peek(0) == '\t' {
		s.at++
	}
}

// value reads what follows a key or a dash in that column.
func (s *scanner) value(column int, under Shape) span {
	v := s.begin()
	onNewLine := strings.Contains(s.text[v.from:s.at], "\n")
	switch c := s.peek(0); {
	case s.ended() || onNewLine && s.column() <= column && (s.column() < column || under == List || !s.atDash()):
		s.at = v.end
		return v
	case s.atDash():
		return s.block(v, List)
	case s.atKey():
		return s.block(v, Mapping)
	case strings.ContainsRune(`[{*"'`, rune(c)):
		return s.inline(v)
	case c == '|' || c == '>':
		v.form, v.start = scalar, s.at
		s.skipLine()
		s.continued(column, true)
	default:
		v.form, v.start = scalar, s.at
		s.scalar(false)
		s.continued(column, false)
	}
	v.end = s.at
	return v
}

// continued passes the further lines of a scalar.
func (s *scanner) continued(column int, literal bool) {
	for {
		ahead := *s
		for !ahead.ended() && isBlank(ahead.peek(0)) {
			ahead.at++
		}
		if ahead.ended() || ahead.column() <= column || !literal && ahead.peek(0) == '#' {
			return
		}
		if literal {
			ahead.skipLine()
		} else {
			ahead.plain(false)
		}
		if ahead.at == s.at {
			return
		}
		s.at = ahead.at
	}
}

func (s *scanner) block(v span, shape Shape) span {
	v.form, v.shape, v.column = block, shape, s.column()
	for !s.ended() && s.column() == v.column && s.atDash() == (shape == List) && (shape == List || s.atKey()) {
		e := entry{gap: s.text[v.end:s.at], start: s.at, keyEnd: s.at}
		if shape == Mapping {
			s.key(&e, false)
		} else {
			s.at++
		}
		e.value = s.value(v.column, shape)
		s.skipLine()
		e.rest, v.end = s.text[e.value.end:s.at], s.at
		v.entries = append(v.entries, e)
		s.skipGap()
	}
	s.at = v.end
	return v
}

// key reads one, and its colon if it has one.
func (s *scanner) key(e *entry, inFlow bool) {
	s.scalar(inFlow)
	e.keyEnd, e.key = s.at, s.text[e.start:s.at]
	e.merges = e.key == "<<"
	if strings.ContainsAny(e.key, `"'`) {
		if n := yamldoc.NewReader().Parse("", []byte(e.key)); n != nil {
			e.key = n.Text
		}
	}
	if s.skipSpaces(); s.peek(0) == ':' {
		s.at++
	} else {
		s.at = e.keyEnd
	}
}

// inline reads a value that needs no indentation to tell where it ends.
func (s *scanner) inline(v span) span {
	start := s.at
	switch s.peek(0) {
	case ',', ']', '}':
		s.at = v.end
		return v
	case '[':
		s.flow(&v, List)
	case '{':
		s.flow(&v, Mapping)
	case '*':
		v.form = alias
		s.name()
	default:
		v.form = scalar
		s.scalar(true)
	}
	v.start, v.end = start, s.at
	return v
}

func (s *scanner) flow(v *span, shape Shape) {
	v.form, v.shape = flow, shape
	for s.at++; !s.ended(); {
		from := s.at
		s.skipGap()
		gap := s.text[from:s.at]
		if s.peek(0) == ',' {
			s.at++
			after := s.at
			s.skipGap()
			gap += s.text[after:s.at]
		}
		if c := s.peek(0); c == ']' || c == '}' {
			v.tail = s.text[from:s.at]
			s.at++
			return
		}
		e := entry{gap: gap, start: s.at, keyEnd: s.at}
		if shape == Mapping {
			s.key(&e, true)
		}
		if e.value = s.inline(s.begin()); s.at == e.start {
			return
		}
		v.entries = append(v.entries, e)
	}
}

func (s *scanner) scalar(inFlow bool) {
	quote := s.peek(0)
	if quote != '"' && quote != '\'' {
		s.plain(inFlow)
		return
	}
	for s.at++; !s.ended(); s.at++ {
		if c := s.peek(0); quote == '"' && c == '\\' || quote == '\'' && c == quote && s.peek(1) == quote {
			s.at++
		} else if c == quote {
			break
		}
	}
	s.at = min(s.at+1, len(s.text))
}

// plain passes unquoted text, up to its last character that is no blank. Outside a flow it keeps to the line.
func (s *scanner) plain(inFlow bool) {
	end := s.at
	for ; !s.ended(); s.at++ {
		c, closes := s.peek(0), func(c byte) bool { return inFlow && strings.ContainsRune(",[]{}", rune(c)) }
		if c == '\n' && !inFlow || closes(c) || c == '#' && isBlank(s.text[s.at-1]) || c == ':' && (isBlank(s.peek(1)) || closes(s.peek(1))) {
			break
		}
		if !isBlank(c) {
			end = s.at + 1
		}
	}
	s.at = end
}
