// Package control is qmctl.
package control

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/version"
	"github.com/qualimaster/qualimaster/engine/model"
)

// globals are the flags that every command takes.
type globals struct {
	dir    string
	server string
	ca     string
	json   bool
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
			if cmd.GroupID = title; cmd.ValidArgs == nil {
				cmd.ValidArgsFunction = g.completeNames
			}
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

// family is a command that only holds others.
func family(name, doc string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: doc, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(members...)
	return cmd
}

func (g *globals) project() (project.Project, error) {
	p, err := project.At(g.dir)
	return p, exit.With(exit.WrongUsage, err)
}

// modelled returns the project with its model.
func (g *globals) modelled() (project.Project, *model.Model, error) {
	p, err := g.project()
	if err != nil {
		return p, nil, err
	}
	m, err := p.Model()
	return p, m, exit.With(exit.WrongUsage, err)
}

// path resolves an argument from the project's folder, as git does after -C.
func (g *globals) path(argument string) string {
	if filepath.IsAbs(argument) {
		return argument
	}
	return filepath.Join(g.dir, argument)
}
