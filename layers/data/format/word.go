package format

import (
	"encoding/binary"
	"math/bits"
)

// These functions look at eight bytes at a time. In a mask, the top bit of the first byte
// that matches is set; the bits of later bytes mean nothing.
const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

func wordAt(data []byte, at int) uint64 { return binary.LittleEndian.Uint64(data[at : at+8]) }

func maskBelow(word uint64, b byte) uint64 { return (word - lowBits*uint64(b)) &^ word & highBits }

func maskEqual(word uint64, b byte) uint64 { return maskBelow(word^lowBits*uint64(b), 1) }

func maskSpecial(word uint64, b byte) uint64 {
	return maskEqual(word, b) | maskEqual(word, '"') | maskBelow(word, ' ')
}

// indexSpecial returns the position of the next quote, control character or byte b.
// There must be one.
func indexSpecial(data []byte, at int, b byte) int {
	for ; at+8 <= len(data); at += 8 {
		if mask := maskSpecial(wordAt(data, at), b); mask != 0 {
			return at + bits.TrailingZeros64(mask)/8
		}
	}
	for data[at] != b && data[at] != '"' && data[at] >= ' ' {
		at++
	}
	return at
}

// skipPlain is indexSpecial for two bytes, and for text that may have none of them. It then returns its length.
func skipPlain(text []byte, at int, a, b byte) int {
	for ; at+8 <= len(text); at += 8 {
		if mask := maskSpecial(wordAt(text, at), a) | maskEqual(wordAt(text, at), b); mask != 0 {
			return at + bits.TrailingZeros64(mask)/8
		}
	}
	for at < len(text) && text[at] != a && text[at] != b && text[at] != '"' && text[at] >= ' ' {
		at++
	}
	return at
}

func isDigit(b byte) bool { return b-'0' < 10 }

// hasLeadingZero finds what JSON forbids: 0 before a digit. It also takes :;<=>? for digits.
func hasLeadingZero(word uint64) bool { return word&0xf0ff == '0'<<8|'0' }

// countDigits returns how many digits a word starts with.
func countDigits(word uint64) int {
	word ^= lowBits * '0'
	return bits.TrailingZeros64((word+lowBits*(0x80-10)|word)&highBits) >> 3
}

// digitsValue returns the number that the first 1 to 8 digits of a word spell.
func digitsValue(word uint64, digits int) uint64 {
	word = (word ^ lowBits*'0') << (-8 * digits & 63)
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}

// addDigits extends n by the digits at data[at], and returns where they end. It may overflow.
func addDigits(n uint64, data []byte, at int) (uint64, int) {
	for ; uint(at) < uint(len(data)) && isDigit(data[at]); at++ {
		n = n*10 + uint64(data[at]-'0')
	}
	return n, at
}

// byteSet tells which bytes belong to it.
type byteSet [256]bool

func setOf(members ...byte) *byteSet {
	var set byteSet
	for _, b := range members {
		set[b] = true
	}
	return &set
}
