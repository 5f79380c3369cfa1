package control

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/cmd/internal/report"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/layers/api"
)

func (g *globals) tapCommand() *cobra.Command {
	var filter string
	var limit uint
	cmd := &cobra.Command{
		Use: "tap NODE[.OUTPUT]", Short: "Print the records that a node gives, or a sink writes, from now on", Args: cobra.ExactArgs(1),
		RunE: exit.Running(func(cmd *cobra.Command, args []string) error {
			return g.printRecords(cmd, limit, func(host *api.Client) (*api.Events, error) {
				subject, output, _ := strings.Cut(args[0], ".")
				return host.Tap(cmd.Context(), subject, output, filter)
			})
		}),
	}
	cmd.Flags().StringVar(&filter, "filter", "", "only the records for which this `expression` holds")
	cmd.Flags().UintVarP(&limit, "limit", "n", 0, "end after `N` records")
	return cmd
}

const replayHelp = `Replay what a store sink holds, beside the live output, and print its records.

  replay [NODE]                             list the replays that have not ended
  replay NODE TICKET [OPTION...]            begin one; TICKET is your name for it
  replay NODE TICKET pause|resume|cancel

The options are from=TIME, to=TIME, speed=FACTOR, via=nats and, last, query=EXPRESSION.`

// withReplay makes the order replay also list replays, and print the records of one that it begins.
func (g *globals) withReplay(order *cobra.Command, request *api.CommandRequest) {
	give := order.RunE
	list := g.calling(func(cmd *cobra.Command, args []string, host *api.Client) (answer, error) {
		replays, err := host.Replays(cmd.Context())
		return worded(report.Replays)(slices.DeleteFunc(replays, func(r api.ReplayStatus) bool { return len(args) > 0 && r.Node != args[0] }), err)
	})
	order.Use, order.Long, order.Args = "replay [NODE [TICKET [ARGUMENT...]]]", replayHelp, cobra.ArbitraryArgs
	order.RunE = func(cmd *cobra.Command, args []string) error {
		words := spellOrders(command.Replay, args)
		c, err := command.Parse(words[0]...)
		if err != nil {
			return list(cmd, args)
		}
		if options, _ := command.CutQuery(c.Value); !c.BeginsReplay() || slices.Contains(strings.Fields(options), "via=nats") {
			return give(cmd, args)
		}
		return exit.Running(func(cmd *cobra.Command, _ []string) error {
			return g.printRecords(cmd, 0, func(host *api.Client) (*api.Events, error) {
				if _, err := g.order(cmd.Context(), host, *request, words); err != nil {
					return nil, err
				}
				return host.ReadReplay(cmd.Context(), c.Subject, c.Name)
			})
		})(cmd, args)
	}
}

// printRecords prints a record to a line, up to a limit unless that is 0. Gaps go to standard error.
func (g *globals) printRecords(cmd *cobra.Command, limit uint, open func(*api.Client) (*api.Events, error)) error {
	host, err := g.client()
	if err != nil {
		return err
	}
	events, err := open(host)
	if err != nil {
		return err
	}
	defer events.Close()
	out := bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
	events.BeforeWaiting = out.Flush
	for printed := uint(0); err == nil && (limit == 0 || printed < limit); {
		entry, failure := events.Next()
		switch err = failure; {
		case err != nil:
		case entry.Missed > 0:
			err = out.Flush()
			fmt.Fprintf(cmd.ErrOrStderr(), "missed %d records\n", entry.Missed)
		default:
			printed++
			_, err = out.Write(append(g.appendRecord(out.AvailableBuffer(), entry.JSON), '\n'))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return cmp.Or(out.Flush(), err)
}

// appendRecord gives a JSON object as it is, or for a person as name=value.
func (g *globals) appendRecord(line, object []byte) []byte {
	if g.json {
		return append(line, object...)
	}
	return append(line, report.Printable(report.Record(object))...)
}
