package format

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/record"
)

// surveyJSON finds, from the start of a file, the key under which each field is written.
func surveyJSON(file string, head []byte, schema record.Schema, options Options) (decoder, error) {
	place := fault.Place{File: file}
	keys, objects := firstKeys(head)
	if text := bytes.TrimSpace(head); objects == 0 && len(text) > 0 {
		first, _, _ := bytes.Cut(text, newline)
		switch first = bytes.TrimSpace(first); {
		case first[0] == '[':
			return nil, fault.At(place, "it holds a JSON array, but JSON Lines has one object on each line; convert it with jq -c '.[]'")
		case len(first) == 1 || first[0] != '{':
			return nil, fault.At(place, "it starts with %q, but JSON Lines has one whole object on each line", excerpt(first))
		}
	}
	d := &jsonDecoder{
		values: values{time: options.Time}, fields: fieldsOf(schema, options.Time, options.Defaults),
		byKey: map[string]*field{}, optional: map[string]*field{},
	}
	names, sought := indexNames(keys), soughtNames(schema)
	var faults fault.List
	for i, f := range d.fields {
		d.byKey[f.name] = &d.fields[i]
		found := names.find(sought[i])
		for _, k := range found {
			d.byKey[keys[k]] = &d.fields[i]
		}
		switch {
		case len(found) > 0:
		case f.otherwise != nil && !sought[i].shared:
			d.optional[sought[i].loose] = &d.fields[i]
		case f.otherwise == nil && objects > 0:
			faults = append(faults, fault.At(place, "none of the first records has the key %q%s", f.name, names.suggest(f.name, schema)))
		}
	}
	return d, faults.Err()
}

// firstKeys returns the keys of the first objects, and how many objects those were.
func firstKeys(head []byte) (keys []string, objects int) {
	found := map[string]json.RawMessage{}
	for line := range bytes.Lines(head) {
		if bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) && json.Unmarshal(line, &found) == nil {
			if objects++; objects == surveyed {
				break
			}
		}
	}
	if objects == 1 && bytes.HasPrefix(bytes.TrimSpace(head), []byte("[")) && json.Valid(head) {
		return nil, 0 // the last element of an array, which alone has no comma after it
	}
	return slices.Sorted(maps.Keys(found)), objects
}
