package report

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Record spells a compact JSON object as name=value, with each value as it is.
func Record(object []byte) string {
	var text strings.Builder
	text.Grow(len(object))
	for rest := bytes.TrimPrefix(object, []byte("{")); len(rest) > 1; {
		var name, value []byte
		name, rest = cutValue(rest)
		value, rest = cutValue(rest)
		if text.Len() > 0 {
			text.WriteString("  ")
		}
		if bytes.ContainsRune(name, '\\') {
			text.WriteString(unescaped(name))
		} else {
			text.Write(bytes.Trim(name, `"`))
		}
		text.WriteByte('=')
		text.Write(value)
	}
	return text.String()
}

// cutValue splits a text at the mark that ends its first value.
func cutValue(text []byte) (value, rest []byte) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '[':
			depth++
		case c == ']':
			depth--
		case depth == 0 && (c == ':' || c == ',' || c == '}'):
			return text[:i], text[i+1:]
		}
	}
	return text, nil
}

func unescaped(quoted []byte) (text string) {
	_ = json.Unmarshal(quoted, &text) // the host has written it
	return text
}
