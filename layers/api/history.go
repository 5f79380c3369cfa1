package api

import (
	"context"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
)

type historyRequest struct {
	Series []string `query:"series,explode" required:"true" maxItems:"16" doc:"Each is SUBJECT:OBSERVABLE. The subject is a pipeline, pipeline/node, machine NAME, device NAME, or empty for the cluster."`
	After  int64    `query:"after" minimum:"0" maximum:"99999999999999" doc:"Only what is later than this many milliseconds since 1970."`
}

func (b Backend) history(ctx context.Context, request *historyRequest) (*body[observe.Past], error) {
	return reply(b.Past(ctx, observe.PastQuery{Series: request.Series, After: time.UnixMilli(request.After)}))
}

// Weighable is an observable that a weight can be given to.
type Weighable struct {
	Name string `json:"name"`
	Doc  string `json:"doc,omitempty" doc:"Absent for one that an algorithm adds."`
}

func (b Backend) observables(context.Context, *struct{}) (*body[[]Weighable], error) {
	docs := map[string]string{}
	for _, o := range slices.Concat(observe.OfNode, observe.Qualities) {
		docs[o.Name] = o.Doc
	}
	var all []Weighable
	for _, name := range b.Model().Weighable() {
		all = append(all, Weighable{name, docs[name]})
	}
	return reply(all, nil)
}
