package control

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/report"
	"github.com/qualimaster/qualimaster/layers/data/account"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

func (g *globals) accountCommand() *cobra.Command {
	return family("account", "Keep the credentials of sources and sinks", &cobra.Command{
		Use: "set NAME FIELD[=@FILE]...", Short: "Store fields of an account", Args: cobra.MinimumNArgs(2),
		Long: "Store fields of an account: " + strings.Join(account.Fields, ", ") + `.

Each value is asked for, or read from standard input (a line each, if there are several), or from @FILE.`,
		RunE: g.keeping(g.setAccount),
	}, &cobra.Command{
		Use: "list", Short: "List the accounts and their fields, without the values", Args: cobra.NoArgs,
		RunE: g.keeping(func(_ *cobra.Command, _ []string, state project.State) (answer, error) {
			return worded(report.Accounts)(state.Accounts().List())
		}),
	}, &cobra.Command{
		Use: "remove NAME", Short: "Delete a stored account", Args: cobra.ExactArgs(1),
		RunE: g.keeping(func(_ *cobra.Command, args []string, state project.State) (answer, error) {
			return done("removed", args[0], state.Accounts().Remove(args[0]))
		}),
	})
}

func (g *globals) setAccount(cmd *cobra.Command, args []string, state project.State) (answer, error) {
	name := args[0]
	if err := account.CheckName(name); err != nil {
		return answer{}, exit.With(exit.WrongUsage, err)
	}
	fields, err := g.readFields(cmd, args[1:])
	if err != nil {
		return answer{}, exit.With(exit.WrongUsage, err)
	}
	return done("stored", name, state.Accounts().Set(name, fields))
}

func (g *globals) readFields(cmd *cobra.Command, args []string) (sdk.Account, error) {
	fields := sdk.Account{}
	var typed []string
	for _, arg := range args {
		field, path, inFile := strings.Cut(arg, "=@")
		if err := account.CheckField(field); err != nil {
			return nil, err
		}
		if !inFile {
			typed = append(typed, field)
			continue
		}
		file, err := os.Open(g.path(path))
		if err != nil {
			return nil, err
		}
		text, err := readValue(file)
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, fmt.Errorf("%s: %w", field, err)
		}
		fields[field] = sdk.Secret(text)
	}
	values, err := askFor(cmd, typed)
	for i, value := range values {
		fields[typed[i]] = sdk.Secret(value)
	}
	return fields, err
}

// askFor returns the fields' values from the terminal, unseen, or else from standard input.
func askFor(cmd *cobra.Command, fields []string) (values []string, err error) {
	if keyboard := int(os.Stdin.Fd()); term.IsTerminal(keyboard) || len(fields) == 0 {
		for _, field := range fields {
			cmd.PrintErrf("%s: ", field)
			value, err := term.ReadPassword(keyboard)
			if cmd.PrintErrln(); err != nil {
				return nil, err
			}
			values = append(values, string(value))
		}
		return values, nil
	}
	text, err := readValue(os.Stdin)
	if err != nil || len(fields) == 1 {
		return []string{text}, err
	}
	if values = strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n"); len(values) != len(fields) {
		return nil, fmt.Errorf("standard input has %d lines for %d fields; give a longer value as FIELD=@FILE", len(values), len(fields))
	}
	return values, nil
}

// readValue leaves out the line ends that editors and echo add.
func readValue(r io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(r, account.MaxValueBytes+1))
	if len(text) > account.MaxValueBytes {
		return "", fmt.Errorf("a value has at most %d bytes", account.MaxValueBytes)
	}
	return strings.TrimRight(string(text), "\r\n"), err
}
