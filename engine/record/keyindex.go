package record

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
)

const (
	// shortKey is the length up to which a key is held in its slot, and compared as a number.
	shortKey = 8
	// Up to sparseSlots, Numbers keeps the table nearly empty: a second probe is a
	// mispredicted branch, which costs more than the rest of the lookup.
	sparseSlots = 1 << 14
	// goldenRatio, as a fraction of 2⁶⁴, spreads near numbers far apart when they are multiplied by it.
	goldenRatio = 0x9e3779b97f4a7c15
)

// KeyIndex numbers distinct keys 0, 1, 2… in the order first seen, so that per-key state
// can live in plain slices. It holds no pointers for the collector to follow.
// The keys together must stay under 4 GiB.
type KeyIndex struct {
	seed  maphash.Seed
	salt  uint64
	slots []keySlot // open addressing; the length is a power of two
	keys  Column
}

type keySlot struct {
	word   uint64 // a short key itself, or the hash of a longer one
	length uint32
	next   uint32 // the key's number plus 1; 0 marks a free slot
}

// NewKeyIndex returns an empty index.
func NewKeyIndex() *KeyIndex {
	seed := maphash.MakeSeed()
	return &KeyIndex{seed: seed, salt: maphash.String(seed, "salt"), slots: make([]keySlot, 8), keys: NewColumn(Bytes)}
}

// Len returns the number of keys.
func (x *KeyIndex) Len() int { return len(x.keys.Offsets) - 1 }

// Size returns the keys' total length in bytes.
func (x *KeyIndex) Size() int { return len(x.keys.Data) }

// Key returns the key with the given number. The bytes belong to the index.
func (x *KeyIndex) Key(number int) []byte { return x.keys.Text(number) }

// Number returns the key's number, adding a copy of the key if it is new.
func (x *KeyIndex) Number(key []byte) int {
	word := x.word(key)
	slot := x.slotOf(key, word)
	if slot.next != 0 {
		return int(slot.next - 1)
	}
	x.keys.AppendText(key)
	*slot = keySlot{word: word, length: uint32(len(key)), next: uint32(x.Len())}
	if 2*x.Len() > len(x.slots) {
		x.grow()
	}
	return x.Len() - 1
}

// Find returns the key's number, if it has one.
func (x *KeyIndex) Find(key []byte) (number int, found bool) {
	slot := x.slotOf(key, x.word(key))
	return int(slot.next) - 1, slot.next != 0
}

// slotOf returns the slot that holds a key, or else the free one that would.
func (x *KeyIndex) slotOf(key []byte, word uint64) *keySlot {
	mask := uint64(len(x.slots) - 1)
	for at := scatter(word, x.salt) & mask; ; at = (at + 1) & mask {
		slot := &x.slots[at]
		if slot.next == 0 || slot.word == word && slot.length == uint32(len(key)) &&
			(len(key) <= shortKey || bytes.Equal(x.Key(int(slot.next-1)), key)) {
			return slot
		}
	}
}

// Numbers does what Number does for each row of a text column, faster, and reuses the memory of numbers.
func (x *KeyIndex) Numbers(keys *Column, numbers []int32) []int32 {
	for len(x.slots) < min(16*x.Len(), sparseSlots) {
		x.grow()
	}
	numbers = slices.Grow(numbers[:0], keys.Len())[:keys.Len()]
	data, ends := keys.Data, keys.Offsets[1:][:len(numbers)]
	from := 0
	for row, end := range ends {
		length := int(end) - from
		if length <= shortKey && from+shortKey <= len(data) {
			word := shortWord(data, from, length)
			slot := &x.slots[scatter(word, x.salt)&uint64(len(x.slots)-1)]
			if slot.word == word && slot.length == uint32(length) && slot.next != 0 {
				numbers[row], from = int32(slot.next-1), int(end)
				continue
			}
		}
		numbers[row], from = int32(x.Number(data[from:end])), int(end)
	}
	return numbers
}

func (x *KeyIndex) word(key []byte) (word uint64) {
	switch {
	case len(key) > shortKey:
		return maphash.Bytes(x.seed, key)
	case len(key) == shortKey:
		return binary.LittleEndian.Uint64(key)
	}
	for i, b := range key {
		word |= uint64(b) << (8 * i)
	}
	return word
}

// scatter lets every bit of word decide the low bits of the result.
func scatter(word, salt uint64) uint64 {
	high, low := bits.Mul64(word^salt, goldenRatio)
	high, low = bits.Mul64(high^low, 0xbf58476d1ce4e5b9)
	return high ^ low
}

func (x *KeyIndex) grow() {
	old := x.slots
	x.slots = make([]keySlot, 2*len(old))
	mask := uint64(len(x.slots) - 1)
	for _, slot := range old {
		if slot.next == 0 {
			continue
		}
		at := scatter(slot.word, x.salt) & mask
		for x.slots[at].next != 0 {
			at = (at + 1) & mask
		}
		x.slots[at] = slot
	}
}
