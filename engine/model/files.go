package model

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

const (
	maxIncludeDepth = 16
	maxFiles        = 10_000
	maxNameLength   = 64
)

var (
	validName  = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
	escapeGlob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
)

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// dirOf returns the folder of the file that a value was written in.
func (l *loader) dirOf(n *yamldoc.Node) string { return filepath.Dir(resolve(l.env.Dir, n.Place.File)) }

// path returns the absolute form of a path that a value gives.
func (l *loader) path(r yamldoc.Reader, n *yamldoc.Node) (string, bool) {
	text, ok := r.Text(n)
	if ok && text == "" {
		r.Fail(n.Place, "%s is empty; name a file", n.Key)
	}
	if text == "" {
		return "", false
	}
	return resolve(l.dirOf(n), text), true
}

// located is path for a file that belongs to the project, wherever that runs.
func (l *loader) located(r yamldoc.Reader, n *yamldoc.Node) (string, bool) {
	path, ok := l.path(r, n)
	if ok && l.env.Locate != nil && !filepath.IsAbs(n.Text) {
		path = l.env.Locate(path)
	}
	return path, ok
}

// spell returns a path as the user knows it.
func (l *loader) spell(path string) string {
	if relative, err := filepath.Rel(l.env.Dir, path); err == nil {
		return relative
	}
	return path
}

func (l *loader) readRoot(path string) {
	if err := l.read(path, 0); err != nil {
		l.Fail(fault.Place{File: l.spell(path)}, "cannot read the model: %v; name a project's folder, or make one with qmctl init", err)
		l.partial = true
	}
}

func (l *loader) read(path string, depth int) error {
	if l.pathUsers[path] != "" {
		return nil
	}
	data, err := l.readFile(path)
	if err != nil {
		return err
	}
	l.pathUsers[path] = "is part of the model"
	l.fileNames = append(l.fileNames, l.spell(path))
	root := l.Parse(l.spell(path), data)
	l.roots = append(l.roots, root)
	if root == nil || !l.Keys(root, rootKeys.Names()...) {
		l.partial = true
	}
	before := l.Count()
	for _, pattern := range l.OneOrMany(root.Get("include")) {
		l.include(pattern, depth+1)
	}
	l.partial = l.partial || l.Count() > before
	return nil
}

func (l *loader) include(pattern *yamldoc.Node, depth int) {
	if depth > maxIncludeDepth {
		l.Fail(pattern.Place, "includes nest more than %d deep; include this file from one higher up", maxIncludeDepth)
		return
	}
	for _, path := range l.matches(pattern) {
		if len(l.fileNames) >= maxFiles {
			l.Fail(pattern.Place, "the model has more than %d files; join some", maxFiles)
			return
		}
		if err := l.read(path, depth); err != nil {
			l.Fail(pattern.Place, "cannot include %s: %v; a path is relative to the file that names it", l.spell(path), err)
		}
	}
}

func (l *loader) matches(pattern *yamldoc.Node) []string {
	path, ok := l.path(l.Reader, pattern)
	switch {
	case !ok:
		return nil
	case !strings.ContainsAny(pattern.Text, "*?["):
		return []string{path}
	case l.env.Glob == nil:
		l.Fail(pattern.Place, "cannot expand %s here; name each file", pattern.Text)
		return nil
	}
	paths, err := l.env.Glob(resolve(escapeGlob.Replace(l.dirOf(pattern)), pattern.Text))
	if err != nil {
		l.Fail(pattern.Place, "cannot include %s: %v; a pattern may hold *, ? and [a-z]", pattern.Text, err)
	} else if len(paths) == 0 {
		l.Fail(pattern.Place, "no file matches %s; a path is relative to the file that names it", pattern.Text)
	}
	return slices.Sorted(slices.Values(paths))
}

// section returns a top-level value that only one file may give, or nil.
func (l *loader) section(key string) (first *yamldoc.Node) {
	for _, root := range l.roots {
		if n := root.Get(key); first == nil {
			first = n
		} else if n != nil {
			l.Fail(n.KeyPlace, "%s is given twice, first at %s; keep it in one file", key, first.KeyPlace)
		}
	}
	return first
}

// definitions returns the entries under a top-level key, from all files.
func (l *loader) definitions(key, what string) (all []*yamldoc.Node) {
	places := map[string]fault.Place{}
	for _, root := range l.roots {
		before := l.Count()
		entries := l.Entries(root.Get(key))
		l.partial = l.partial || l.Count() > before
		for _, entry := range entries {
			if first, taken := places[entry.Key]; taken {
				l.Fail(entry.KeyPlace, "%s %s is defined twice, first at %s; remove or rename one", what, entry.Key, first)
				continue
			}
			places[entry.Key] = entry.KeyPlace
			all = append(all, entry)
		}
	}
	return all
}

// checkName checks an entry's key as a name, which may become part of a file name or a subject.
func checkName(r yamldoc.Reader, entry *yamldoc.Node, what string) {
	if !validName.MatchString(entry.Key) || len(entry.Key) > maxNameLength {
		r.Fail(entry.KeyPlace, "%q cannot name %s; use up to %d of a-z, A-Z, 0-9, _ and -", entry.Key, what, maxNameLength)
	}
}

// EscapeGlob returns the pattern that matches a path alone.
func EscapeGlob(path string) string { return escapeGlob.Replace(path) }
