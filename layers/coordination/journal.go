package coordination

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/google/renameio/v2"

	"github.com/qualimaster/qualimaster/engine/command"
)

const journalVersion = 1

// Journal keeps what plans have made of the pipelines, and the plans under way, across a crash.
// A plan's changes are stored together once it has ended, so a restart never finds half of one.
type Journal struct {
	// Tenure is set before the first use if the journal follows a cluster's leadership.
	Tenure Tenure

	file string
	log  *slog.Logger

	mu      sync.Mutex
	content journalContent
	stale   bool // the last write failed
}

// Tenure is the time for which a coordinator is the one that counts.
type Tenure interface {
	// Over reports whether the journal's file is another's by now.
	Over() bool
	// Permit is Commit before a plan, which an error rejects.
	Permit() error
	// Commit returns once the next coordinator would find the file as it is.
	Commit() error
}

type forLife struct{}

func (forLife) Over() bool    { return false }
func (forLife) Permit() error { return nil }
func (forLife) Commit() error { return nil }

type journalContent struct {
	Version    int                    `json:"version"`
	Departures map[string][]departure `json:"departures,omitempty"` // by pipeline
	UnderWay   []command.Plan         `json:"under_way,omitempty"`
}

// OpenJournal reads the journal in a file, which need not exist.
func OpenJournal(file string, log *slog.Logger) (*Journal, error) {
	j := &Journal{Tenure: forLife{}, file: file, log: log, content: journalContent{Version: journalVersion}}
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return j, nil
	} else if err != nil {
		return nil, err
	}
	if j.content, err = parseJournal(data); err != nil {
		return nil, fmt.Errorf("%s: %w; delete it to resume with the model's algorithms, sizes and parameters", file, err)
	}
	return j, nil
}

func parseJournal(data []byte) (content journalContent, err error) {
	err = json.Unmarshal(data, &content)
	switch {
	case content.Version != journalVersion && (err == nil || content.Version != 0):
		return content, fmt.Errorf("it has version %d, and this program reads %d", content.Version, journalVersion)
	case err != nil:
		return content, fmt.Errorf("it is damaged (%w)", err)
	}
	return content, nil
}

// begin notes a plan before its first step. One with a single step cannot be half done, and the
// answer to a starting pipeline is asked for again.
func (j *Journal) begin(plan command.Plan) {
	if len(plan.Commands) > 1 && plan.Answers == "" {
		j.update(func(c *journalContent) bool {
			c.UnderWay = append(c.UnderWay, plan)
			return true
		})
	}
}

// end strikes a plan out, and replaces the departures of some pipelines.
func (j *Journal) end(plan string, departures map[string][]departure) {
	j.update(func(c *journalContent) (changed bool) {
		if at := slices.IndexFunc(c.UnderWay, func(p command.Plan) bool { return p.ID == plan }); at >= 0 {
			c.UnderWay, changed = slices.Delete(c.UnderWay, at, at+1), true
		}
		if c.Departures == nil {
			c.Departures = map[string][]departure{}
		}
		for pipeline, now := range departures {
			changed = changed || !slices.Equal(c.Departures[pipeline], now)
			if c.Departures[pipeline] = now; now == nil {
				delete(c.Departures, pipeline)
			}
		}
		return changed
	})
}

// takeUnfinished strikes out the plans that it returns, so that one which brings the host down is tried only once more.
func (j *Journal) takeUnfinished() (plans []command.Plan) {
	j.update(func(c *journalContent) bool {
		plans, c.UnderWay = c.UnderWay, nil
		return len(plans) > 0
	})
	return plans
}

func (j *Journal) unfinished() []command.Plan {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.content.UnderWay)
}

func (j *Journal) departures(pipeline string) []departure {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.content.Departures[pipeline]
}

// update stores an edit, if it changed anything. A full disk does not hold up a plan, which may be its cure.
func (j *Journal) update(edit func(*journalContent) (changed bool)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !edit(&j.content) && !j.stale || j.Tenure.Over() {
		return
	}
	err := j.write()
	if err != nil && !j.stale {
		j.log.Error("cannot write the journal of plans; a restart would undo the latest changes", "cause", err)
	}
	j.stale = err != nil
}

func (j *Journal) write() error {
	data, err := json.Marshal(j.content)
	if err != nil {
		return err
	}
	return renameio.WriteFile(j.file, append(data, '\n'), 0o600, renameio.WithTempDir(filepath.Dir(j.file)))
}
