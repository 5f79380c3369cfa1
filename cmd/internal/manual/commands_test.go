package manual

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/qualimaster/qualimaster/cmd/internal/control"
	"github.com/qualimaster/qualimaster/cmd/internal/daemon"
)

var programs = map[string]func() *cobra.Command{"qmd": daemon.Command, "qmctl": control.Command}

// find returns the subcommand that some words name, and the words that are left for it.
func find(words []string) (*cobra.Command, []string, error) {
	program := programs[path.Base(words[0])]()
	program.InitDefaultCompletionCmd()
	program.InitDefaultVersionFlag()
	cmd, rest, err := program.Find(words[1:])
	cmd.InitDefaultHelpFlag()
	return cmd, rest, err
}

// checkLine does all that the program would before it acts.
func checkLine(words []string) error {
	cmd, rest, err := find(words)
	if err = cmp.Or(err, cmd.ParseFlags(rest)); err != nil || cmd.Flags().Changed("help") || cmd.Flags().Changed("version") && !cmd.HasParent() {
		return err
	}
	if cmd.HasSubCommands() {
		return fmt.Errorf("%s needs one of its subcommands", cmd.CommandPath())
	}
	return errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

// checkMention lets prose leave out arguments, and stand in for values.
func checkMention(words []string) error {
	cmd, rest, err := find(words)
	if err != nil {
		return err
	}
	for _, word := range rest {
		name, _, _ := strings.Cut(strings.Trim(word, "[]"), "=")
		if long, is := strings.CutPrefix(name, "--"); is && cmd.Flag(long) == nil {
			return fmt.Errorf("%s has no flag %s", cmd.CommandPath(), name)
		}
	}
	return nil
}

// calls returns the words of each command in a shell script, less quotes and sudo.
func calls(script string) (all [][]string, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		call, is := node.(*syntax.CallExpr)
		if !is || len(call.Args) == 0 {
			return true
		}
		var words []string
		for _, arg := range call.Args {
			word := script[arg.Pos().Offset():arg.End().Offset()]
			if len(arg.Parts) == 1 && strings.ContainsAny(word[:1], `'"`) {
				word = word[1 : len(word)-1]
			}
			words = append(words, word)
		}
		if ours := slices.IndexFunc(words, isProgram); ours > 0 && words[0] == "sudo" && !slices.Contains(words, "install") {
			words = words[ours:]
		}
		all = append(all, words)
		return true
	})
	return all, nil
}

func isProgram(word string) bool { return programs[path.Base(word)] != nil }

var prompted = regexp.MustCompile(`(?m)^\$ (.*\n)`)

// script returns what a block has for a shell.
func (e excerpt) script() (script string) {
	if e.language == "sh" {
		return e.text
	}
	for _, line := range prompted.FindAllStringSubmatch(e.text, -1) {
		script += line[1]
	}
	return script
}

var target = regexp.MustCompile(`^\w[\w-]*$`)

// checkTarget reads up to the first word that is no target.
func checkTarget(words []string) error {
	makefile := string(must(os.ReadFile(root + "/Makefile")))
	for _, word := range words[1:] {
		if !target.MatchString(word) {
			break
		}
		if !strings.Contains(makefile, "\n"+word+":") {
			return fmt.Errorf("there is no target %s", word)
		}
	}
	return nil
}

func TestEveryCommandInTheManualIsOneThatTheProgramsTake(t *testing.T) {
	checked := 0
	check := func(at excerpt, words []string, ours func([]string) error) {
		var err error
		switch {
		case len(words) > 0 && isProgram(words[0]):
			checked, err = checked+1, ours(words)
		case len(words) > 0 && words[0] == "make":
			checked, err = checked+1, checkTarget(words)
		}
		if err != nil {
			t.Errorf("%s: %s: %v", at.place, strings.Join(words, " "), err)
		}
	}
	for _, p := range pages(t) {
		for _, block := range p.blocks {
			lines, err := calls(block.script())
			if err != nil {
				t.Errorf("%s: %v", block.place, err)
			}
			for _, words := range lines {
				check(block, words, checkLine)
			}
		}
		for _, span := range p.spans {
			check(span, strings.Fields(span.text), checkMention)
		}
	}
	expectAtLeast(t, 200, checked)
}

func TestWrongCommandsAreNoticed(t *testing.T) {
	for _, script := range []string{
		"qmctl statsu", "qmctl status --al", "bin/qmctl scale switch/work", "qmd run a b", "qmctl account", "qmctl token revoke",
		"qmctl tap p/n -n ten", "QM_TOKEN=x qmctl -C", "sudo -u someone qmd walk", "true | qmd run --tls_cert 'a b'",
	} {
		if lines := must(calls(script)); checkLine(lines[len(lines)-1]) == nil {
			t.Errorf("%s passes", script)
		}
	}
	if checkMention(strings.Fields("qmctl test --covre")) == nil || checkTarget(strings.Fields("make dits")) == nil {
		t.Error("a wrong mention passes")
	}
}
