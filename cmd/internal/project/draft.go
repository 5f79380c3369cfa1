package project

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/spec"
)

// Draft returns the folder of the model's files that have been saved in a cluster, and not yet applied.
func (s State) Draft() Project { return Project{Dir: s.path("draft")} }

// Editable returns what the model is edited in. For a copy, which has only what is in force, that is
// the copy with the draft laid over it.
func (p Project) Editable() Project {
	p.drafted = p.IsCopy()
	return p
}

// readCopied reads a file of a copy's model, by the path that it would have in the home.
func (p Project) readCopied(path string) ([]byte, error) {
	if edited := spec.Rebase(path, p.home, p.State().Draft().Dir); p.drafted && exists(edited) {
		return os.ReadFile(edited)
	}
	return os.ReadFile(spec.Rebase(path, p.home, p.Dir))
}

func (p Project) saveDraft(files model.Text) error {
	for name := range files {
		if checkPublishedPath(name) != nil {
			return fmt.Errorf("%s lies outside the project, and so is not published; edit it on each machine", name)
		}
	}
	for name, text := range files {
		err := replaceFile(filepath.Join(p.State().Draft().Dir, name), 0o600, func(to io.Writer) error {
			_, err := io.WriteString(to, text)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
