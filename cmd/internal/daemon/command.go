// Package daemon is qmd: it wires the layers into a host, and runs a project on it.
package daemon

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/settings"
	"github.com/qualimaster/qualimaster/cmd/internal/version"
	"github.com/qualimaster/qualimaster/layers/data/store"
)

// Command returns qmd's command line.
func Command() *cobra.Command {
	root := &cobra.Command{Use: "qmd", Short: "The QualiMaster host: runs pipelines and keeps them inside their objectives", Version: version.String()}
	run := &cobra.Command{
		Use:   "run [DIR]",
		Short: "Run the project in DIR until every source has ended",
		Long: `Run the project in DIR (default: here) until every source has ended.
A run that was stopped or crashed resumes from its last checkpoint.
With the setting zookeeper, lead a cluster or stand by, until a signal comes.

Each flag but --fresh can also be set as a QM_* variable, or in DIR/qmd.yaml.
Exit status: 0; 1 failed; 2 wrong usage, model or script; 3 finished with dead letters.`,
		Args: cobra.MaximumNArgs(1),
		RunE: exit.Running(runProject),
	}
	settings.AddFlags(run.Flags())
	// Not a setting: left in a file or the environment, it would discard every checkpoint.
	run.Flags().Bool("fresh", false, "start from the beginning, and forget the checkpoints of an earlier run")
	root.AddCommand(run, workerCommand(), batchCommand())
	return root
}

func runProject(cmd *cobra.Command, args []string) error {
	h, err := settleHost(cmd, args)
	if err != nil {
		return err
	}
	switch h.fresh, err = cmd.Flags().GetBool("fresh"); {
	case err != nil:
		return err
	case h.settings.Clustered() && h.fresh:
		return exit.With(exit.WrongUsage, errFreshCluster)
	case h.settings.Clustered():
		return untilSignal(cmd.Context(), h.standBy)
	}
	if err := h.loadOwn(cmd); err != nil {
		return err
	}
	h.storage = newStorage(h.project.State(), h.settings, store.Embedded(h.project.State().Store()).Serve)
	return h.runUntilSignal(cmd.Context())
}

// newHost reads the project that the arguments name, if they name one.
func newHost(cmd *cobra.Command, args []string) (*host, error) {
	h, err := settleHost(cmd, args)
	if err != nil {
		return nil, err
	}
	return h, h.loadOwn(cmd)
}

// settleHost reads the settings alone.
func settleHost(cmd *cobra.Command, args []string) (h *host, err error) {
	h = &host{out: cmd.OutOrStdout()}
	if h.project, err = project.At(append(args, ".")[0]); err != nil {
		return nil, exit.With(exit.WrongUsage, err)
	}
	if h.settings, err = settings.Load(h.project.Dir, cmd.Flags()); err != nil {
		return nil, exit.With(exit.WrongUsage, err)
	}
	h.log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: h.settings.LogLevel}))
	return h, nil
}

// loadOwn is load for a host that runs the pipelines itself, and so may have to leave standard output to one.
func (h *host) loadOwn(cmd *cobra.Command) error {
	err := h.load()
	if err == nil && h.model.WritesStandardOutput() {
		h.out = cmd.ErrOrStderr()
	}
	return err
}

func (h *host) load() (err error) {
	if h.model, err = h.project.Model(); err == nil {
		h.scripts, err = h.project.Scripts(h.settings.Scripts, h.model.Shipped)
	}
	return exit.With(exit.WrongUsage, err)
}

func (h *host) runUntilSignal(ctx context.Context) error {
	return untilSignal(ctx, func(interrupted context.Context) error {
		defer func() { h.interrupted = interrupted.Err() != nil }()
		return h.run(interrupted)
	})
}

func untilSignal(ctx context.Context, run func(interrupted context.Context) error) error {
	// The first signal stops the pipelines in good order, and a second ends the process at once.
	interrupted, restoreSignals := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer restoreSignals()
	context.AfterFunc(interrupted, restoreSignals)
	// Data keeps flowing when whoever reads the reports goes away.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return run(interrupted)
}
