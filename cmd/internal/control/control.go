// Package control is qmctl.
package control

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/report"
	"github.com/qualimaster/qualimaster/cmd/internal/version"
)

// globals are the flags that every command takes.
type globals struct {
	dir    string
	server string
	ca     string
	json   bool
}

// answer is what a command has to say, for a program and for a person.
type answer struct {
	data any
	text string
}

// Command returns qmctl's command line.
func Command() *cobra.Command {
	g := &globals{}
	root := &cobra.Command{Use: "qmctl", Short: "Make, check and test QualiMaster projects, and steer a running host", Version: version.String()}
	root.PersistentFlags().StringVarP(&g.dir, "project", "C", ".", "the project's `folder`")
	root.PersistentFlags().StringVar(&g.server, "server", "", "the `URL` of a host, instead of the project's own; its token comes from "+tokenVariable)
	root.PersistentFlags().StringVar(&g.ca, "ca", os.Getenv(caVariable), "a PEM `file` of the authorities that vouch for --server; also "+caVariable)
	root.PersistentFlags().BoolVar(&g.json, "json", false, "print JSON")

	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Without a host:", g.initCommand(), g.validateCommand(), g.schemaCommand(), g.generateCommand(), g.graphCommand(), g.testCommand(), g.simulateCommand(), g.predictCommand(), g.incidentCommand(), g.deadCommand(), g.accountCommand(), g.tokenCommand(), g.versionCommand())
	group("With or without a host:", g.profileCommand(), g.reflectCommand(), g.forecastCommand(), g.pluginCommand())
	group("Ask a host:", g.statusCommand(), g.topCommand(), g.consoleCommand(), g.tapCommand(), g.explainCommand(), g.decisionsCommand(), g.tacticsCommand(), g.revisionsCommand())
	group("Steer a host:", append(g.orderCommands(), g.applyCommand(), g.resendCommand())...)
	group("As an application:", g.describeCommand(), g.requestCommand())
	return root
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

func (g *globals) project() (project.Project, error) {
	p, err := project.At(g.dir)
	return p, exit.With(exit.WrongUsage, err)
}

// path resolves an argument from the project's folder, as git does after -C.
func (g *globals) path(argument string) string {
	if filepath.IsAbs(argument) {
		return argument
	}
	return filepath.Join(g.dir, argument)
}
