package control

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/data"
)

func (g *globals) deadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dead [PIPELINE[/NODE]]",
		Short: "List the dead letters that have not been sent again",
		Args:  cobra.MaximumNArgs(1),
	}
	limit := cmd.Flags().UintP("limit", "n", 100, "list the latest so many of each pipeline; 0 lists all")
	cmd.RunE = g.answering(func(cmd *cobra.Command, args []string) (answer, error) {
		p, err := g.project()
		if err != nil {
			return answer{}, err
		}
		subject := append(args, "")[0]
		if g.server != "" || p.State().Clustered() {
			return lettersAnswer(g.askForLetters(cmd.Context(), api.DeadQuery{Subject: subject, Limit: int(*limit)}))
		}
		m, err := p.Model()
		if err != nil {
			return answer{}, exit.With(exit.WrongUsage, err)
		}
		if known := subjects(m); subject != "" && !slices.Contains(known, subject) {
			return answer{}, exit.With(exit.WrongUsage, fmt.Errorf("there is no pipeline or node %q%s", subject, fault.Suggest(subject, known)))
		}
		return lettersAnswer(project.WaitingLetters(m, subject, int(*limit), func(string) (string, error) { return p.State().DeadLetters(), nil }))
	})
	return cmd
}

func subjects(m *model.Model) (all []string) {
	for _, p := range m.Pipelines {
		all = append(all, p.Name)
		for _, n := range p.Nodes {
			all = append(all, observe.Subject(p.Name, n.Name))
		}
	}
	return all
}

func (g *globals) askForLetters(ctx context.Context, q api.DeadQuery) (listed []data.Letter, total int, err error) {
	host, err := g.client()
	if err != nil {
		return nil, 0, err
	}
	list, err := host.Dead(ctx, q)
	listed = make([]data.Letter, len(list.Letters))
	for i := 0; err == nil && i < len(listed); i++ {
		err = json.Unmarshal(list.Letters[i], &listed[i])
	}
	return listed, list.Waiting, err
}

func lettersAnswer(listed []data.Letter, total int, err error) (answer, error) {
	if err != nil {
		return answer{}, err
	}
	var text strings.Builder
	for _, l := range listed {
		content := cmp.Or(string(l.Record), l.Text)
		if l.File != "" {
			content = fmt.Sprintf("%s:%d: %s", l.File, l.Line, content)
		}
		fmt.Fprintf(&text, "%s  %s  %s  %s\n    %.300s\n", l.ID, l.Time.Format(time.RFC3339), observe.Subject(l.Pipeline, l.Node), l.Cause, content)
	}
	fmt.Fprintf(&text, "%d waiting, %d listed", total, len(listed))
	return answer{data: listed, text: text.String()}, nil
}

func (g *globals) resendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resend PIPELINE/NODE [ID...]",
		Short: "Send dead letters into the node that rejected them: those named, or all of this run",
		Args:  cobra.MinimumNArgs(1),
	}
	mended := cmd.Flags().String("mended", "", "send the letters in this `file`, which is what qmctl dead --json gave, edited")
	cmd.RunE = g.calling(func(cmd *cobra.Command, args []string, host *api.Client) (_ answer, err error) {
		request := record.Resend{Subject: args[0]}
		if *mended != "" {
			if request.Letters, err = readMended(g.path(*mended)); err != nil {
				return answer{}, exit.With(exit.WrongUsage, err)
			}
		}
		for _, id := range args[1:] {
			request.Letters = append(request.Letters, record.ResentLetter{ID: id})
		}
		outcome, err := host.Resend(cmd.Context(), request)
		if err != nil {
			return answer{}, err
		}
		return answer{data: outcome, text: fmt.Sprintf("%d sent into %s, %d left", outcome.Sent, args[0], outcome.Left)}, nil
	})
	return cmd
}

func readMended(path string) (mended []record.ResentLetter, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var letters []data.Letter
	if err := json.Unmarshal(text, &letters); err != nil {
		return nil, fmt.Errorf("%s is not a list such as qmctl dead --json gives: %w", path, err)
	} else if len(letters) == 0 {
		return nil, fmt.Errorf("%s lists no letter", path)
	}
	for _, l := range letters {
		if l.Exact != nil && l.Record == nil {
			return nil, fmt.Errorf("%s: the text of %s was not valid UTF-8; mend it and remove text_base64, or give a record", path, l.ID)
		}
		mended = append(mended, record.ResentLetter{ID: l.ID, Record: string(l.Record), Text: l.Text})
	}
	return mended, nil
}
