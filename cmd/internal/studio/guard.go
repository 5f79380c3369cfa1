package studio

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/repository"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
	"github.com/qualimaster/qualimaster/engine/yamldoc/splice"
)

var (
	// openSections are those of a file that a designer may change.
	openSections = []string{"types", "families", "pipelines", "constraints", "performance"}
	dataEndings  = []string{".csv", ".tsv", ".jsonl", ".ndjson", ".txt"}
	// addressParams say where a source or sink connects to, or listens.
	addressParams = []string{"url", "brokers", "listen"}
)

// guard finds what a designer's draft takes upon itself beyond the saved model, and is the
// administrator's to give. Programs and further files of the model are kept out as it is loaded.
type guard struct {
	dir          string
	saved, draft model.Survey
}

func (g guard) faults() (faults fault.List) {
	var includes []string
	for _, name := range g.saved.Files {
		r := yamldoc.NewReader()
		was := r.Parse(name, []byte(g.saved.Text[name]))
		if text, stays := g.draft.Text[name]; stays {
			faults = append(faults, changedSections(was, r.Parse(name, []byte(text)))...)
		}
		for _, pattern := range r.OneOrMany(was.Get("include")) {
			path := pattern.Text
			if !filepath.IsAbs(path) {
				path = filepath.Join(g.dir, filepath.Dir(name), path)
			}
			includes = append(includes, g.nameOf(path))
		}
	}
	granted := map[string]bool{}
	for _, n := range g.saved.Nodes {
		for _, c := range claimsOf(n) {
			granted[c.key] = true
		}
	}
	for _, subject := range slices.Sorted(maps.Keys(g.draft.Nodes)) {
		n := g.draft.Nodes[subject]
		for _, c := range claimsOf(n) {
			if !granted[c.key] && (c.path == "" || !g.isData(c.path, includes)) {
				faults = append(faults, fault.At(n.Place, "%s: %s", subject, c.refusal))
			}
		}
	}
	return faults
}

func changedSections(was, is *yamldoc.Node) (faults fault.List) {
	if was == nil || is == nil {
		return nil
	}
	differ := func(a, b *yamldoc.Node) bool {
		return a == nil || b == nil || !splice.TreeOf(a).Equal(splice.TreeOf(b))
	}
	refused := map[string]bool{}
	for _, section := range slices.Concat(is.Children, was.Children) {
		if key := section.Key; !refused[key] && !slices.Contains(openSections, key) && differ(was.Get(key), is.Get(key)) {
			faults, refused[key] = append(faults, fault.At(section.KeyPlace, "only the administrator may change %s", key)), true
		}
	}
	for _, p := range yamldoc.NewReader().Entries(is.Get("pipelines")) {
		if target := p.Get("target"); target != nil && target.Text != "live" && differ(was.Get("pipelines").Get(p.Key), p) {
			faults = append(faults, fault.At(target.KeyPlace, "%s: only the administrator may change a pipeline that runs on another system", p.Key))
		}
	}
	return faults
}

// claim is something of the host's that a node uses. A draft may go on using what has the same key.
type claim struct{ key, path, refusal string }

func claimsOf(n *model.Node) (claims []claim) {
	component := fmt.Sprint(n.Kind, " ", n.Connector)
	if n.Family != nil {
		component += n.Family.Name
	}
	file := func(param, path string) claim {
		return claim{fmt.Sprintln(component, param, path), path, param + ": only the administrator may name this file; name one in the project's folder that ends in " +
			strings.Join(dataEndings, ", ") + ", and is neither hidden nor among the scripts or plugins"}
	}
	if n.Volume != nil && n.Volume.History.Path != "" {
		claims = append(claims, file("history", n.Volume.History.Path))
	}
	connects := n.Kind == observe.Source || n.Kind == observe.Sink
	for _, name := range slices.Sorted(maps.Keys(n.With)) {
		switch value := n.With[name]; {
		case value.Text == "":
		case value.Type == spec.PathParam:
			claims = append(claims, file(name, value.Text))
		case connects && name == "account":
			claims = append(claims, claim{key: fmt.Sprintf("%s %q", component, n.With), refusal: "only the administrator may name an account, or change a parameter beside one"})
		case connects && slices.Contains(addressParams, name):
			claims = append(claims, claim{key: fmt.Sprintln(component, name, value.Text), refusal: name + ": only the administrator may name another address"})
		}
	}
	return claims
}

// isData reports whether a path or pattern, and all that it leads to, is a plain data file in the project,
// which no include would make part of the model.
func (g guard) isData(path string, includes []string) bool {
	name, err := filepath.Rel(g.dir, path)
	if err != nil || !isDataName(name) || strings.ContainsAny(filepath.Dir(name), `*?[\`) {
		return false
	}
	paths := []string{path}
	siblings, _ := os.ReadDir(filepath.Dir(path)) // a sink makes its folder
	for _, sibling := range siblings {
		if matches, _ := filepath.Match(filepath.Base(path), sibling.Name()); matches {
			paths = append(paths, filepath.Join(filepath.Dir(path), sibling.Name()))
		}
	}
	return !slices.ContainsFunc(paths, func(path string) bool {
		name := g.nameOf(path)
		return !isDataName(name) || slices.ContainsFunc(includes, func(pattern string) bool {
			included, _ := filepath.Match(pattern, name)
			return included
		})
	})
}

// nameOf returns where a path leads, from the project's folder. It is empty for a link that leads nowhere.
func (g guard) nameOf(path string) string {
	name, _ := filepath.Rel(behindLinks(g.dir), behindLinks(path))
	return name
}

func isDataName(name string) bool {
	parts := strings.Split(strings.ToLower(name), string(filepath.Separator))
	return parts[0] != project.ScriptsDir && parts[0] != repository.Dir &&
		!slices.ContainsFunc(parts, func(part string) bool { return strings.HasPrefix(part, ".") }) &&
		slices.Contains(dataEndings, filepath.Ext(strings.TrimSuffix(parts[len(parts)-1], ".gz")))
}

// behindLinks resolves the part of a path that exists.
func behindLinks(path string) string {
	if _, err := os.Lstat(path); err == nil {
		resolved, _ := filepath.EvalSymlinks(path)
		return resolved
	}
	if dir := behindLinks(filepath.Dir(path)); dir != "" {
		return filepath.Join(dir, filepath.Base(path))
	}
	return ""
}
