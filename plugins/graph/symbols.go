package graph

import (
	"bytes"
	"fmt"

	"github.com/qualimaster/qualimaster/plugins/internal/edges"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

const maxSymbols = 4096

// pair holds the numbers of two symbols, in the byte order of their names.
type pair [2]uint16

func (p pair) partition() sdk.Partition { return sdk.Partition(p[0]+p[1]) % partitions }

// symbols numbers the names as they appear. Every task sees every report, so all agree.
type symbols struct {
	names   []string
	numbers map[string]uint16
}

func newSymbols(names []string) symbols {
	s := symbols{numbers: map[string]uint16{}}
	for _, name := range names {
		s.add(name)
	}
	return s
}

func (s *symbols) add(name string) uint16 {
	s.numbers[name] = uint16(len(s.names))
	s.names = append(s.names, name)
	return s.numbers[name]
}

// pair numbers both names or, with an error, neither.
func (s *symbols) pair(a, b []byte) (p pair, err error) {
	if err := edges.CheckPair(a, b); err != nil {
		return p, err
	}
	if bytes.Compare(a, b) > 0 {
		a, b = b, a
	}
	first, knowsFirst := s.numbers[string(a)]
	second, knowsSecond := s.numbers[string(b)]
	if room := maxSymbols - len(s.names); room < 1 && (!knowsFirst || !knowsSecond) || room < 2 && !knowsFirst && !knowsSecond {
		return p, fmt.Errorf("the pair of %q and %q is past the limit of %d symbols; filter or divide the input", a, b, maxSymbols)
	}
	if !knowsFirst {
		first = s.add(string(a))
	}
	if !knowsSecond {
		second = s.add(string(b))
	}
	return pair{first, second}, nil
}
