package project

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// Include makes a file part of the model, unless it is. It adds a pattern that matches the file to
// the end of the model's includes, and changes nothing else in the text.
func (p Project) Include(path, pattern string) error {
	if m, err := p.Model(); err != nil || m.PathUsers[path] != "" {
		return err
	}
	modelPath := filepath.Join(p.Dir, ModelFile)
	text, err := os.ReadFile(modelPath)
	if err != nil {
		return err
	}
	edited := []byte(withInclude(string(text), pattern))
	m, err := loadModel(modelPath, func(name string) ([]byte, error) {
		if name == modelPath {
			return edited, nil
		}
		return os.ReadFile(name)
	})
	if err != nil || m.PathUsers[path] == "" {
		return errors.New("the model is written in a way that cannot be added to")
	}
	return p.Rewrite(model.Text{ModelFile: string(edited)})
}

// Rewrite replaces some of the model's files, behind any links, once all are written out.
func (p Project) Rewrite(files model.Text) error {
	if p.drafted {
		return p.saveDraft(files)
	}
	var ready []*renameio.PendingFile
	for name, text := range files {
		target, err := filepath.EvalSymlinks(filepath.Join(p.Dir, name))
		if err != nil {
			return err
		}
		file, err := renameio.NewPendingFile(target, renameio.WithExistingPermissions())
		if err != nil {
			return err
		}
		defer func() { _ = file.Cleanup() }()
		if _, err := file.WriteString(text); err != nil {
			return err
		}
		ready = append(ready, file)
	}
	for _, file := range ready {
		if err := file.CloseAtomicallyReplace(); err != nil {
			return err
		}
	}
	return nil
}

// withInclude knows the usual ways to write a list. The caller checks the result.
func withInclude(text, pattern string) string {
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	lines := strings.Split(strings.TrimSuffix(text, newline), newline)
	switch n := yamldoc.NewReader().Parse(ModelFile, []byte(text)).Get("include"); {
	case n == nil:
		lines = append(lines, "", "include: "+pattern)
	case len(n.Children) > 0 && n.Children[0].Place.Line > n.KeyPlace.Line && !strings.Contains(lines[n.KeyPlace.Line-1], "["):
		last := n.Children[len(n.Children)-1].Place.Line
		indent, _, _ := strings.Cut(lines[last-1], "-")
		lines = slices.Insert(lines, last, indent+"- "+pattern)
	default:
		line := &lines[n.KeyPlace.Line-1]
		code, comment, commented := strings.Cut(*line, " #")
		key, items, _ := strings.Cut(code, ":")
		if items = strings.Trim(items, " [],"); items != "" {
			items += ", "
		}
		if *line = fmt.Sprintf("%s: [%s%s]", key, items, pattern); commented {
			*line += " #" + comment
		}
	}
	return strings.Join(lines, newline) + newline
}
