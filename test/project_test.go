package test

import (
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/test/internal/tally"
)

// project is a project's folder, with the means to run the binaries in it.
type project struct {
	*testing.T
	dir string
	// leisurely makes it look less often and wait longer, for what takes many seconds.
	leisurely bool
}

// newProject takes the name and the text of each file in turn. Its test runs beside the others.
func newProject(t *testing.T, files ...string) project {
	t.Parallel()
	p := project{T: t, dir: t.TempDir()}
	for i := 0; i < len(files); i += 2 {
		p.write(files[i], files[i+1])
	}
	return p
}

func (p project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p project) write(name, text string) {
	p.Helper()
	path := filepath.Join(p.dir, name)
	p.must(os.MkdirAll(filepath.Dir(path), 0o755))
	p.must(os.WriteFile(path, []byte(text), 0o644))
}

func (p project) read(name string) string {
	p.Helper()
	text, err := os.ReadFile(filepath.Join(p.dir, name))
	p.must(err)
	return string(text)
}

// soFar is read for a file that need not be there yet.
func (p project) soFar(name string) string {
	text, _ := os.ReadFile(filepath.Join(p.dir, name))
	return string(text)
}

func (p project) edit(name, old, replacement string) {
	p.Helper()
	text := p.read(name)
	p.expectText(text, old)
	p.write(name, strings.Replace(text, old, replacement, 1))
}

// rows returns a CSV file's records by column name.
func (p project) rows(name string) []map[string]string {
	p.Helper()
	lines, err := csv.NewReader(strings.NewReader(p.read(name))).ReadAll()
	p.must(err)
	return tally.Rows(lines)
}

func (p project) number(text string) float64 {
	p.Helper()
	value, err := strconv.ParseFloat(text, 64)
	p.must(err)
	return value
}

// command returns a command line that runs with more variables, and keeps the accounts' key beside the project.
func (p project) command(line string, variables ...string) *exec.Cmd {
	words := strings.Fields(line)
	cmd := exec.CommandContext(p.Context(), filepath.Join(binaries, words[0]), words[1:]...)
	cmd.Dir = p.dir
	cmd.Env = append(append(cmd.Environ(), "QM_KEY_FILE="+p.dir+".key"), variables...)
	return cmd
}

// run runs a command line, expects its exit status and some texts in its output, and returns that.
func (p project) run(status int, line string, texts ...string) string {
	p.Helper()
	return p.finish(status, p.command(line), texts...)
}

// finish is run for a prepared command.
func (p project) finish(status int, cmd *exec.Cmd, texts ...string) string {
	p.Helper()
	output, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != status {
		p.Fatalf("%s: exit status %d, want %d\n%s", cmd, got, status, output)
	}
	p.expectText(string(output), texts...)
	return string(output)
}

// shell runs lines as a user types them, with no network for go, and returns what they print.
func (p project) shell(lines string) string {
	p.Helper()
	cmd := exec.CommandContext(p.Context(), "sh", "-ec", lines)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "GOPROXY=off", "PATH="+binaries+":"+os.Getenv("PATH"))
	return p.finish(0, cmd)
}

func (p project) expectText(text string, parts ...string) {
	p.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			p.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

func (p project) await(what string, holds func() bool) {
	p.Helper()
	patience, rest := time.Minute, 50*time.Millisecond
	if p.leisurely {
		patience, rest = 3*time.Minute, 700*time.Millisecond
	}
	deadline := time.Now().Add(patience)
	for asked := time.Now(); !holds(); asked = time.Now() {
		if time.Now().After(deadline) {
			status, _ := p.command("qmctl status").CombinedOutput()
			decisions, _ := p.command("qmctl decisions --all").CombinedOutput()
			p.Fatalf("still waiting until %s\n%s\n%s", what, status, decisions)
		}
		// A condition that starts a program must not take a core from what it waits for.
		time.Sleep(rest + min(2*time.Since(asked), 500*time.Millisecond))
	}
}

// awaitText waits until a file that is being written has a text.
func (p project) awaitText(name, part string) {
	p.Helper()
	p.await(fmt.Sprintf("%s has %q", name, part), func() bool { return strings.Contains(p.soFar(name), part) })
}

// awaitOutput runs a command line until it succeeds and prints a text.
func (p project) awaitOutput(line, part string) {
	p.Helper()
	p.await(fmt.Sprintf("%s prints %q", line, part), func() bool {
		output, err := p.command(line).Output()
		return err == nil && strings.Contains(string(output), part)
	})
}

// expectTally wants the ids from 0 on, each once and in order within its key, with n right.
func (p project) expectTally(name string, keys int) []map[string]string {
	p.Helper()
	rows := p.rows(name)
	if err := tally.Check(rows, keys); err != nil {
		p.Fatalf("%s: %v", name, err)
	}
	return rows
}
