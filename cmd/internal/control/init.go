package control

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/bindings"
)

//go:embed starter
var starter embed.FS

func (g *globals) initCommand() *cobra.Command {
	return &cobra.Command{
		Use: "init [DIR]", Short: "Make a working project, with a script and its test", Args: cobra.MaximumNArgs(1),
		RunE: g.answering(func(_ *cobra.Command, args []string) (answer, error) {
			dir := g.path(append(args, ".")[0])
			files, err := starterFiles()
			if err != nil {
				return answer{}, err
			}
			paths, err := writeNew(dir, files)
			if err != nil {
				return answer{}, err
			}
			next := fmt.Sprintf("\n\nNext:\n  qmctl -C %[1]s test\n  qmd run %[1]s", dir)
			return answer{data: map[string][]string{"created": paths}, text: "Created:\n  " + strings.Join(paths, "\n  ") + next}, nil
		}),
	}
}

func starterFiles() (map[string][]byte, error) {
	files := map[string][]byte{"scripts/stubs/qm.lua": []byte(bindings.Stubs())}
	for kind := range schemas {
		text, err := schemaText(kind)
		if err != nil {
			return nil, err
		}
		files["schemas/"+schemaFile(kind)] = text
	}
	return files, fs.WalkDir(starter, "starter", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[strings.TrimPrefix(path, "starter/")], err = starter.ReadFile(path)
		}
		return err
	})
}

// writeNew writes the files below dir, unless one of them is there already.
func writeNew(dir string, files map[string][]byte) (paths []string, err error) {
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			return nil, fmt.Errorf("%s exists, and init overwrites nothing; name another folder", path)
		}
		paths = append(paths, path)
	}
	for i, path := range paths {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return nil, err
		}
		if err := os.WriteFile(path, files[names[i]], 0o644); err != nil {
			return nil, err
		}
	}
	return paths, nil
}
