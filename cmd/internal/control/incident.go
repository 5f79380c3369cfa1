package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/bindings"
	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/layers/adaptation"
	"github.com/qualimaster/qualimaster/layers/adaptation/recording"
	"github.com/qualimaster/qualimaster/layers/adaptation/scenario"
	"github.com/qualimaster/qualimaster/layers/adaptation/scenario/incident"
)

// maxWindow limits --before and --after.
const maxWindow = time.Hour

// incidentFlags is the command line of incident.
type incidentFlags struct {
	*globals
	id            int64
	before, after time.Duration
	output        string
}

// writtenIncident is what incident has done.
type writtenIncident struct {
	File     string        `json:"file"`
	Decision int64         `json:"decision"`
	Revision string        `json:"policy_revision"`
	Before   time.Duration `json:"before_ns"`
	After    time.Duration `json:"after_ns"`
	// Passes is against the scripts that are now beside the file.
	Passes bool   `json:"passes"`
	Note   string `json:"note,omitempty"`
}

func (g *globals) incidentCommand() *cobra.Command {
	f := &incidentFlags{globals: g}
	cmd := &cobra.Command{
		Use: "incident [ID]", Short: "Turn a logged decision into a test; by default, the latest that a script made",
		Args: cobra.MatchAll(cobra.MaximumNArgs(1), f.readArguments),
		RunE: g.answering(func(cmd *cobra.Command, _ []string) (answer, error) {
			written, err := f.write(cmd.Context())
			if err != nil {
				return answer{}, err
			}
			return answer{data: written, text: written.String()}, nil
		}),
	}
	cmd.Flags().DurationVar(&f.before, "before", 30*time.Second, "the `time` to cover before the decision")
	cmd.Flags().DurationVar(&f.after, "after", 10*time.Second, "the `time` to cover after it")
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "the `file` to write, instead of scripts/incident_ID_test.yaml")
	return cmd
}

func (f *incidentFlags) readArguments(_ *cobra.Command, args []string) (err error) {
	if min(f.before, f.after) < 0 || max(f.before, f.after) > maxWindow {
		return fmt.Errorf("--before and --after are from 0s to %s", maxWindow)
	}
	if filepath.Ext(f.output) == ".lua" {
		return errors.New("the test is YAML; end its name in _test.yaml")
	}
	for _, arg := range args {
		if f.id, err = strconv.ParseInt(strings.TrimPrefix(arg, "#"), 10, 64); err != nil || f.id < 1 {
			return fmt.Errorf("%q is not the number of a decision, as qmctl decisions shows them", arg)
		}
	}
	return nil
}

func (f *incidentFlags) write(ctx context.Context) (w writtenIncident, err error) {
	sandbox := bindings.NewSandbox()
	defer sandbox.Close()
	in, file, err := f.find(sandbox)
	if err != nil {
		return w, exit.With(exit.WrongUsage, err)
	}
	made, err := in.Scenario(ctx, f.before, f.after)
	if err != nil {
		return w, err
	}
	if err := create(file, made.Text); err != nil {
		return w, err
	}
	results, err := scenario.Run(ctx, []string{file}, project.TestOptions(sandbox, scenario.CoverNone))
	return writtenIncident{file, in.Decision.ID, in.Decision.Revision, made.Before, made.After, results.Passed(), made.Note}, err
}

// find returns the incident, and the file to write it to.
func (f *incidentFlags) find(sandbox *bindings.Sandbox) (in *incident.Incident, file string, err error) {
	p, err := f.project()
	if err != nil {
		return nil, "", err
	}
	in = &incident.Incident{Recording: filepath.Join(p.State().Dir, recording.Dir)}
	in.Load = func(revision string) (adaptation.Policy, error) {
		return project.KeptPolicy(sandbox, in.Recording, revision)
	}
	if in.Model, err = p.Model(); err != nil {
		return nil, "", err
	}
	if in.Decision, err = incident.Find(in.Recording, f.id); err != nil {
		if p.State().Clustered() {
			err = fmt.Errorf("%w; in a cluster each host records only while it leads, so ask in the folder of the one that led then", err)
		}
		return nil, "", err
	}
	for _, pipeline := range in.Model.Pipelines {
		if pipeline.Job != nil && in.Decision.Concerns(pipeline.Name) {
			return nil, "", fmt.Errorf("decision #%d is about a Flink job, and cannot be made a test; qmctl test --replay decides it again", in.Decision.ID)
		}
	}
	if p.State().Clustered() && slices.ContainsFunc(in.Decision.Commands, isPlacement) {
		return nil, "", fmt.Errorf("decision #%d is about the cluster's workers, and cannot be made a test; qmctl test --replay decides it again", in.Decision.ID)
	}
	file = f.path(cmp.Or(f.output, filepath.Join(project.ScriptsDir, fmt.Sprintf("incident_%d_test.yaml", in.Decision.ID))))
	folder, err := filepath.Abs(filepath.Dir(file))
	if err == nil {
		in.ModelPath, err = filepath.Rel(folder, filepath.Join(p.Dir, project.ModelFile))
	}
	return in, file, err
}

// create never overwrites, and leaves no part of a file.
func create(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return exit.With(exit.WrongUsage, fmt.Errorf("%s exists; name another file with -o", path))
	} else if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func (w writtenIncident) String() string {
	const shown = 100 * time.Millisecond
	lines := []string{fmt.Sprintf("wrote %s: decision #%d, from %s before it to %s after", w.File, w.Decision, w.Before.Round(shown), w.After.Round(shown))}
	if w.Note != "" {
		lines = append(lines, w.Note)
	}
	if w.Passes {
		return strings.Join(append(lines, "it passes; make it expect what should have happened, then mend the scripts"), "\n")
	}
	return strings.Join(append(lines, fmt.Sprintf(
		"it passes against revision %s, which made the decision, but not against the scripts in its own folder, which a test runs; qmctl test %s shows how", w.Revision, w.File)), "\n")
}

func isPlacement(spelt string) bool {
	op, _, _ := strings.Cut(spelt, " ")
	return slices.Contains([]command.Op{command.Migrate, command.Drain, command.Provision}, command.Op(op))
}
