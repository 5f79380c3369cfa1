package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/settings"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/cluster/keeper"
	"github.com/qualimaster/qualimaster/layers/cluster/worker"
)

func workerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker [DIR]",
		Short: "Join a cluster, and run what its leader places here",
		Long: `Join the cluster that the settings zookeeper and nats_url name, and offer it slots and devices.
The project comes from the cluster. DIR (default: here) holds this worker's qmd.yaml, its accounts,
and the files of the pipelines that are pinned to it.

SIGINT and SIGTERM have the leader move all work away first; a second one ends the worker at once.`,
		Args: cobra.MaximumNArgs(1),
		RunE: exit.Running(runWorker),
	}
	settings.AddFlags(cmd.Flags())
	return cmd
}

func runWorker(cmd *cobra.Command, args []string) (err error) {
	m := &machine{}
	if m.project, err = project.At(append(args, ".")[0]); err != nil {
		return exit.With(exit.WrongUsage, err)
	}
	switch m.settings, err = settings.Load(m.project.Dir, cmd.Flags()); {
	case err != nil:
		return exit.With(exit.WrongUsage, err)
	case !m.settings.Clustered():
		return exit.With(exit.WrongUsage, errors.New("a worker needs the settings zookeeper and nats_url; on one machine, qmd run needs no worker"))
	case m.settings.Checkpoints == 0:
		return exit.With(exit.WrongUsage, errors.New("checkpoint_interval is 0s, but a pipeline needs checkpoints to go on on another worker"))
	}
	m.log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: m.settings.LogLevel}))
	say := func(what string) { fmt.Fprintf(cmd.OutOrStdout(), "worker %s %s\n", m.settings.Name, what) }
	return untilSignal(cmd.Context(), func(interrupted context.Context) error { return m.work(interrupted, say) })
}

// work returns once the worker has left the cluster.
func (m *machine) work(interrupted context.Context, say func(string)) error {
	state, s := m.project.State(), m.settings
	release, err := state.Claim()
	if err != nil {
		return err
	}
	defer release()
	// What an earlier process has left there is in the vault, or never counted.
	if err := errors.Join(os.RemoveAll(state.Homes()), os.Mkdir(state.Homes(), 0o700)); err != nil {
		return err
	}
	if m.links, err = connectCluster(interrupted, m.project, s, m.log); errors.Is(err, context.Canceled) {
		return nil
	} else if err != nil {
		return err
	}
	defer m.links.close()
	m.storage = m.links.storage(m.project, s)
	defer m.storage.Close()
	trace, closeTrace := openTrace(state)
	defer closeTrace()

	m.trace, m.worker = trace, worker.New(worker.Config{
		Name: s.Name, Slots: s.Slots, Devices: slices.Sorted(maps.Keys(s.Devices)), Dir: state.Homes(), Log: m.log,
		Keeper: m.links.keeper, Exchange: m.links.exchange, Vault: m.links.vault,
		Joined: func() { say("has joined, with " + observe.SpellSlots(s.Slots)) },
	})
	switch err = m.worker.Run(interrupted, m); {
	case err == nil:
		say("has left")
	case errors.Is(err, keeper.ErrRefused):
		return exit.With(exit.WrongUsage, err)
	}
	return err
}
