package adaptation

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// The limits of a scripts folder. The depth also ends a loop of symbolic links.
const (
	maxScriptBytes = 8 << 20 // all together
	maxEntries     = 10_000
	maxDepth       = 16
)

// ShippedDir is how messages spell the folder of the shipped scripts.
const ShippedDir = "(shipped)"

// Policy is an engine.Policy that holds resources until it is closed.
type Policy interface {
	engine.Policy
	Close() error
}

// Compiler makes a policy of scripts. Their faults come back as a fault.List.
type Compiler func([]engine.Script) (Policy, error)

// Folder says where a policy's scripts are.
type Folder struct {
	// Dir is the project's scripts folder. It need not exist.
	Dir string
	// Shown is how messages spell Dir; empty stands for Dir itself.
	Shown string
	// Shipped holds the scripts that the project's are laid over; it may be nil.
	Shipped fs.FS
	// Only, if set, names the one script at the top of Dir that is to be run. The modules below it stay.
	Only  string
	Edits Edits
}

// Read returns the project's scripts by name, then the shipped ones that they do not replace.
// An error is a fault.List.
func (f Folder) Read() ([]engine.Script, error) {
	r := read(f)
	return r.scripts, r.err
}

// Load compiles a folder's scripts, as if the given texts had been saved there under their names.
func (compile Compiler) Load(f Folder, saved map[string]string) (Policy, error) {
	r := f.readWith(saved)
	if r.err != nil {
		return nil, r.err
	}
	return compile(r.scripts)
}

func (f Folder) readWith(saved map[string]string) reading { return f.readOver(f.readShipped(), saved) }

func (f Folder) readShipped() reading {
	if f.Shipped == nil {
		return reading{}
	}
	shipped := reader{shown: ShippedDir, texts: map[string]string{}}
	err := shipped.walk(f.Shipped, ".", 0)
	return reading{scripts: shipped.scripts(), err: err}
}

func (f Folder) readOver(shipped reading, saved map[string]string) reading {
	own, err := f.walk()
	if err = cmp.Or(err, shipped.err); err != nil {
		return reading{err: err}
	}
	own.edit(f.Edits.Below(f.Dir))
	if _, found := own.texts[f.Only]; f.Only != "" && !found {
		return reading{err: own.fault(f.Only, errors.New("there is no such script"))}
	}
	maps.DeleteFunc(own.texts, func(name, _ string) bool { return f.Only != "" && name != f.Only && path.Dir(name) == "." })
	maps.Copy(own.texts, saved)
	scripts := own.scripts()
	for _, s := range shipped.scripts {
		if _, replaced := own.texts[s.Name]; !replaced {
			scripts = append(scripts, s)
		}
	}
	return reading{scripts: scripts, stamp: own.stamp.String()}
}

// Validate compiles a project's scripts and tries them on its model, with nothing measured.
// Their faults come back as a fault.List.
func Validate(m *model.Model, scripts Folder, compile Compiler) (*engine.Manifest, error) {
	policy, err := compile.Load(scripts, nil)
	if err != nil {
		return nil, err
	}
	defer policy.Close()
	return policy.Manifest(), DryRun(m, policy)
}

// DryRun tries a policy on a model, with nothing measured.
func DryRun(m *model.Model, policy engine.Policy) error {
	return engine.New(m, policy, engine.State{}, 0).DryRun(policy, unmeasured(m))
}

func unmeasured(m *model.Model) *observe.Snapshot {
	s := m.Snapshot(observe.Started)
	s.Derive()
	return s
}

// IsScript reports whether a file with this slash-separated name below a scripts folder is
// part of the policy.
func IsScript(name string) bool {
	dir, file := path.Split(name)
	if dir != "" && slices.ContainsFunc(strings.Split(path.Clean(dir), "/"), Ignored) {
		return false
	}
	return !Ignored(file) && strings.HasSuffix(file, ".lua") && !IsTest(file)
}

// TestEndings are how the names of tests end.
var TestEndings = []string{"_test.yaml", "_test.yml", "_test.lua"}

// IsTest reports whether a file's name is that of a test.
func IsTest(name string) bool {
	return slices.ContainsFunc(TestEndings, func(end string) bool { return strings.HasSuffix(name, end) })
}

// Ignored reports whether a file or folder holds neither scripts nor their tests: stubs, test
// data, and what editors leave lying about.
func Ignored(name string) bool {
	return name == "stubs" || name == "testdata" || strings.IndexAny(name, ".#~") == 0
}

type reader struct {
	shown          string
	texts          map[string]string
	entries, bytes int
	tests          []string
	stamp          strings.Builder // of the tests
}

func (r *reader) walk(files fs.FS, dir string, depth int) error {
	entries, err := fs.ReadDir(files, dir)
	if err != nil {
		return r.fault(dir, err)
	}
	if r.entries += len(entries); r.entries > maxEntries {
		return r.fault(".", fmt.Errorf("it holds over %d files; keep the scripts in a folder of their own", maxEntries))
	}
	if depth > maxDepth {
		return r.fault(dir, fmt.Errorf("it is over %d folders deep; look for a symbolic link that leads in a circle", maxDepth))
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if Ignored(entry.Name()) || entry.Type().IsRegular() && !IsScript(name) && !IsTest(name) {
			continue
		}
		info, err := fs.Stat(files, name) // follows links
		switch {
		case err == nil && info.IsDir():
			err = r.walk(files, name, depth+1)
		case err == nil && IsTest(name):
			r.tests = append(r.tests, name)
			fmt.Fprintln(&r.stamp, name, info.Size(), info.ModTime().UnixNano())
		case !IsScript(name):
			err = nil
		case err != nil:
			err = r.fault(name, err)
		default:
			err = r.read(files, name, info)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) read(files fs.FS, name string, info fs.FileInfo) error {
	if !info.Mode().IsRegular() {
		return r.fault(name, errors.New("it is not a regular file"))
	}
	if r.bytes += int(info.Size()); r.bytes > maxScriptBytes {
		return r.fault(name, fmt.Errorf("with it the scripts are over the limit of %d MiB", maxScriptBytes>>20))
	}
	text, err := fs.ReadFile(files, name)
	if err != nil {
		return r.fault(name, err)
	}
	r.texts[name] = string(text)
	return nil
}

func (r *reader) fault(name string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fault.List{fault.At(fault.Place{File: filepath.Join(r.shown, name)}, "cannot be read: %v", err)}
}

func (r *reader) scripts() []engine.Script {
	var scripts []engine.Script
	for _, name := range slices.Sorted(maps.Keys(r.texts)) {
		scripts = append(scripts, engine.Script{Name: name, File: filepath.Join(r.shown, name), Text: r.texts[name]})
	}
	return scripts
}
