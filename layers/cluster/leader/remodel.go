package leader

import (
	"cmp"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/layers/cluster"
)

// preview has the pipeline's home judge it under the vault's candidate, which must be the next model.
func (t *Target) preview(next *model.Model, pipeline string, resumes bool) (preview cluster.Preview, err error) {
	pinned, err := t.Pin(next.Pipeline(pipeline))
	if err != nil {
		return preview, err
	}
	r, _ := t.run(pipeline)
	judge := t.peer(cmp.Or(pinned, r.Worker))
	if workers, _ := t.Workers(); judge == nil && pinned == "" && len(workers) > 0 {
		judge = t.peer(workers[0].Name)
	}
	if judge == nil {
		return preview, errNobodyToAsk
	}
	return ask[cluster.Preview](t.ctx, judge, "Preview", cluster.Previewing{Pipeline: pipeline, Resumes: resumes})
}

var errNobodyToAsk = errors.New("no worker is there to say whether its state fits; start its worker, or qmctl apply --fresh starts it from the beginning")

func faultOf(p *model.Pipeline, err error) fault.List {
	return fault.List{fault.At(p.Nodes[0].Place, "%s: %v", p.Name, err)}
}

// CheckConnectors finds the missing files, columns and accounts of some pipelines, as far as their workers are there.
func (t *Target) CheckConnectors(next *model.Model, pipelines []string) fault.List {
	const atOnce = 16
	found := make([]fault.List, len(pipelines))
	var checks errgroup.Group
	checks.SetLimit(atOnce)
	for i, name := range pipelines {
		checks.Go(func() error {
			preview, err := t.preview(next, name, false)
			if found[i] = preview.Faults; err != nil && !errors.Is(err, errNobodyToAsk) {
				found[i] = append(found[i], faultOf(next.Pipeline(name), err)...)
			}
			return nil
		})
	}
	_ = checks.Wait() // none fails
	return slices.Concat(found...)
}

// Preview implements coordination.Target.
func (t *Target) Preview(next *model.Model, pipeline string) model.Prospect {
	r, _ := t.run(pipeline)
	if !r.Resumes {
		return model.Prospect{Ended: r.Finished}
	}
	preview, err := t.preview(next, pipeline, true)
	if err != nil {
		preview.Misfits = faultOf(next.Pipeline(pipeline), err)
	}
	return preview.Prospect
}

// Adopt implements coordination.Target. That a pipeline begins afresh is stored when it is launched.
func (t *Target) Adopt(next *model.Model, changes []model.Change) error {
	t.update(func() {
		t.Model = next
		for _, c := range changes {
			if r := t.runs[c.Pipeline]; r != nil {
				r.last.Meters, r.Resumes = nil, r.Resumes && len(c.Misfits) == 0
			}
		}
	})
	return nil
}
