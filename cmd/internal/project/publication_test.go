package project_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/layers/api"
)

const (
	rootModel = "include: parts/*.yaml\n"
	partModel = `
pipelines:
  moods:
    nodes:
      src: {source: file, type: {id: string, text: string, time: timestamp}, with: {path: ../in.csv}}
      mood: {from: src, family: sentiment, with: {lexicon: %s}}
      out: {from: mood, sink: file, with: {path: ../out.csv}}
`
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newProject has a folder whose name is no pattern for itself.
func newProject(t *testing.T, files map[string]string) project.Project {
	p := project.Project{Dir: filepath.Join(t.TempDir(), "a[1]")}
	for name, text := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(p.Dir, name)), 0o755))
		check(t, os.WriteFile(filepath.Join(p.Dir, name), []byte(text), 0o644))
	}
	return p
}

func withLexicon(t *testing.T, lexicon string) project.Project {
	return newProject(t, map[string]string{
		"qm.yaml": rootModel, "parts/moods.yaml": fmt.Sprintf(partModel, lexicon), "parts/words.txt": "good\t2",
		"scripts/mine.lua": "", "scripts/testdata/load.csv": "", "scripts/.mine.lua.swp": "", "scripts/mine.lua~": "",
		"in.csv": "", "out.csv": "", "qmd.yaml": "", "key.pem": "", ".qm/token": "secret",
	})
}

func TestAnotherMachineRunsAPublicationOnItsOwnFiles(t *testing.T) {
	source := withLexicon(t, "words.txt")
	files, err := source.Publication()
	check(t, err)
	want := []string{"parts/moods.yaml", "parts/words.txt", "qm.yaml", "scripts/mine.lua", "scripts/testdata/load.csv"}
	if got := slices.Sorted(maps.Keys(files)); !slices.Equal(got, want) {
		t.Fatalf("it has %q", got)
	}

	worker := newProject(t, map[string]string{"qm.yaml": "not this", "parts/other.yaml": "nor this", ".qm/published/qm.yaml/stale": ""})
	depot, copied := worker.State().Depot(), worker.Published()
	for path, f := range files {
		check(t, depot.Take(filepath.Join(source.Dir, path), f))
	}
	check(t, depot.Lay(files, copied))
	m, err := copied.Model()
	check(t, err)
	for _, c := range []struct{ node, param, want string }{
		{"src", "path", "in.csv"}, {"out", "path", "out.csv"}, {"mood", "lexicon", ".qm/published/parts/words.txt"},
	} {
		path := m.Node("moods/" + c.node).With[c.param].Text
		if path != filepath.Join(worker.Dir, c.want) {
			t.Errorf("%s has the %s %s", c.node, c.param, path)
		}
	}

	// A second publication needs only what is new, also after a rename.
	check(t, depot.Clear())
	_, err = depot.Stock(copied)
	check(t, err)
	unknown := api.PublishedFile{SHA256: strings.Repeat("0", 64)}
	missing, err := depot.Missing(api.Publication{"renamed": files["qm.yaml"], "new": unknown, "twin": unknown})
	if err != nil || !slices.Equal(missing, []string{unknown.SHA256}) {
		t.Errorf("it lacks %q, %v", missing, err)
	}
	if err := depot.Receive(unknown.SHA256, strings.NewReader("something else")); err == nil {
		t.Error("a content with another checksum was taken")
	}
}

func TestWhatCannotBePublished(t *testing.T) {
	named, linked, circle, large := withLexicon(t, "../.qm/token"), withLexicon(t, "link"), withLexicon(t, "words.txt"), withLexicon(t, "words.txt")
	check(t, os.Symlink("../.qm/token", filepath.Join(linked.Dir, "parts/link")))
	check(t, os.Symlink(".", filepath.Join(circle.Dir, "scripts/again")))
	check(t, os.Truncate(filepath.Join(large.Dir, "parts/words.txt"), 2<<30))
	for p, want := range map[project.Project]string{named: "never published", linked: "never published", circle: "circle", large: "2 GiB"} {
		if _, err := p.Publication(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, path := range []string{"../beside", "/absolute", ".qm/saved.json", "a//b", ""} {
		if _, err := named.State().Depot().Missing(api.Publication{path: {}}); err == nil {
			t.Errorf("the path %q was taken", path)
		}
	}
}
