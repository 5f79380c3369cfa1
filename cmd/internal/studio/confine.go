package studio

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/qualimaster/qualimaster/engine/model"
)

// programs keeps what plugins have said of themselves, so that one request starts each once.
type programs struct {
	// closed refuses those that have not been asked yet.
	closed bool
}

func remember(env *model.Environment) *programs {
	p := &programs{}
	env.Describe, env.DescribeConnectors = once(p, env.Describe), once(p, env.DescribeConnectors)
	return p
}

func once[T any](p *programs, describe func(string) (T, error)) func(string) (T, error) {
	type answer struct {
		described T
		err       error
	}
	answers := map[string]answer{}
	return func(plugin string) (T, error) {
		a, asked := answers[plugin]
		switch {
		case asked:
		case p.closed:
			a.err = errors.New("only the administrator may name another program")
		default:
			a.described, a.err = describe(plugin)
			answers[plugin] = a
		}
		return a.described, a.err
	}
}

// confined lets a model see no files but some, so that loading it tells nothing of the others.
func confined(env model.Environment, files model.Text) model.Environment {
	known := func(path string) bool {
		name, _ := filepath.Rel(env.Dir, path)
		_, has := files[name]
		return has
	}
	read, glob := env.ReadFile, env.Glob
	env.ReadFile = func(path string) ([]byte, error) {
		if !known(path) {
			return nil, errors.New("only the administrator may add a file to the model")
		}
		return read(path)
	}
	env.Glob = func(pattern string) ([]string, error) {
		paths, err := glob(pattern)
		return slices.DeleteFunc(paths, func(path string) bool { return !known(path) }), err
	}
	return env
}
