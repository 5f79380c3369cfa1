package adaptation

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
)

// Edits holds, by their paths, what files are read as, whatever they hold. Nil stands for no file.
type Edits map[string]*string

// Below gives the edits in and below a folder, by their slash-separated names there.
func (e Edits) Below(dir string) iter.Seq2[string, *string] {
	return func(yield func(string, *string) bool) {
		for path, text := range e {
			if name, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(name) && !yield(filepath.ToSlash(name), text) {
				return
			}
		}
	}
}

// Tests returns the names of the test files that are saved in and below Dir.
func (f Folder) Tests() ([]string, error) {
	own, err := f.walk()
	return own.tests, err
}

// walk reads what is saved in Dir.
func (f Folder) walk() (*reader, error) {
	own := &reader{shown: cmp.Or(f.Shown, f.Dir), texts: map[string]string{}}
	if _, err := os.Stat(f.Dir); errors.Is(err, fs.ErrNotExist) {
		return own, nil
	}
	return own, own.walk(os.DirFS(f.Dir), ".", 0)
}

func (r *reader) edit(edits iter.Seq2[string, *string]) {
	for name, text := range edits {
		if text == nil {
			delete(r.texts, name)
		} else if IsScript(name) {
			r.texts[name] = *text
		}
	}
}
