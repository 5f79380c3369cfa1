// Package edges checks the records of the families that work on a graph of symbols.
package edges

import "fmt"

// MaxNameBytes limits the name of a symbol.
const MaxNameBytes = 256

// CheckPair returns why two names cannot be the ends of an edge, if they cannot.
func CheckPair[T string | []byte](a, b T) error {
	switch {
	case len(a) == 0 || len(b) == 0 || max(len(a), len(b)) > MaxNameBytes:
		return fmt.Errorf("a and b must each be a name of 1 to %d bytes", MaxNameBytes)
	case string(a) == string(b):
		return fmt.Errorf("a and b are the same symbol, %q", string(a))
	}
	return nil
}

// Present returns whether a change leaves its edge present.
func Present(change []byte) (bool, error) {
	switch string(change) {
	case "added":
		return true, nil
	case "removed", "expired":
		return false, nil
	}
	return false, fmt.Errorf("change %.40q is none of added, removed and expired", change)
}
