package control

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/cmd/internal/chart"
	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/cmd/internal/report"
	"github.com/qualimaster/qualimaster/cmd/internal/simulation"
	"github.com/qualimaster/qualimaster/layers/adaptation"
	"github.com/qualimaster/qualimaster/layers/adaptation/scenario"
	"github.com/qualimaster/qualimaster/layers/target/simulated"
)

// simulateFlags is the command line of simulate.
type simulateFlags struct {
	*globals
	workload, load, chart      string
	policies, set, sweep, with []string
	learned                    bool
	options                    simulation.Options
}

// workloadFlags each give one value of the workload.
var workloadFlags = []struct {
	name, key, usage string
	isPath           bool
}{
	{"trace", "load.trace", "a `file` of times and values, as the load of every source", true},
	{"first-row", "load.first_row", "begin at this `row` of the trace, counting from 1", false},
	{"rows", "load.rows", "take at most this `number` of its rows", false},
	{"time-column", "load.time_column", "the `name` of the trace's column of times", false},
	{"value-column", "load.value_column", "the `name` of its column of values", false},
	{"time-format", "load.time_format", "the `format` of its times, as in %d/%m/%Y %H:%M or unix_ms", false},
	{"recording", "recording", "take loads and figures from the recorded run at this `path`", true},
	{"duration", "duration", "the `time` to simulate; by default that of the load, or 10m", false},
	{"start-up", "defaults.start_up", "the `time` until new tasks work", false},
	{"pause", "defaults.pause", "the `time` for which a change stops a node", false},
	{"noise", "noise", "the standard deviation of measurements, as a `share` of them", false},
	{"seed", "seed", "the `number` that noise, gaps and jitter follow from", false},
}

func (g *globals) simulateCommand() *cobra.Command {
	s := &simulateFlags{globals: g}
	cmd := &cobra.Command{
		Use: "simulate", Short: "Run policies against a load, with a simulated target that their actions change",
		Example: `  qmctl simulate --load step,rate=500,to=3000,at=1m --decisions
  qmctl simulate --workload a1 --trace night.csv --policy shipped,flink,hpa --chart night.svg
  qmctl simulate --workload a1 --trace night.csv --policy ds2 --sweep headroom=0:2:0.25`,
		Args: cobra.NoArgs, RunE: g.answering(s.simulate),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&s.policies, "policy", nil, "`policies` to compare: project, shipped, flink, ds2, hpa, keda, static, the PATH of scripts, or shipped+PATH")
	flags.StringArrayVar(&s.set, "set", nil, "give a setting of the scripts a value: `NAME=VALUE`, or POLICY.NAME=VALUE")
	flags.StringArrayVar(&s.sweep, "sweep", nil, "run with each of a setting's values: `NAME=A,B,C` or NAME=FROM:TO:STEP")
	flags.StringVar(&s.workload, "workload", "", "a `file` with loads, figures and events; or a1, which needs no project")
	flags.StringVar(&s.load, "load", "", "the `load` of every source: records a second, or a shape as in step,rate=500,to=3000,at=1m")
	for _, f := range workloadFlags {
		flags.String(f.name, "", f.usage)
	}
	flags.StringArrayVar(&s.with, "with", nil, "any other value of the workload: `KEY=VALUE`, as in load.mean=500 or switch/work.service_time=2ms")
	flags.BoolVar(&s.learned, "learned", false, "begin with the profiles and thresholds that the project has saved")
	flags.BoolVar(&s.options.Decisions, "decisions", false, "also give each decision with its reasons")
	flags.StringVar(&s.chart, "chart", "", "draw the runs into this SVG or PNG `file`")
	flags.StringVar(&s.options.Record, "record", "", "save the run in this `folder`, as a host's recording")
	return cmd
}

