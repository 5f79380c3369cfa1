// Command connectors is a plugin with the simplest source and sink, for the wide benchmark.
package main

import (
	"context"
	"io"
	"time"

	"github.com/qualimaster/qualimaster/plugins/sdk"
)

var number = sdk.Schema{{Name: "id", Type: sdk.Int}}

func main() {
	sdk.ServeConnectors(sdk.Connectors{
		Sources: []sdk.Connector[sdk.Source]{{
			Spec: sdk.ConnectorSpec{Name: "countdown", Output: &sdk.Port{Schema: number}, Params: sdk.Params{{Name: "from", Type: sdk.IntParam}}},
			Open: func(o sdk.Opening) (sdk.Source, error) {
				return &countdown{left: o.With["from"].Int(), batch: sdk.NewBatch(number)}, nil
			},
		}},
		Sinks: []sdk.Connector[sdk.Sink]{{
			Spec: sdk.ConnectorSpec{Name: "void"},
			Open: func(sdk.Opening) (sdk.Sink, error) { return void{}, nil },
		}},
	})
}

type countdown struct {
	void
	left  int64
	batch *sdk.Batch
}

func (c *countdown) Read(context.Context) (sdk.Reading, error) {
	if c.left == 0 {
		return sdk.Reading{}, io.EOF
	}
	c.batch.Reset()
	for ids := &c.batch.Columns[0].Ints; c.left > 0 && len(*ids) < sdk.BatchRows; c.left-- {
		*ids = append(*ids, c.left)
	}
	return sdk.Reading{Batch: c.batch, Due: time.Now(), Watermark: sdk.NoWatermark}, nil
}

func (*countdown) Backlog() (records int64, paced bool) { return 0, false }

type void struct{}

func (void) Write(*sdk.Batch) error { return nil }
func (void) Position() sdk.Position { return nil }
func (void) Sync() error            { return nil }
func (void) Set(sdk.Values) error   { return nil }
func (void) Close() error           { return nil }
