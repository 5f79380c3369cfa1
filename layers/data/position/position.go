// Package position spells what a connector needs to go on, after the version of that spelling.
package position

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/fxamacker/cbor/v2"

	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// Version is the first byte of every position.
const Version = 1

// A path in a position need not be valid UTF-8.
var lenient, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()

// Encode makes a position of any value.
func Encode(fields any) sdk.Position {
	body, _ := cbor.Marshal(fields) // only a wrong type fails
	return append(sdk.Position{Version}, body...)
}

// Decode undoes Encode. It leaves the fields as they are for the beginning.
func Decode(from sdk.Position, fields any) error {
	return decode(from, func(body []byte) bool { return lenient.Unmarshal(body, fields) == nil })
}

// AppendFixed is Encode for a struct of fixed size, in memory that is used again.
func AppendFixed(dst sdk.Position, fields any) sdk.Position {
	dst, _ = binary.Append(append(dst, Version), binary.LittleEndian, fields) // only a wrong type fails
	return dst
}

// DecodeFixed is Decode for AppendFixed.
func DecodeFixed(from sdk.Position, fields any) error {
	return decode(from, func(body []byte) bool {
		n, err := binary.Decode(body, binary.LittleEndian, fields)
		return err == nil && n == len(body)
	})
}

func decode(from sdk.Position, read func(body []byte) (ok bool)) error {
	switch {
	case len(from) == 0:
		return nil
	case from[0] != Version:
		return fmt.Errorf("the position in the checkpoint has version %d, but this host reads version %d", from[0], Version)
	case !read(from[1:]):
		return errors.New("the position in the checkpoint is damaged")
	}
	return nil
}
