package splice

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	indentation = 2
	// widest is the most characters that a new mapping may take on one line.
	widest = 120
)

// safe matches text that needs no quotes, inside brackets or outside.
var safe = regexp.MustCompile(`^(-?[\pL\pN_./(])([\pL\pN_./()*+<>=!%&|^ -]*[\pL\pN_./()*%])?$`)

func spellText(text string) string {
	isNull := slices.Contains([]string{"null", "Null", "NULL"}, text)
	unclosed := strings.Count(text, "(") > strings.Count(text, ")")
	if !safe.MatchString(text) || isNull || unclosed || strings.Contains(text, "<<") || strings.Contains(text, " -") && !strings.Contains(text, " - ") || strings.HasPrefix(text, "...") {
		return strconv.Quote(text)
	}
	return text
}

// spellInline writes a value on one line.
func spellInline(v Tree) string {
	parts := make([]string, len(v.Children))
	for i, child := range v.Children {
		if parts[i] = spellInline(child); v.Shape == Mapping {
			parts[i] = spellText(child.Key) + ": " + parts[i]
		}
	}
	switch v.Shape {
	case Text:
		return spellText(v.Text)
	case List:
		return "[" + strings.Join(parts, ", ") + "]"
	case Mapping:
		return "{" + strings.Join(parts, ", ") + "}"
	default:
		return "null"
	}
}

// needsLines holds for a mapping of mappings, one that holds such, and a long one.
func needsLines(v Tree) bool {
	if v.Shape != Mapping || len(v.Children) == 0 {
		return false
	}
	allMappings := !slices.ContainsFunc(v.Children, func(child Tree) bool { return child.Shape != Mapping })
	return allMappings || slices.ContainsFunc(v.Children, needsLines) || len(spellInline(v)) > widest
}

// spellAfter writes what follows a key in that column. The root's is -indentation.
func spellAfter(v Tree, column int) string {
	if !needsLines(v) && (column >= 0 || v.Shape != Mapping || len(v.Children) == 0) {
		return " " + spellInline(v)
	}
	var text strings.Builder
	column += indentation
	for _, child := range v.Children {
		text.WriteString(newLine(column) + spellText(child.Key) + ":" + spellAfter(child, column))
	}
	return text.String()
}

func newLine(column int) string { return "\n" + strings.Repeat(" ", column) }
