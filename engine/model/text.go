package model

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Text is the files that a model is read from, by their names in places.
type Text map[string]string

// readFile notes what it reads in the model's Text. Its error leaves the path to the caller.
func (l *loader) readFile(path string) ([]byte, error) {
	data, err := l.env.ReadFile(path)
	if pathError, is := errors.AsType[*fs.PathError](err); is {
		return nil, pathError.Err
	}
	if err == nil {
		l.text[l.spell(path)] = string(data)
	}
	return data, err
}

// As returns the model that another text makes in the same project. It reads no other file,
// and asks no program outside the project what it serves.
func (m *Model) As(text Text) (*Model, error) {
	if maps.Equal(text, m.Text) {
		return m, nil
	}
	files := map[string]string{}
	for name, content := range text {
		files[resolve(m.Dir, name)] = content
	}
	env := m.env
	env.ReadFile = func(path string) ([]byte, error) {
		if content, has := files[path]; has {
			return []byte(content), nil
		}
		return nil, fs.ErrNotExist
	}
	env.Glob = func(pattern string) ([]string, error) {
		return slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(path string) bool {
			matched, _ := filepath.Match(pattern, path)
			return !matched
		}), nil
	}
	env.Describe, env.DescribeConnectors = within(m.Dir, env.Describe), within(m.Dir, env.DescribeConnectors)
	return Load(m.root, env)
}

func within[T any](dir string, describe func(string) (T, error)) func(string) (T, error) {
	if describe == nil {
		return nil
	}
	return func(plugin string) (described T, err error) {
		if !strings.HasPrefix(plugin, dir+string(filepath.Separator)) {
			return described, errors.New("it is outside the project")
		}
		return describe(plugin)
	}
}
