// Witness is a plugin that passes a sequence on, and notes each record that it is given in a file:
// a line with the id, and the pid of the worker that runs it. So a test sees what is done twice.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/qualimaster/qualimaster/plugins/sdk"
)

var numbered = sdk.Schema{{Name: "id", Type: sdk.Int}, {Name: "key", Type: sdk.String}, {Name: "time", Type: sdk.Timestamp}}

type witness struct {
	sdk.Stateless
	book *os.File
}

func main() {
	sdk.Serve(sdk.Implementation{
		Family: sdk.Family{
			Name:    "witness",
			Inputs:  []sdk.Port{{Name: "in", Schema: numbered, Key: []string{"key"}}},
			Outputs: []sdk.Port{{Name: "out", Schema: numbered}},
			Params:  sdk.Params{{Name: "book", Type: sdk.StringParam, Fixed: true}},
			Members: []sdk.Member{{Name: "plain"}},
		},
		New: func(_ context.Context, setup sdk.Setup) (sdk.Algorithm, error) {
			book, err := os.OpenFile(setup.Params["book"].Text, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
			return witness{book: book}, err
		},
	})
}

func (w witness) Process(_ int, in *sdk.Batch, out sdk.Emitter) error {
	var lines []byte
	for _, id := range in.Column("id").Ints {
		lines = fmt.Appendln(lines, id, os.Getppid())
	}
	if _, err := w.book.Write(lines); err != nil {
		return err
	}
	return out.Emit(0, in)
}
