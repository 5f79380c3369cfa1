package studio

import (
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc/splice"
	"github.com/qualimaster/qualimaster/layers/api"
)

func (s *studio) review(draft api.ModelDraft, by api.Holder) (api.ModelReview, error) {
	next, _, err := s.drafted(draft, by)
	if err != nil {
		return api.ModelReview{}, err
	}
	atlas := newAtlas(next.Survey)
	review := api.ModelReview{
		Faults: atlas.locate(slices.Concat(next.reserved, next.Faults)), Warnings: []api.Finding{},
		Components: componentsOf(next.Catalog), Ports: map[string]api.NodePorts{},
	}
	for subject, n := range next.Nodes {
		review.Ports[subject] = api.NodePorts{Inputs: n.Inputs, Outputs: n.Outputs}
	}
	// Only now may the files that it names be looked at.
	if len(review.Faults) > 0 {
		return review, nil
	}
	if review.Statistics = statisticsOf(next.Survey); !s.project.IsCopy() { // else the workers have them
		review.Warnings = atlas.locate(s.project.CheckConnectors(next.Model))
	}
	return review, nil
}

func componentsOf(catalog spec.Catalog) api.Components {
	c := api.Components{Sources: specsOf(catalog.Sources), Sinks: specsOf(catalog.Sinks)}
	shipped := map[string]bool{}
	for _, f := range project.Families() {
		shipped[f.Family.Name] = true
	}
	for _, f := range catalog.Families {
		family := api.FamilySpec{Name: f.Name, Doc: f.Doc, Shipped: shipped[f.Name], Inputs: f.Inputs, Outputs: f.Outputs, Params: f.Params}
		for _, m := range f.Members {
			family.Members = append(family.Members, api.MemberSpec{Name: m.Name, Doc: m.Doc, Approximate: m.Approximate})
		}
		c.Families = append(c.Families, family)
	}
	for _, o := range observe.OfPipeline {
		bound := spec.Param{Name: o.Name, Doc: o.Doc, Type: spec.FloatParam}
		if o.Seconds {
			bound.Type = spec.DurationParam
		}
		c.Objectives = append(c.Objectives, bound)
	}
	return c
}

func specsOf(connectors []spec.Connector) (specs []api.ConnectorSpec) {
	for _, c := range connectors {
		specs = append(specs, api.ConnectorSpec{Name: c.Name, Doc: c.Doc, Params: c.Params, Output: c.Output})
	}
	return specs
}

func statisticsOf(survey model.Survey) *api.ModelStatistics {
	s := &api.ModelStatistics{Files: len(survey.Files), Slots: survey.Model.Slots}
	for _, name := range survey.Files {
		root, _ := splice.Read(name, survey.Text[name]) // it has loaded
		s.Lines += strings.Count(strings.TrimSuffix(survey.Text[name], "\n"), "\n") + 1
		s.Types += len(root.Get("types").Children)
	}
	counted := map[string]bool{}
	for _, p := range survey.Model.Pipelines {
		s.Pipelines = append(s.Pipelines, p.Size())
		for _, n := range p.Nodes {
			if n.Family != nil && !counted[n.Family.Name] {
				counted[n.Family.Name] = true
				s.Families, s.Algorithms, s.SubPipelines = s.Families+1, s.Algorithms+len(n.Family.Members), s.SubPipelines+len(n.SubPipelines)
			}
		}
	}
	return s
}
