package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/settings"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/data/store"
)

// batch is a run of one pipeline over what is stored.
type batch struct{ from, to, out string }

func batchCommand() *cobra.Command {
	var b batch
	cmd := &cobra.Command{
		Use: "batch PIPELINE [DIR] --out FOLDER", Short: "Run a pipeline over its stored input, beside any live run",
		Long: `Run a pipeline of the project in DIR (default: here) over its stored input.
Each source is read from the store sink that it feeds, and each sink becomes a file in FOLDER.
The project's own outputs, checkpoints and stores are not changed.`,
		Args: cobra.RangeArgs(1, 2), RunE: exit.Running(b.run),
	}
	settings.AddFlags(cmd.Flags())
	for _, name := range []string{"stay", "checkpoint-interval", "results-url", "listen", "tls-cert", "tls-key"} {
		cmd.Flags().Lookup(name).Hidden = true // they are the live run's
	}
	cmd.Flags().StringVar(&b.from, "from", "", "the earliest event `time`, as in 2025-03-07T09:30:00Z")
	cmd.Flags().StringVar(&b.to, "to", "", "the event `time` before which it ends")
	cmd.Flags().StringVar(&b.out, "out", "", "a new or empty `folder` for the results")
	_ = cmd.MarkFlagRequired("out") // it exists
	return cmd
}

func (b *batch) run(cmd *cobra.Command, args []string) error {
	h, err := newHost(cmd, args[1:])
	if err != nil {
		return err
	}
	live := h.project.State()
	if err := b.convert(h, args[0]); err != nil {
		return exit.With(exit.WrongUsage, err)
	}
	h.out, h.isBatch = cmd.OutOrStdout(), true
	h.storage = newStorage(live, h.settings, borrow(live))
	s := &h.settings
	s.Stay, s.Checkpoints, s.ResultsURL, s.Listen, s.TLSCert, s.TLSKey = false, 0, "", "127.0.0.1:0", "", ""
	if err := h.runUntilSignal(cmd.Context()); err != nil || !h.interrupted {
		return err
	}
	return fmt.Errorf("the batch was interrupted, so the results in %s are not complete", b.out)
}

// borrow reaches a project's embedded storage through its host or, if none runs, in its place.
func borrow(live project.State) store.Dialer {
	embedded := store.Embedded(live.Store())
	return func() (store.Conn, func(), error) {
		if _, err := live.Address(); err == nil {
			return embedded.Visit()
		}
		unclaim, err := live.Claim()
		if err != nil {
			return nil, nil, err
		}
		conn, release, err := embedded.Serve()
		if err != nil {
			unclaim()
			return nil, nil, err
		}
		return conn, func() { release(); unclaim() }, nil
	}
}

// convert leaves the host with the one pipeline, and with the output folder as its project.
func (b *batch) convert(h *host, pipeline string) (err error) {
	if _, err := record.ParsePeriod(b.from, b.to); err != nil {
		return fmt.Errorf("--%w", err)
	}
	p, err := h.model.FindPipeline(pipeline)
	if err != nil {
		return err
	}
	if p.Job != nil {
		return fmt.Errorf("pipeline %s is a Flink job, which the host cannot run", pipeline)
	}
	if entries, err := os.ReadDir(b.out); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("--out: %s is in use; name a new or empty folder", b.out)
	}
	if h.project, err = project.At(b.out); err != nil {
		return err
	}
	h.model.Pipelines = []*model.Pipeline{p}
	inputs := map[*model.Node]bool{}
	for _, n := range p.Nodes { // each source comes before its store
		switch {
		case n.Kind == observe.Source:
			inputs[p.StoreOf(n)] = true
			err = errors.Join(err, b.readStore(p, n))
		case inputs[n] || n.Connector == "discard":
			err = errors.Join(err, project.Reconnect(n, "discard", nil))
		case n.Kind == observe.Sink:
			err = errors.Join(err, writeFile(n, h.project.Dir))
		}
	}
	return err
}

func (b *batch) readStore(p *model.Pipeline, source *model.Node) error {
	with := map[string]string{"from": b.from, "to": b.to}
	switch kept := p.StoreOf(source); {
	case source.Connector == model.Store:
		for _, name := range []string{"of", "from", "to"} {
			with[name] = cmp.Or(with[name], source.With[name].Text)
		}
	case kept == nil:
		return fmt.Errorf("%s: %s: its records are not stored; add a node such as raw: {from: %s, sink: store}, and run the pipeline",
			source.Place, observe.Subject(p.Name, source.Name), source.Name)
	default:
		with["of"] = observe.Subject(p.Name, kept.Name)
	}
	return project.Reconnect(source, model.Store, with)
}

// writeFile makes a sink write a file named for it: a table if it wrote one, or else JSON Lines.
func writeFile(sink *model.Node, dir string) error {
	extension := "jsonl"
	for _, table := range []string{"csv", "tsv"} {
		format := sink.With["format"].Text
		if format == table || format == "" && sink.With["path"].Type == spec.PathParam && filepath.Ext(sink.With["path"].Text) == "."+table {
			extension = table
		}
	}
	return project.Reconnect(sink, "file", map[string]string{
		"path": filepath.Join(dir, sink.Name+"."+extension), "escape_formulas": sink.With["escape_formulas"].Text,
	})
}
