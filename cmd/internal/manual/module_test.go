package manual

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/zip"
)

// `make test-dist` runs go install itself.
func TestNothingStandsInTheWayOfGoInstall(t *testing.T) {
	if mod := must(modfile.Parse("go.mod", must(os.ReadFile(root+"/go.mod")), nil)); len(mod.Replace)+len(mod.Exclude) > 0 {
		t.Error("go install refuses a module with replace or exclude")
	}
	listed, err := exec.Command("git", "-C", root, "ls-files", "-z").Output()
	if err != nil {
		t.Skip("the files of the module are those of a git checkout: ", err)
	}
	var tracked []zip.File
	for name := range strings.SplitSeq(strings.TrimSuffix(string(listed), "\x00"), "\x00") {
		if tracked = append(tracked, trackedFile(name)); strings.Contains(name, "node_modules/") {
			t.Fatalf("%s would be part of the module", name)
		}
	}
	checked, err := zip.CheckFiles(tracked)
	if err != nil {
		t.Error(err)
	}
	expectAtLeast(t, 500, len(checked.Valid))
}

type trackedFile string

func (f trackedFile) Path() string                 { return string(f) }
func (f trackedFile) Lstat() (os.FileInfo, error)  { return os.Lstat(filepath.Join(root, f.Path())) }
func (f trackedFile) Open() (io.ReadCloser, error) { return os.Open(filepath.Join(root, f.Path())) }
