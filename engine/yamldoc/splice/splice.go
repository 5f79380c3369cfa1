package splice

import (
	"errors"
	"fmt"
	"strings"

	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

const byteOrderMark = "\ufeff"

// ErrUnknownLayout is the error of a text that cannot be edited safely.
var ErrUnknownLayout = errors.New("it is written in a way that cannot be edited in place; make this change in an editor")

// Into returns the text of a file, changed so that it reads as the value. Comments stay, unless they
// are on the lines of something that goes. An alias is written out once it differs from its anchor.
func Into(name, text string, want Tree) (string, error) {
	had, err := Read(name, text)
	if err != nil || had.Equal(want) {
		return text, err
	}
	if err := check(want, 0); err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	body, marked := strings.CutPrefix(text, byteOrderMark)
	s := splicer{text: "\n" + strings.ReplaceAll(body, "\r\n", "\n"), anchors: map[string]Tree{}}
	root := (&scanner{text: s.text}).value(-1, List)
	var edited string
	if root.form == absent {
		edited = strings.TrimRight(s.text, "\n") + spellAfter(want, -indentation) + "\n"
	} else {
		edited = s.value(root, had, want, place{column: -indentation}) + s.text[root.end:]
	}
	edited = strings.TrimPrefix(edited, "\n")
	if strings.Contains(body, "\r\n") {
		edited = strings.ReplaceAll(edited, "\n", "\r\n")
	}
	if marked {
		edited = byteOrderMark + edited
	}
	if len(edited) > yamldoc.MaxBytes {
		return "", fmt.Errorf("%s would be larger than %d MiB; split it", name, yamldoc.MaxBytes>>20)
	}
	if now, err := Read(name, edited); err != nil || !now.Equal(want) {
		return "", fmt.Errorf("%s: %w", name, ErrUnknownLayout)
	}
	return edited, nil
}

// Read returns the value of a file. Its error is a fault.List.
func Read(name, text string) (Tree, error) {
	r := yamldoc.NewReader()
	root := r.Parse(name, []byte(text))
	if err := r.Faults().Err(); err != nil {
		return Tree{}, err
	}
	return TreeOf(root), nil
}

// check refuses what no file can hold.
func check(v Tree, depth int) error {
	switch {
	case depth > yamldoc.MaxDepth:
		return fmt.Errorf("values nest more than %d deep", yamldoc.MaxDepth)
	case len(v.Children) > yamldoc.MaxEntries:
		return fmt.Errorf("%q has more than %d entries", v.Key, yamldoc.MaxEntries)
	}
	keys := map[string]bool{}
	for _, child := range v.Children {
		if v.Shape == Mapping && keys[child.Key] {
			return fmt.Errorf("%q would be written twice; remove or rename one", child.Key)
		}
		keys[child.Key] = true
		if err := check(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// splicer writes the new text from its beginning to its end.
type splicer struct {
	text string
	// anchors has the values of those written so far.
	anchors map[string]Tree
}

// place is where a value stands: in a flow or a list, or else behind a key in some column.
type place struct {
	inline bool
	column int
}

// value returns what takes the place of text[v.from:v.end].
func (s *splicer) value(v span, had, want Tree, at place) string {
	lead, written := s.text[v.from:v.start], s.text[v.start:v.end]
	switch {
	case v.form == alias && s.anchors[written[1:]].Equal(want):
	case (v.form == absent || v.form == scalar) && had.Equal(want):
	case v.form == flow && v.shape == want.Shape && (len(v.entries) > 0 || len(want.Children) == 0):
		written = s.flow(v, had, want)
	case v.form == block && v.shape == want.Shape && len(want.Children) > 0 && len(v.entries) > 0 && strings.Contains(v.entries[0].gap, "\n"):
		written = s.block(v, had, want)
	case v.form == block && had.Equal(want) && !strings.Contains(written, "*"):
	case !at.inline && (v.form == absent || v.form == block || needsLines(want)):
		return spellAfter(want, at.column)
	case v.form == absent || v.form == block:
		return " " + spellInline(want)
	default:
		written = spellInline(want)
	}
	if v.anchor != "" {
		s.anchors[v.anchor] = want
	}
	return lead + written
}

// entry returns the text of an entry that stays, from its key or dash to the end of its value.
func (s *splicer) entry(of span, p pairing, at place) string {
	e := p.entry
	if e.merges {
		return s.text[e.start:e.value.end]
	}
	key, colon := s.text[e.start:e.keyEnd], s.text[e.keyEnd:e.value.from]
	if of.shape == Mapping && e.key != p.want.Key {
		key = spellText(p.want.Key)
	}
	value := s.value(e.value, p.had, p.want, at)
	if of.shape == Mapping && colon == "" && value != "" {
		colon = ":"
	}
	return key + colon + value
}

func (s *splicer) flow(v span, had, want Tree) string {
	pairs := s.pair(v, had, want)
	gaps, left := gapsOf(v, pairs, func(gap string) string { return gap })
	var text strings.Builder
	for i, p := range pairs {
		if i > 0 {
			text.WriteString(",")
		}
		switch gap := gaps[i]; {
		case p.entry != nil:
			text.WriteString(gap + s.entry(v, p, place{inline: true}))
		case v.shape == Mapping:
			text.WriteString(gap + spellText(p.want.Key) + ": " + spellInline(p.want))
		default:
			text.WriteString(gap + spellInline(p.want))
		}
	}
	tail := v.tail
	if before, after, has := strings.Cut(tail, ","); has && len(pairs) == 0 && !strings.Contains(before, "#") {
		tail = after
	}
	return s.text[v.start:v.start+1] + text.String() + left + tail + s.text[v.end-1:v.end]
}

func (s *splicer) block(v span, had, want Tree) string {
	pairs := s.pair(v, had, want)
	gaps, left := gapsOf(v, pairs, func(gap string) string { return gap[:max(0, strings.LastIndexByte(gap, '\n'))] })
	var text strings.Builder
	for i, p := range pairs {
		switch gap := gaps[i]; {
		case p.entry != nil:
			text.WriteString(gap + s.entry(v, p, place{inline: v.shape == List, column: v.column}) + p.entry.rest)
		case v.shape == Mapping:
			text.WriteString(gap + spellText(p.want.Key) + ":" + spellAfter(p.want, v.column))
		default:
			text.WriteString(gap + "- " + spellInline(p.want))
		}
	}
	return text.String() + left
}