func (s *simulateFlags) simulate(cmd *cobra.Command, _ []string) (answer, error) {
	w, trials, err := s.prepare(cmd)
	if err != nil {
		return answer{}, exit.With(exit.WrongUsage, err)
	}
	if os.Getenv("GOGC") == "" {
		defer debug.SetGCPercent(debug.SetGCPercent(400)) // little is live, and each tick leaves garbage
	}
	outcomes, err := simulation.RunAll(cmd.Context(), w, trials, s.options)
	if _, refused := errors.AsType[scenario.RefusedError](err); refused {
		return answer{}, exit.With(exit.WrongUsage, err)
	} else if err != nil {
		return answer{}, err
	}
	if s.chart != "" {
		err = drawRuns(s.path(s.chart), outcomes)
	}
	for _, o := range outcomes {
		if len(o.Faults) > 0 {
			err = errors.Join(err, fmt.Errorf("%s: a script failed in the run:\n%s", o.Title, strings.Join(o.Faults, "\n")))
		}
	}
	data := struct {
		*simulation.Outcome
		Runs  []simulation.Outcome `json:"runs,omitempty"`
		Notes []string             `json:"notes,omitempty"`
	}{Runs: outcomes, Notes: w.Notes}
	if len(outcomes) == 1 && len(s.sweep) == 0 {
		data.Outcome, data.Runs = &outcomes[0], nil
	}
	return answer{data: data, text: report.Simulations(outcomes, w.Notes)}, err
}

func (s *simulateFlags) prepare(cmd *cobra.Command) (*simulated.Workload, []simulation.Trial, error) {
	finder, err := s.finder(cmd)
	if err != nil {
		return nil, nil, err
	}
	if s.learned {
		if s.options.Profiles, err = adaptation.LoadProfiles(finder.Project.State().Dir); err != nil {
			return nil, nil, err
		}
	}
	overrides, err := s.overrides(cmd)
	if err != nil {
		return nil, nil, err
	}
	w, err := simulation.ReadWorkload(s.workload, finder.Model, overrides)
	if err != nil {
		return nil, nil, err
	}
	policies := make([]simulation.Policy, len(s.policies))
	for i, name := range s.policies {
		if policies[i], err = finder.Find(name); err != nil {
			return nil, nil, err
		}
	}
	trials, err := simulation.Trials(policies, slices.Concat(s.set, s.sweep))
	if err != nil {
		return nil, nil, err
	}
	return w, trials, s.checkOutputs(len(trials))
}

// finder loads the model, and settles which workload and policies are meant.
func (s *simulateFlags) finder(cmd *cobra.Command) (finder simulation.Policies, err error) {
	if finder.Project, err = s.project(); err != nil {
		return finder, err
	}
	finder.Path = s.path
	byDefault := simulation.Own
	if strings.EqualFold(s.workload, simulation.A1) {
		if !cmd.Flags().Changed("trace") && s.load == "" {
			return finder, errors.New("workload a1 needs a load; give --trace FILE, with a timestamp and a value in each row")
		}
		s.workload, byDefault = simulation.A1, simulation.Shipped
		finder.Model, err = simulated.A1Model()
	} else {
		if s.workload != "" {
			s.workload = s.path(s.workload)
		}
		finder.Model, err = finder.Project.SeenModel(s.path(cmd.Flags().Lookup("recording").Value.String()))
	}
	if len(s.policies) == 0 {
		s.policies = []string{byDefault}
	}
	return finder, err
}

func (s *simulateFlags) overrides(cmd *cobra.Command) (overrides []simulation.Override, err error) {
	if s.load != "" {
		if cmd.Flags().Changed("trace") {
			return nil, errors.New("--trace and --load both give the load; to scale a trace, use --with load.mean=RATE")
		}
		overrides = simulation.LoadOverrides("--load", s.load)
	}
	for _, f := range workloadFlags {
		flag := cmd.Flags().Lookup(f.name)
		if !flag.Changed {
			continue
		}
		value := flag.Value.String()
		if f.isPath {
			if value, err = filepath.Abs(s.path(value)); err != nil {
				return nil, err
			}
		}
		overrides = append(overrides, simulation.Override{Flag: "--" + f.name, Key: f.key, Value: value})
	}
	for _, assignment := range s.with {
		key, value, found := strings.Cut(assignment, "=")
		if !found {
			return nil, fmt.Errorf("--with %s: write it as KEY=VALUE, as in switch/work.service_time=2ms", assignment)
		}
		overrides = append(overrides, simulation.Override{Flag: "--with " + key, Key: key, Value: value})
	}
	return overrides, nil
}

func (s *simulateFlags) checkOutputs(runs int) error {
	if s.options.Record != "" {
		s.options.Record = s.path(s.options.Record)
		if entries, _ := os.ReadDir(s.options.Record); len(entries) > 0 {
			return fmt.Errorf("--record: %s is not empty; name a new folder", s.options.Record)
		} else if runs > 1 {
			return fmt.Errorf("--record saves one run, and these are %d; give one policy, and no --sweep", runs)
		}
	}
	if s.chart != "" {
		return chart.CheckPath(s.chart)
	}
	return nil
}
