// Package terms splits posts into words, phrases, hashtags and cashtags.
package terms

import (
	"fmt"
	"html"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// Kind is a kind of term, or several of them joined by |.
type Kind uint8

// The kinds of term.
const (
	Word    Kind = 1 << iota // in lower case, and no stop word or number
	Phrase                   // two words with only white space between them
	Hashtag                  // with its #, in lower case
	Cashtag                  // with its $, in upper case
	Name                     // two or more capitalised words in a row, in lower case
)

const (
	maxPost = 64 << 10
	maxTerm = 64
)

// Posts returns the input of a family that reads posts.
func Posts() []sdk.Port {
	return []sdk.Port{{Name: "in", Time: "time", Schema: sdk.Schema{{Name: "time", Type: sdk.Timestamp}, {Name: "text", Type: sdk.String}}}}
}

// Text returns the text of a post, or why it is a dead letter.
func Text(in *sdk.Batch, row int) (string, error) {
	text := in.Column("text").Text(row)
	if len(text) > maxPost {
		return "", fmt.Errorf("the text has %d bytes, and a post may have %d", len(text), maxPost)
	}
	return string(text), nil
}

// Of returns the terms of some kinds in a text, each once, in byte order. They share no memory with it.
func Of(text string, kinds Kind) []string {
	var found, name []string
	add := func(kind Kind, parts ...string) {
		if kinds&kind == 0 {
			return
		}
		switch term := strings.Join(parts, " "); {
		case len(term) > maxTerm:
		case len(parts) == 1:
			found = append(found, strings.Clone(term))
		default:
			found = append(found, term)
		}
	}
	endName := func() {
		if len(name) > 1 {
			add(Name, name...)
		}
		name = name[:0]
	}
	var last token
	for t := range tokens(text) {
		add(t.kind, t.text)
		continues := t.adjoins && t.kind == Word && last.kind == Word
		if continues {
			add(Phrase, last.text, t.text)
		}
		if !continues || !t.capital {
			endName()
		}
		if t.capital {
			name = append(name, t.text)
		}
		last = t
	}
	endName()
	slices.Sort(found)
	return slices.Compact(found)
}

// Clean returns a text without HTML's escapes, links, the mark of a repost, and runs of white space.
func Clean(text string) string {
	fields := slices.DeleteFunc(strings.Fields(html.UnescapeString(text)), isLink)
	if len(fields) > 1 && fields[0] == "RT" && fields[1][0] == '@' {
		fields = fields[2:]
	}
	return strings.Join(fields, " ")
}

// token has no kind if it is a stop word, a number or a user's name.
type token struct {
	text    string
	kind    Kind
	capital bool // a word that began with a capital
	adjoins bool // only white space parts it from the token before
}

func tokens(text string) iter.Seq[token] {
	return func(yield func(token) bool) {
		var before rune
		adjoins := false
		for rest := html.UnescapeString(text); rest != ""; {
			r, size := utf8.DecodeRuneInString(rest)
			switch {
			case isLink(rest):
				if size, adjoins = strings.IndexFunc(rest, unicode.IsSpace), false; size < 0 {
					return
				}
			case inWord(r):
				size = wordLength(rest, before == '$')
				t := classify(before, rest[:size])
				if t.adjoins, adjoins = adjoins, true; !yield(t) {
					return
				}
			case !unicode.IsSpace(r):
				adjoins = false
			}
			before, rest = r, rest[size:]
		}
	}
}

func isLink(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "www.")
}

func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r > unicode.MaxASCII && unicode.In(r, unicode.Mn, unicode.Mc)
}

// wordLength lets a word go on past an apostrophe, and a symbol past the dot before its class, as in BRK.B.
func wordLength(text string, symbol bool) int {
	for i, r := range text {
		if inWord(r) {
			continue
		}
		if r != '\'' && r != '’' && (r != '.' || !symbol) {
			return i
		}
		next, size := utf8.DecodeRuneInString(text[i+utf8.RuneLen(r):])
		afterNext, _ := utf8.DecodeRuneInString(text[i+utf8.RuneLen(r)+size:])
		if !unicode.IsLetter(next) || r == '.' && inWord(afterNext) {
			return i
		}
	}
	return len(text)
}

func classify(before rune, written string) token {
	first, _ := utf8.DecodeRuneInString(written)
	word := strings.TrimSuffix(strings.ReplaceAll(strings.ToLower(written), "’", "'"), "'s")
	switch {
	case before == '@' || !strings.ContainsFunc(word, unicode.IsLetter):
	case before == '#':
		return token{text: "#" + word, kind: Hashtag}
	case before == '$':
		if unicode.IsLetter(first) { // and not a sum, as in $5bn
			return token{text: "$" + strings.ToUpper(word), kind: Cashtag}
		}
	case len(word) > 1 && !stopWords()[word]:
		return token{text: word, kind: Word, capital: unicode.IsUpper(first)}
	}
	return token{}
}
