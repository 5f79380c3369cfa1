package daemon

import (
	"sync/atomic"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/coordination"
	"github.com/qualimaster/qualimaster/layers/target/flink"
)

// router gives the pipelines that are Flink jobs to their target, and all others to the host's.
// The model says where a pipeline starts; one that runs stays where it is.
type router struct {
	coordination.Target
	jobs  *flink.Target
	model *atomic.Pointer[model.Model]
}

func (h *host) route(own coordination.Target) router {
	r := router{Target: own, model: new(atomic.Pointer[model.Model])}
	r.model.Store(h.model)
	r.jobs = h.project.NewJobs(func(name string) *model.Pipeline { return r.model.Load().Pipeline(name) })
	r.jobs.Log = h.log
	return r
}

func (r router) Preview(next *model.Model, pipeline string) model.Prospect {
	if next.Pipeline(pipeline).Job != nil {
		return model.Prospect{} // Flink keeps its state
	}
	return r.Target.Preview(next, pipeline)
}

func (r router) Adopt(next *model.Model, changes []model.Change) error {
	err := r.Target.Adopt(next, changes)
	if err == nil {
		r.model.Store(next)
	}
	return err
}

func (r router) isJob(pipeline string) bool {
	p := r.jobs.Declared(pipeline)
	return p != nil && p.Job != nil
}

func (r router) Resumes(pipeline string) bool {
	return !r.isJob(pipeline) && r.Target.Resumes(pipeline)
}

func (r router) Check(pipeline string) fault.List {
	if r.isJob(pipeline) {
		return r.jobs.Check(pipeline)
	}
	return r.Target.Check(pipeline)
}

func (r router) Launch(p observe.Pipeline) ([]observe.Node, error) {
	if r.isJob(p.Name) {
		return p.Nodes, r.jobs.Watch(p.Name)
	}
	return r.Target.Launch(p)
}

func (r router) Connect(pipeline string) error {
	if r.jobs.Watches(pipeline) {
		return nil
	}
	return r.Target.Connect(pipeline)
}

func (r router) CallOff(pipeline, node string) {
	if r.jobs.Watches(pipeline) {
		r.jobs.CallOff(pipeline)
	} else {
		r.Target.CallOff(pipeline, node)
	}
}

func (r router) Stop(pipeline string) {
	if r.jobs.Watches(pipeline) {
		r.jobs.Stop(pipeline)
	} else {
		r.Target.Stop(pipeline)
	}
}

func (r router) Wait(pipeline string) error {
	if r.jobs.Watches(pipeline) {
		r.jobs.Wait(pipeline)
		return nil
	}
	return r.Target.Wait(pipeline)
}
