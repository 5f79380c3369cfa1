package format

import (
	"strings"
	"unicode"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/record"
)

// nameIndex finds fields among the names that a file uses.
type nameIndex struct {
	names []string
	loose map[string][]int
}

func indexNames(names []string) nameIndex {
	index := nameIndex{loose: map[string][]int{}}
	for i, name := range names {
		key := loosen(name)
		index.names = append(index.names, strings.TrimSpace(name))
		index.loose[key] = append(index.loose[key], i)
	}
	return index
}

// loosen makes "Day Volume", dayVolume and day_volume the same.
func loosen(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// soughtName is the name of a field.
type soughtName struct {
	exact, loose string
	// shared says that another field has the same claim on the other spellings.
	shared bool
}

func soughtNames(schema record.Schema) []soughtName {
	sought, claims := make([]soughtName, len(schema)), map[string]int{}
	for i, f := range schema {
		sought[i] = soughtName{exact: f.Name, loose: loosen(f.Name)}
		claims[sought[i].loose]++
	}
	for i := range sought {
		sought[i].shared = claims[sought[i].loose] > 1
	}
	return sought
}

// find returns the positions of a field's exact name, or failing that of its other spellings.
func (x nameIndex) find(name soughtName) []int {
	var exact, others []int
	for _, i := range x.loose[name.loose] {
		if x.names[i] == name.exact {
			exact = append(exact, i)
		} else {
			others = append(others, i)
		}
	}
	if len(exact) > 0 || name.shared {
		return exact
	}
	return others
}

// suggest offers the names that are not those of a field.
func (x nameIndex) suggest(name string, schema record.Schema) string {
	var spare []string
	for _, n := range x.names {
		if n != "" && schema.Index(n) < 0 {
			spare = append(spare, excerpt([]byte(n)))
		}
	}
	if len(spare) == 0 {
		return "; add it to the file, or remove it from the type"
	}
	return fault.Suggest(name, spare)
}
