package nats

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/qualimaster/qualimaster/layers/data/broker"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// maxSubject keeps well within the 4 KiB of a line of the protocol, past which a server hangs up.
const maxSubject = 1024

// isLiteral tells whether text means only itself within a token.
func isLiteral(text string) bool {
	return text != "" && len(text) <= maxSubject &&
		!strings.ContainsFunc(text, func(r rune) bool { return r == '*' || r == '>' || unicode.IsSpace(r) || unicode.IsControl(r) })
}

func checkFilter(subject string) error {
	tokens := strings.Split(subject, ".")
	for i, token := range tokens {
		if !isLiteral(token) && token != "*" && (token != ">" || i < len(tokens)-1) {
			return fmt.Errorf("subject: %q is not words between dots, where * stands for one word and a final > for the rest", subject)
		}
	}
	return nil
}

// covers tells whether one filter matches every subject that another, with no >, does.
func covers(wide, narrow string) bool {
	wides, narrows := strings.Split(wide, "."), strings.Split(narrow, ".")
	for i, token := range wides {
		if token == ">" || i == len(narrows) || token != "*" && token != narrows[i] {
			return token == ">" && i < len(narrows)
		}
	}
	return len(wides) == len(narrows)
}

// template makes a record's subject.
type template struct {
	tokens []token
	// filter matches every subject that it makes.
	filter string
	value  []byte
}

// token is a literal, unless it has a field.
type token struct {
	literal string
	field   func(dst []byte, b *sdk.Batch, row int) []byte
}

func parseTemplate(subject string, schema sdk.Schema) (*template, error) {
	t, words := &template{}, strings.Split(subject, ".")
	for i, word := range words {
		switch isField := strings.HasPrefix(word, "{") && strings.HasSuffix(word, "}"); {
		case isField && i == 0:
			return nil, fmt.Errorf("subject: %q lets a record choose the first word; begin with a fixed one, as in out.%s", subject, word)
		case isField:
			field, err := broker.FieldText(schema, word[1:len(word)-1])
			if err != nil {
				return nil, fmt.Errorf("subject: %w", err)
			}
			t.tokens, words[i] = append(t.tokens, token{field: field}), "*"
		case isLiteral(word) && !strings.ContainsAny(word, "{}"):
			t.tokens = append(t.tokens, token{literal: word})
		default:
			return nil, fmt.Errorf("subject: %q is not words between dots, with no wildcard, where a whole word may be a {field}", subject)
		}
	}
	t.filter = strings.Join(words, ".")
	return t, nil
}

func (t *template) appendSubject(dst []byte, b *sdk.Batch, row int) []byte {
	for _, token := range t.tokens {
		if token.field != nil {
			t.value = token.field(t.value[:0], b, row)
			dst = appendToken(dst, t.value)
		}
		dst = append(append(dst, token.literal...), '.')
	}
	return dst[:len(dst)-1]
}

// appendToken makes one literal token of any value, and different tokens of different values.
func appendToken(dst, value []byte) []byte {
	const hexDigits = "0123456789ABCDEF"
	if len(value) == 0 {
		return append(dst, '%')
	}
	for _, b := range value {
		if 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '_' || b == '-' {
			dst = append(dst, b)
		} else {
			dst = append(dst, '%', hexDigits[b>>4], hexDigits[b&15])
		}
	}
	return dst
}

// fits refuses a message that the server would not take, given its limit for a body.
func fits(out *broker.Outgoing, row, limit int) bool {
	switch subject, body := out.Message(row); {
	case len(subject) > maxSubject:
		out.Refuse(row, fmt.Errorf("its subject has %d bytes, and at most %d fit; put a shorter field in it", len(subject), maxSubject))
	case len(body) > limit:
		out.Refuse(row, broker.TooLarge(len(body), limit))
	default:
		return true
	}
	return false
}

// hasRoomForOthers tells whether a stream takes more than a filter's subjects, and those below its wildcards.
func hasRoomForOthers(taken []string, filter string) bool {
	return slices.ContainsFunc(taken, func(subject string) bool {
		return strings.TrimRight(subject, ".*>") != strings.TrimRight(filter, ".*")
	})
}
