// Package studio edits a project's model for the API: it reviews drafts, predicts from them, and saves them in place.
package studio

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/yamldoc/splice"
	"github.com/qualimaster/qualimaster/layers/api"
)

var errChanged = errors.New("the model's files have changed since this draft began; read them again, and repeat the edit")

type studio struct {
	project project.Project
	inForce func() *model.Model
	log     *slog.Logger
	saving  sync.Mutex
}

// For returns the studio of a project whose host runs the model that inForce gives.
func For(p project.Project, inForce func() *model.Model, log *slog.Logger) api.Studio {
	s := &studio{project: p.Editable(), inForce: inForce, log: log}
	return api.Studio{Open: s.open, Review: s.review, Save: s.save, Predict: s.predict}
}

// version is the model as it is saved, or as a draft would make it.
type version struct {
	model.Survey
	env model.Environment
	// before is the text that a draft began with.
	before model.Text
	// reserved are the faults that only a designer's draft has.
	reserved fault.List
}

func revision(text model.Text) string {
	all, _ := json.Marshal(text) // it is only text
	return fmt.Sprintf("%.12x", sha256.Sum256(all))
}

func (s *studio) saved() (version, *programs, error) {
	env, err := s.project.Environment()
	if err != nil {
		return version{}, nil, err
	}
	asked := remember(&env)
	return version{Survey: model.TakeSurvey(project.ModelFile, env), env: env}, asked, nil
}

func (s *studio) open() (api.Design, error) {
	saved, _, err := s.saved()
	if err != nil {
		return api.Design{}, err
	}
	if len(saved.Files) == 0 {
		return api.Design{}, saved.Faults
	}
	design := api.Design{ModelDraft: api.ModelDraft{Revision: revision(saved.Text)}, InForce: maps.Equal(saved.Text, s.inForce().Text)}
	for _, name := range saved.Files {
		root, err := splice.Read(name, saved.Text[name])
		if err != nil {
			return design, err
		}
		design.Files = append(design.Files, api.ModelFile{Name: name, Root: root})
	}
	return design, nil
}

// drafted splices a draft into the saved files, and loads the result. It also returns the files that differ.
func (s *studio) drafted(draft api.ModelDraft, by api.Holder) (next version, edited model.Text, err error) {
	saved, asked, err := s.saved()
	if err != nil {
		return next, nil, err
	}
	if revision(saved.Text) != draft.Revision {
		return next, nil, errChanged
	}
	edited = model.Text{}
	for i, file := range draft.Files {
		if !slices.Contains(saved.Files, file.Name) || slices.ContainsFunc(draft.Files[:i], func(f api.ModelFile) bool { return f.Name == file.Name }) {
			return next, nil, fmt.Errorf("%q is no file of the model, or is given twice", file.Name)
		}
		text, err := splice.Into(file.Name, saved.Text[file.Name], file.Root)
		if err != nil {
			return next, nil, err
		}
		if text != saved.Text[file.Name] {
			edited[file.Name] = text
		}
	}
	env := saved.env
	if by.Role != api.Administrator {
		env, asked.closed = confined(env, saved.Text), true
	}
	next.env, next.before = overlaid(env, edited), saved.Text
	next.Survey = model.TakeSurvey(project.ModelFile, next.env)
	if by.Role != api.Administrator {
		next.reserved = guard{env.Dir, saved.Survey, next.Survey}.faults()
	}
	return next, edited, nil
}

func overlaid(env model.Environment, files model.Text) model.Environment {
	read := env.ReadFile
	env.ReadFile = func(path string) ([]byte, error) {
		name, _ := filepath.Rel(env.Dir, path)
		if text, has := files[name]; has {
			return []byte(text), nil
		}
		return read(path)
	}
	return env
}

// sound returns the model, or why it may not be used.
func (v version) sound() (*model.Model, error) {
	if len(v.reserved) > 0 {
		return nil, fmt.Errorf("%w:\n%s", api.ErrReserved, v.reserved.Error())
	}
	return v.Model, v.Faults.Err()
}

func (s *studio) save(draft api.ModelDraft, by api.Holder) (api.Design, error) {
	s.saving.Lock()
	defer s.saving.Unlock()
	next, edited, err := s.drafted(draft, by)
	if err == nil {
		_, err = next.sound()
	}
	if err != nil {
		return api.Design{}, err
	}
	// Loading takes a while if it asks plugins, so an editor may have saved meanwhile.
	env, err := s.project.Environment()
	if err != nil {
		return api.Design{}, err
	}
	for name := range edited {
		if now, err := env.ReadFile(filepath.Join(env.Dir, name)); err != nil || string(now) != next.before[name] {
			return api.Design{}, errChanged
		}
	}
	if err := s.project.Rewrite(edited); err != nil {
		return api.Design{}, err
	}
	if len(edited) > 0 {
		s.log.Info("the model is saved", "by", by.Name, "files", slices.Sorted(maps.Keys(edited)))
	}
	return s.open()
}
