package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/layers/api"
)

// saving runs what edits some files of the host's project. In a cluster it publishes them too.
func (h *host) saving(paths []string, edit func() error) error {
	o := h.office
	if o == nil {
		return edit()
	}
	return o.changingProject(func() error {
		saved, err := h.project.Saved()
		if err != nil {
			return err
		}
		if err = edit(); err == nil {
			saved = append(saved, paths...)
		}
		return errors.Join(err, o.settle(h.project.SetSaved(saved)))
	})
}

// savingDraft has a saved model follow the leadership. It is published only once it is applied.
func (o *office) savingDraft(save func(api.ModelDraft, api.Holder) (api.Design, error)) func(api.ModelDraft, api.Holder) (api.Design, error) {
	return func(draft api.ModelDraft, by api.Holder) (design api.Design, err error) {
		err = o.changingProject(func() (err error) {
			if design, err = save(draft, by); err != nil {
				return err
			}
			return o.Commit()
		})
		return design, err
	}
}

// applyDraft publishes the project with the files of the model that have been saved.
func (p publisher) applyDraft(ctx context.Context, request api.ApplyRequest, by string) (applied api.Applied, err error) {
	err = p.office.changingProject(func() error {
		edited, err := p.depot().Stock(p.project.State().Draft())
		if err != nil {
			return err
		} else if len(edited) == 0 {
			return api.ErrPublishInstead
		}
		files, err := p.project.Files()
		saved, savedErr := p.project.Saved()
		if err := errors.Join(err, savedErr); err != nil {
			return err
		}
		maps.Copy(files, edited)
		applied, err = p.publish(ctx, api.PublishRequest{ApplyRequest: request, Files: files, Overwrite: true}, by, slices.AppendSeq(saved, maps.Keys(edited)))
		return err
	})
	return applied, err
}

// checkSaved keeps a folder that is behind from undoing what others have saved.
func (p publisher) checkSaved(changes []api.FileChange, files api.Publication) error {
	draft := p.project.State().Draft()
	edited, draftErr := draft.Files()
	saved, err := p.project.Saved()
	var lost []string
	for _, c := range changes {
		if f, is := edited[c.Path]; is && f != files[c.Path] {
			lost = append(lost, filepath.Join(draft.Dir, c.Path))
		} else if !is && slices.Contains(saved, c.Path) {
			lost = append(lost, filepath.Join(p.project.Dir, c.Path))
		}
	}
	if len(lost) > 0 {
		return fmt.Errorf("this would undo what has been saved through the console; copy it from %s on the host %s, or give --overwrite",
			strings.Join(lost, " and "), p.settings.Name)
	}
	return errors.Join(draftErr, err)
}

// trimDraft removes the saved files that a publication has taken up or replaced.
func (p publisher) trimDraft(changes []api.FileChange, files api.Publication) error {
	draft := p.project.State().Draft()
	edited, err := draft.Files()
	for path, f := range edited {
		if f == files[path] || slices.ContainsFunc(changes, func(c api.FileChange) bool { return c.Path == path }) {
			err = errors.Join(err, os.Remove(filepath.Join(draft.Dir, path)))
		}
	}
	return errors.Join(err, p.office.Commit())
}
