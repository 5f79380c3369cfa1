package control

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/report"
)

// answer is what a command has to say, for a program and for a person.
type answer struct {
	data any
	text string
}

// answering prints a command's answer, which may come together with an error.
// With --json there is always one document: the answer, or else the error.
func (g *globals) answering(do func(cmd *cobra.Command, args []string) (answer, error)) func(*cobra.Command, []string) error {
	return exit.Running(func(cmd *cobra.Command, args []string) error {
		a, err := do(cmd, args)
		if !g.json {
			if a.text != "" {
				fmt.Fprintln(cmd.OutOrStdout(), report.Printable(a.text))
			}
			return err
		}
		if a.data == nil && err != nil {
			a.data = map[string]string{"error": err.Error()}
		}
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return errors.Join(err, encoder.Encode(a.data))
	})
}

// keeping is answering for a command that works on the state folder, with or without a host.
func (g *globals) keeping(do func(*cobra.Command, []string, project.State) (answer, error)) func(*cobra.Command, []string) error {
	return g.answering(func(cmd *cobra.Command, args []string) (answer, error) {
		p, err := g.project()
		if err != nil {
			return answer{}, err
		}
		if g.server != "" {
			return answer{}, exit.With(exit.WrongUsage, errors.New("this works on the project's folder, not through --server; run it on the host's machine"))
		}
		if err := p.Exists(); err != nil {
			return answer{}, exit.With(exit.WrongUsage, err)
		}
		if err := p.State().Make(); err != nil {
			return answer{}, err
		}
		return do(cmd, args, p.State())
	})
}

// done is the answer of a command that has nothing more to say.
func done(verb, name string, err error) (answer, error) {
	return worded(func(map[string]string) string { return verb + " " + name })(map[string]string{verb: name}, err)
}

// worded makes an answer of a call's results.
func worded[T any](word func(T) string) func(T, error) (answer, error) {
	return func(data T, err error) (answer, error) {
		if err != nil {
			return answer{}, err
		}
		return answer{data: data, text: word(data)}, nil
	}
}
