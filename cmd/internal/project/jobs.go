package project

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/adaptation/recording"
	"github.com/qualimaster/qualimaster/layers/data/secure"
	"github.com/qualimaster/qualimaster/layers/target/flink"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// NewJobs returns a target for Flink jobs that knows the project's accounts.
func (p Project) NewJobs(declared func(pipeline string) *model.Pipeline) *flink.Target {
	return &flink.Target{Declared: declared, Access: p.accessTo}
}

func (p Project) accessTo(job *model.Job) (access flink.Access, err error) {
	o := sdk.Opening{With: sdk.Values{secure.AccountParam.Name: {Text: job.Account}, secure.CAParam.Name: {Text: job.CA}}}
	if job.Account != "" {
		if o.Account, err = p.State().Accounts().Get(job.Account); err != nil {
			return access, err
		}
	}
	request, err := http.NewRequest(http.MethodGet, job.Address, nil)
	if err != nil {
		return access, fmt.Errorf("address: %w", err)
	}
	if access.TLS, err = secure.TLS(o); err != nil {
		return access, err
	}
	access.Header = request.Header
	return access, secure.Authorize(request, o)
}

// SeenModel is Model, with the vertices that a recording last shows of each job. The path is as for
// FindRecording. A job that it does not show keeps the nodes that the model gives it.
func (p Project) SeenModel(path string) (*model.Model, error) {
	m, err := p.Model()
	if err != nil {
		return nil, err
	}
	for _, declared := range m.Pipelines {
		if declared.Job == nil {
			continue
		}
		for _, since := range []time.Time{time.Now(), {}} { // the last segment will mostly do
			if seen := lastSeen(path, declared.Name, since); seen != nil {
				m = m.WithVertices(seen)
				break
			}
		}
	}
	return m, nil
}

// lastSeen returns a job as it was when it first had its latest vertices, or nil.
// What is wrong with the recording is left to those who need it to report.
func lastSeen(path, pipeline string, since time.Time) (seen *observe.Pipeline) {
	dir, err := FindRecording(path)
	if err != nil {
		return nil
	}
	same := func(a, b observe.Node) bool { return a.Name == b.Name && slices.Equal(a.From, b.From) }
	for entry, err := range recording.PipelineSince(dir, pipeline, since) {
		if err != nil {
			break
		}
		p, err := entry.Snapshot.Pipeline(pipeline)
		if err == nil && p.Job != nil && p.Job.ID != "" && len(p.Nodes) > 0 && (seen == nil || !slices.EqualFunc(seen.Nodes, p.Nodes, same)) {
			seen = p
		}
	}
	return seen
}
