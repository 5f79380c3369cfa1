package workbench

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/renameio/v2"

	"github.com/qualimaster/qualimaster/engine/yamldoc"
	"github.com/qualimaster/qualimaster/layers/adaptation"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/scripts"
)

// maxFolders is how deep a new file may lie.
const maxFolders = 8

// List implements api.Workbench.
func (w *Workbench) List() (api.ScriptFolder, error) {
	texts, err := w.texts()
	folder := api.ScriptFolder{Path: w.shown(), Files: []api.ScriptFile{}}
	for _, text := range texts {
		folder.Files = append(folder.Files, text.ScriptFile)
	}
	return folder, err
}

// Read implements api.Workbench.
func (w *Workbench) Read(path string) (api.ScriptText, error) {
	texts, err := w.texts()
	switch at := slices.IndexFunc(texts, func(t api.ScriptText) bool { return t.Path == path }); {
	case err != nil:
		return api.ScriptText{}, err
	case at < 0:
		return api.ScriptText{}, fmt.Errorf("%s: %w among the scripts and their tests", path, fs.ErrNotExist)
	case !utf8.ValidString(texts[at].Text):
		return api.ScriptText{}, refusal("%s is not in UTF-8, and a save from here would spoil it; convert it first", path)
	default:
		return texts[at], nil
	}
}

func (w *Workbench) shown() string { return cmp.Or(w.Scripts.Shown, w.Scripts.Dir) }

// texts returns the project's files by name, and then the shipped ones.
func (w *Workbench) texts() ([]api.ScriptText, error) {
	own := w.Scripts
	own.Shipped = nil
	tests, err := own.Tests()
	if err != nil {
		return nil, err
	}
	texts, err := read(own, os.DirFS(own.Dir), tests, w.shown())
	if err != nil || w.Scripts.Shipped == nil {
		return texts, err
	}
	shipped, err := read(adaptation.Folder{Shipped: w.Scripts.Shipped}, scripts.Tests, shippedTests(), adaptation.ShippedDir)
	return append(texts, shipped...), err
}

func shippedTests() []string {
	names, _ := fs.Glob(scripts.Tests, "*_test.yaml") // fails only for a bad pattern
	return names
}

func read(folder adaptation.Folder, files fs.FS, tests []string, shown string) (texts []api.ScriptText, err error) {
	add := func(name, text string) {
		texts = append(texts, api.ScriptText{Text: text, ScriptFile: api.ScriptFile{
			Path: filepath.Join(shown, name), Name: name, Shipped: folder.Shipped != nil, Test: adaptation.IsTest(name), Digest: digest(text),
		}})
	}
	found, err := folder.Read()
	for _, script := range found {
		add(script.Name, script.Text)
	}
	for _, name := range tests {
		if text, err := readTest(files, name); err == nil { // a run of the tests reports the others
			add(name, text)
		}
	}
	slices.SortFunc(texts, func(a, b api.ScriptText) int { return strings.Compare(a.Name, b.Name) })
	return texts, err
}

func readTest(files fs.FS, name string) (string, error) {
	if info, err := fs.Stat(files, name); err != nil || !info.Mode().IsRegular() || info.Size() > yamldoc.MaxBytes {
		return "", cmp.Or(err, fs.ErrInvalid)
	}
	text, err := fs.ReadFile(files, name)
	return string(text), err
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// folderAfter returns the scripts folder as it would be after a draft's edits.
func (w *Workbench) folderAfter(draft api.ScriptDraft) (adaptation.Folder, error) {
	folder := w.Scripts
	folder.Edits = adaptation.Edits{}
	for _, edit := range draft.Edits {
		if err := w.checkName(edit.Name); err != nil {
			return folder, err
		}
		file := filepath.Join(folder.Dir, edit.Name)
		if _, twice := folder.Edits[file]; twice {
			return folder, refusal("the draft has %s twice", edit.Name)
		}
		folder.Edits[file] = edit.Text
	}
	return folder, nil
}

func (w *Workbench) checkName(name string) error {
	parts, only := strings.Split(name, "/"), w.Scripts.Only
	switch {
	case !fs.ValidPath(name) || strings.ContainsFunc(name, func(r rune) bool { return r == '\\' || !unicode.IsPrint(r) }):
		return refusal("%q is no name below the scripts folder; write it as in keep_up.lua or lib/sizes.lua", name)
	case slices.ContainsFunc(parts, adaptation.Ignored) || !adaptation.IsScript(name) && !adaptation.IsTest(name):
		return refusal("%q would be neither a script nor a test; end it in .lua or _test.yaml, begin no part with . # or ~, and keep out of stubs and testdata", name)
	case len(parts) > maxFolders+1:
		return refusal("%q is over %d folders deep", name, maxFolders)
	case only != "" && name != only && path.Dir(name) == "." && adaptation.IsScript(name):
		return refusal("the host runs %s alone, so %s would not count; edit that, or a module in a folder below", only, name)
	}
	return nil
}

// Write makes edits in a folder, each file at one stroke. It writes none if a symbolic link leads one out of the folder.
func Write(dir string, edits []api.ScriptEdit) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, edit := range edits {
		if _, err := root.Stat(edit.Name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return refusal("%s cannot be written inside the scripts folder (%v); if a link leads elsewhere, edit it there", edit.Name, errors.Unwrap(err))
		}
	}
	for _, edit := range edits {
		if err := write(root, edit); err != nil {
			return err
		}
	}
	return nil
}

func write(root *os.Root, edit api.ScriptEdit) error {
	if edit.Text == nil {
		if err := root.Remove(edit.Name); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if err := root.MkdirAll(path.Dir(edit.Name), 0o777); err != nil {
		return err
	}
	file := filepath.Join(root.Name(), edit.Name)
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	return renameio.WriteFile(file, []byte(*edit.Text), 0o666, renameio.WithExistingPermissions())
}
