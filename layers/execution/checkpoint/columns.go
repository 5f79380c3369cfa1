package checkpoint

import "github.com/qualimaster/qualimaster/engine/record"

// Columns are stored packed, as CBOR takes several times as long over their values one by one.
type Columns []record.Column

type packedColumn struct {
	Type record.Type
	Rows int
	Data []byte
}

// MarshalCBOR implements cbor.Marshaler.
func (c Columns) MarshalCBOR() ([]byte, error) {
	var packed []packedColumn
	for _, column := range c {
		packed = append(packed, packedColumn{column.Type, column.Len(), column.Pack(nil)})
	}
	return encoding.Marshal(packed)
}

// UnmarshalCBOR implements cbor.Unmarshaler.
func (c *Columns) UnmarshalCBOR(data []byte) error {
	var packed []packedColumn
	if err := decoding.Unmarshal(data, &packed); err != nil {
		return err
	}
	*c = nil
	for _, p := range packed {
		column := record.NewColumn(p.Type)
		if rest, ok := column.Unpack(p.Data, p.Rows); !ok || len(rest) > 0 {
			return errDamaged
		}
		*c = append(*c, column)
	}
	return nil
}
