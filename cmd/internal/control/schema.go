package control

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/settings"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/shape"
)

// schemas gives the JSON Schema of each kind of file.
var schemas = map[string]func() shape.Shape{
	"model":    func() shape.Shape { return project.ModelShape().Document("A QualiMaster model, qm.yaml") },
	"settings": func() shape.Shape { return settings.Shape().Document("The settings of a QualiMaster host, qmd.yaml") },
	"test":     func() shape.Shape { return project.TestShape().Document("Tests of QualiMaster scripts, *_test.yaml") },
}

func (g *globals) schemaCommand() *cobra.Command {
	var folder string
	kinds := slices.Sorted(maps.Keys(schemas))
	cmd := &cobra.Command{
		Use: "schema [" + strings.Join(kinds, "|") + "]", Short: "Print the JSON Schema of qm.yaml, qmd.yaml or *_test.yaml, for an editor",
		Args: cobra.MaximumNArgs(1), ValidArgs: kinds,
		RunE: g.answering(func(_ *cobra.Command, args []string) (answer, error) {
			kind := append(args, "model")[0]
			switch {
			case schemas[kind] == nil:
				return answer{}, exit.With(exit.WrongUsage, fmt.Errorf("no schema %q%s", kind, fault.Suggest(kind, kinds)))
			case folder == "":
				text, err := schemaText(kind)
				return answer{data: json.RawMessage(text), text: strings.TrimSpace(string(text))}, err
			case len(args) == 0:
				args = kinds
			}
			return writeSchemas(g.path(folder), args)
		}),
	}
	cmd.Flags().StringVarP(&folder, "output", "o", "", "write it into this `folder` instead, or all three if none is named")
	return cmd
}

func schemaFile(kind string) string { return kind + ".schema.json" }

func schemaText(kind string) ([]byte, error) {
	text, err := json.MarshalIndent(schemas[kind](), "", " ")
	return append(text, '\n'), err
}

func writeSchemas(dir string, kinds []string) (answer, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return answer{}, err
	}
	var paths []string
	for _, kind := range kinds {
		path := filepath.Join(dir, schemaFile(kind))
		text, err := schemaText(kind)
		if err != nil {
			return answer{}, err
		}
		if err := os.WriteFile(path, text, 0o644); err != nil {
			return answer{}, err
		}
		paths = append(paths, path)
	}
	return answer{data: map[string][]string{"written": paths}, text: "Wrote:\n  " + strings.Join(paths, "\n  ")}, nil
}
