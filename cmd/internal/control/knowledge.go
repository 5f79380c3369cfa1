package control

import (
	"context"

	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/profile"
	"github.com/qualimaster/qualimaster/layers/adaptation"
)

// knowledge is where a project's profiles are: with its host or, if none runs, in its state folder.
type knowledge interface {
	Profile(ctx context.Context, subject string) (*profile.Profile, error)
	Teach(ctx context.Context, subject string, lesson *profile.Profile) (*profile.Profile, error)
}

func (g *globals) knowledge(p project.Project, m *model.Model) (knowledge, error) {
	if _, err := p.State().Address(); err == nil || g.server != "" || p.State().Clustered() {
		return g.client()
	}
	return storedKnowledge{p.State(), m}, nil
}

type storedKnowledge struct {
	state project.State
	model *model.Model
}

func (k storedKnowledge) load() (*engine.Profiles, error) {
	learned, err := adaptation.LoadProfiles(k.state.Dir)
	profiles := engine.NewProfiles(k.model)
	profiles.Teach(learned)
	return profiles, err
}

func (k storedKnowledge) Profile(_ context.Context, subject string) (*profile.Profile, error) {
	profiles, err := k.load()
	return profiles.Book()[subject].With(nil, 0), err
}

func (k storedKnowledge) Teach(_ context.Context, subject string, lesson *profile.Profile) (*profile.Profile, error) {
	release, err := k.state.Claim()
	if err != nil {
		return nil, err
	}
	defer release()
	profiles, err := k.load()
	if err != nil {
		return nil, err
	}
	profiles.Teach(profile.Book{subject: lesson})
	return profiles.Book()[subject].With(nil, 0), adaptation.SaveProfiles(k.state.Dir, profiles.Learned())
}
