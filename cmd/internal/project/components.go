package project

import (
	"github.com/qualimaster/qualimaster/bindings"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/data"
	"github.com/qualimaster/qualimaster/layers/data/store"
	"github.com/qualimaster/qualimaster/layers/execution"
	"github.com/qualimaster/qualimaster/plugins/correlation"
	"github.com/qualimaster/qualimaster/plugins/crawl"
	"github.com/qualimaster/qualimaster/plugins/dependence"
	"github.com/qualimaster/qualimaster/plugins/events"
	"github.com/qualimaster/qualimaster/plugins/fpga"
	"github.com/qualimaster/qualimaster/plugins/graph"
	"github.com/qualimaster/qualimaster/plugins/host"
	"github.com/qualimaster/qualimaster/plugins/hubs"
	"github.com/qualimaster/qualimaster/plugins/sdk"
	"github.com/qualimaster/qualimaster/plugins/sentiment"
	"github.com/qualimaster/qualimaster/plugins/series"
	"github.com/qualimaster/qualimaster/plugins/tally"
	"github.com/qualimaster/qualimaster/plugins/timetravel"
	"github.com/qualimaster/qualimaster/plugins/trends"
)

// Families returns the shipped families.
func Families() []sdk.Implementation {
	return []sdk.Implementation{
		fpga.Join(correlation.Implementation()),
		crawl.Implementation(),
		dependence.Implementation(),
		events.Implementation(),
		graph.Implementation(),
		hubs.Implementation(),
		sentiment.Implementation(),
		series.Implementation(),
		tally.Implementation(),
		timetravel.Implementation(),
		timetravel.Index(),
		trends.Annotate(),
		trends.Count(),
		trends.Implementation(),
		trends.Items(),
		trends.Rank(),
		trends.Terms(),
	}
}

// ServeIfChild must be the first call of a main. The script sandbox and the shipped plugins
// are this same program started again; in such a process it serves, and does not return.
func ServeIfChild() {
	bindings.ServeIfChild()
	host.ServeIfChild(Families()...)
}

func catalog() spec.Catalog {
	var c spec.Catalog
	var storage *store.Storage
	for _, source := range append(data.Sources(), storage.Source()) {
		c.Sources = append(c.Sources, source.Spec)
	}
	for _, sink := range append(data.Sinks(), storage.Sink()) {
		c.Sinks = append(c.Sinks, sink.Spec)
	}
	for _, family := range Families() {
		c.Families = append(c.Families, family.Family)
	}
	return c
}

// NewWorker returns a worker that knows the shipped sources and sinks, those of the model, and the project's accounts.
func (p Project) NewWorker(m *model.Model, launcher *host.Launcher, storage *store.Storage) *execution.Worker {
	return &execution.Worker{
		Model: m, Account: p.State().Accounts().Get, NodesDir: p.State().path("nodes"), Plugins: launcher,
		Sources: append(data.Sources(), storage.Source()), Sinks: append(data.Sinks(), storage.Sink()),
	}
}
