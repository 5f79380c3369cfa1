package record

import (
	"encoding/binary"
	"slices"
)

// rememberedBits gives a KeyGrouper 64 KiB.
const rememberedBits = 12

// KeyGrouper does what KeyGroup does for whole columns. It remembers recent short keys, as
// looking one up is several times as fast as hashing it.
type KeyGrouper struct {
	partitions int
	recent     *[1 << rememberedBits]groupedKey // made for the first long column
}

type groupedKey struct {
	word      uint64 // the key's bytes
	length    int32  // plus 1; 0 marks a free place
	partition int32
}

// NewKeyGrouper returns a grouper for so many partitions.
func NewKeyGrouper(partitions int) *KeyGrouper { return &KeyGrouper{partitions: partitions} }

// Groups returns the partition of each row of a text column, and reuses the memory of groups.
func (g *KeyGrouper) Groups(keys *Column, groups []int32) []int32 {
	groups = slices.Grow(groups[:0], keys.Len())[:keys.Len()]
	if g.recent == nil && len(groups) >= BatchRows/2 {
		g.recent = new([1 << rememberedBits]groupedKey)
	}
	data, ends, recent := keys.Data, keys.Offsets[1:][:len(groups)], g.recent
	from := 0
	for row, end := range ends {
		length := int(end) - from
		if recent != nil && length <= shortKey && from+shortKey <= len(data) {
			word := shortWord(data, from, length)
			known := &recent[word*goldenRatio>>(64-rememberedBits)]
			if known.word != word || known.length != int32(length+1) {
				*known = groupedKey{word, int32(length + 1), int32(KeyGroup(data[from:end], g.partitions))}
			}
			groups[row] = known.partition
		} else {
			groups[row] = int32(KeyGroup(data[from:end], g.partitions))
		}
		from = int(end)
	}
	return groups
}

// shortWord returns a short key as a number. There must be shortKey bytes from its start on.
func shortWord(data []byte, from, length int) uint64 {
	return binary.LittleEndian.Uint64(data[from:from+shortKey]) & (1<<(8*uint(length)) - 1)
}
