package trends

import (
	"context"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/qualimaster/qualimaster/plugins/internal/terms"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// item is a post with what has been found in it.
type item struct {
	time      any
	text      string
	entities  []string
	signature string
}

func itemPorts(name string) []sdk.Port {
	return output(name, append(terms.Posts()[0].Schema,
		sdk.Field{Name: "entities", Type: sdk.ListOf(sdk.String)}, sdk.Field{Name: "signature", Type: sdk.String}))
}

// Items returns the stage that makes items of posts.
func Items() sdk.Implementation {
	return stateless(sdk.Family{
		Name: "trends-items", Doc: "Makes items of posts, without links, HTML's escapes and the mark of a repost.",
		Inputs: terms.Posts(), Outputs: itemPorts("out"),
	}, func(it item, _ sdk.Values, results []*sdk.Batch) {
		it.text = terms.Clean(it.text)
		it.addTo(results[0])
	})
}

// Annotate returns the stage that fills in a field of items.
func Annotate() sdk.Implementation {
	return stateless(sdk.Family{
		Name: "trends-annotate", Doc: "Finds an item's entities, or its MinHash signature.",
		Inputs: itemPorts("in"), Outputs: itemPorts("out"),
		Params: sdk.Params{{
			Name: "field", Type: sdk.StringParam, OneOf: []string{"entities", "signature"}, Default: "entities", Fixed: true,
			Doc: "The field to fill in.",
		}},
	}, func(it item, params sdk.Values, results []*sdk.Batch) {
		if params["field"].Text == "entities" {
			it.entities = terms.Of(it.text, terms.Name|terms.Cashtag)
		} else {
			it.signature = spelledBand(it.text)
		}
		it.addTo(results[0])
	})
}

// Terms returns the stage that gives what is to be counted.
func Terms() sdk.Implementation {
	return stateless(sdk.Family{
		Name: "trends-terms", Doc: "Gives a record for each term and entity of an item, and one for its signature.",
		Inputs: itemPorts("in"), Outputs: append(output("terms", termSchema()), output("signatures", termSchema())...),
	}, func(it item, _ sdk.Values, results []*sdk.Batch) {
		add := func(to *sdk.Batch, term string) { to.AppendRow(it.time, term, int64(xxhash.Sum64String(term)%parts)) }
		for _, term := range slices.Compact(slices.Sorted(slices.Values(append(terms.Of(it.text, allTerms), it.entities...)))) {
			add(results[0], term)
		}
		if it.signature != "" {
			add(results[1], it.signature)
		}
	})
}

func (it item) addTo(b *sdk.Batch) {
	entities := make([]any, len(it.entities))
	for i, entity := range it.entities {
		entities[i] = entity
	}
	b.AppendRow(it.time, it.text, entities, it.signature)
}

func itemAt(in *sdk.Batch, row int) (it item, err error) {
	it.time = in.Columns[0].Value(row)
	if len(in.Columns) > 2 {
		for _, entity := range in.Column("entities").Value(row).([]any) {
			it.entities = append(it.entities, entity.(string))
		}
		it.signature = string(in.Column("signature").Text(row))
	}
	it.text, err = terms.Text(in, row)
	return it, err
}

// handler adds an item's results to the batch of each output.
type handler func(it item, params sdk.Values, results []*sdk.Batch)

func stateless(family sdk.Family, handle handler) sdk.Implementation {
	family.Members = []sdk.Member{{Name: "exact", Doc: family.Doc}}
	return sdk.Implementation{Family: family, New: func(_ context.Context, setup sdk.Setup) (sdk.Algorithm, error) {
		t := &itemTask{handle: handle, params: setup.Params}
		for _, port := range setup.Outputs {
			t.results = append(t.results, sdk.NewBatch(port.Schema))
		}
		return t, nil
	}}
}

type itemTask struct {
	sdk.Stateless
	handle  handler
	params  sdk.Values
	results []*sdk.Batch
}

func (t *itemTask) Process(_ int, in *sdk.Batch, out sdk.Emitter) error {
	for row := range in.Len() {
		if it, err := itemAt(in, row); err != nil {
			out.Reject(row, err)
		} else {
			t.handle(it, t.params, t.results)
		}
		for output, b := range t.results {
			if b.Len() >= sdk.BatchRows || row == in.Len()-1 {
				if err := sdk.Flush(out, output, b); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
