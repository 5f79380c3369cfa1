package record_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/qualimaster/qualimaster/engine/record"
)

func valueOf(t record.Type) *rapid.Generator[any] {
	if item, isList := t.Item(); isList {
		return rapid.SliceOfN(valueOf(item), 0, 3).AsAny()
	}
	return map[record.Type]*rapid.Generator[any]{
		record.Bool:      rapid.Bool().AsAny(),
		record.Int:       rapid.Int64().AsAny(),
		record.Float:     rapid.Float64().AsAny(),
		record.String:    rapid.StringN(0, 5, -1).AsAny(),
		record.Bytes:     rapid.SliceOfN(rapid.Byte(), 0, 40).AsAny(),
		record.Timestamp: rapid.Map(rapid.Int64(), func(ns int64) any { return time.Unix(0, ns).UTC() }),
	}[t]
}

// A batch behaves as a plain list of rows does.
func TestBatchAgainstListOfRows(t *testing.T) {
	var schema record.Schema
	for _, scalar := range record.Scalars {
		for _, fieldType := range []record.Type{scalar, record.ListOf(scalar), record.ListOf(record.ListOf(scalar))} {
			schema = append(schema, record.Field{Name: string(fieldType), Type: fieldType})
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		source, sourceRows := record.NewBatch(schema), make([][]any, rapid.IntRange(1, 5).Draw(t, "rows"))
		for i := range sourceRows {
			for _, field := range schema {
				sourceRows[i] = append(sourceRows[i], valueOf(field.Type).Draw(t, field.Name))
			}
			source.AppendRow(sourceRows[i]...)
		}
		packed := source.Pack(nil)
		if source.Unpack(packed[:len(packed)-1], len(sourceRows)) || source.Unpack(append(packed, 0), len(sourceRows)) {
			t.Fatal("a byte too few or too many went unnoticed")
		}
		if source = record.NewBatch(schema); !source.Unpack(packed, len(sourceRows)) {
			t.Fatal("it was not unpacked")
		}
		batch, want := record.NewBatch(schema), [][]any{}
		for range 6 {
			switch rapid.IntRange(0, 2).Draw(t, "operation") {
			case 0:
				from := rapid.IntRange(0, len(sourceRows)).Draw(t, "from")
				to := rapid.IntRange(from, len(sourceRows)).Draw(t, "to")
				batch.AppendRange(source, from, to)
				want = append(want, sourceRows[from:to]...)
			case 1:
				rows := rapid.SliceOfN(rapid.Int32Range(0, int32(len(sourceRows)-1)), 0, 4).Draw(t, "picks")
				batch.AppendRows(source, rows)
				for _, row := range rows {
					want = append(want, sourceRows[row])
				}
			default:
				keep := rapid.IntRange(0, len(want)+1).Draw(t, "keep")
				batch.Truncate(keep)
				want = want[:min(keep, len(want))]
			}
		}
		got := make([][]any, batch.Len())
		for row := range got {
			got[row] = batch.Row(row)
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
	})
}
