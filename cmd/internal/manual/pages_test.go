// Package manual holds the README, the manual and the examples to the programs.
package manual

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const root = "../../.."

// page is a Markdown file, taken apart.
type page struct {
	path                 string
	headings             []string
	blocks, spans, links []excerpt
}

type excerpt struct{ place, language, text string }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// files returns the repository's own files whose names match.
func files(t *testing.T, pattern string) (paths []string) {
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && path != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" || path == root+"/dist"):
			return fs.SkipDir
		case must(filepath.Match(pattern, entry.Name())):
			paths = append(paths, path)
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		t.Fatalf("no %s: %v", pattern, err)
	}
	return paths
}

func pages(t *testing.T) (all []page) {
	for _, path := range files(t, "*.md") {
		all = append(all, readPage(path))
	}
	return all
}

func readPage(path string) page {
	p, source := page{path: path}, must(os.ReadFile(path))
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // it never fails
		if !entering {
			return ast.WalkContinue, nil
		}
		found := func(language, text string) excerpt {
			line := 1 + bytes.Count(source[:max(0, n.Pos())], []byte("\n"))
			return excerpt{fmt.Sprintf("%s:%d", strings.TrimPrefix(path, root+"/"), line), language, text}
		}
		switch n := n.(type) {
		case *ast.Heading:
			p.headings = append(p.headings, plainText(n, source))
		case *ast.FencedCodeBlock:
			p.blocks = append(p.blocks, found(string(n.Language(source)), string(n.Lines().Value(source))))
		case *ast.CodeSpan:
			p.spans = append(p.spans, found("", plainText(n, source)))
		case *ast.Link:
			p.links = append(p.links, found("", string(n.Destination)))
		case *ast.Image:
			p.links = append(p.links, found("", string(n.Destination)))
		}
		return ast.WalkContinue, nil
	})
	return p
}

func plainText(n ast.Node, source []byte) (all string) {
	if leaf, is := n.(*ast.Text); is {
		return string(leaf.Value(source))
	}
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		all += plainText(child, source)
	}
	return all
}

// expectAtLeast keeps a check from passing because it has found nothing to check.
func expectAtLeast(t *testing.T, least, checked int) {
	t.Helper()
	if t.Logf("checked %d", checked); checked < least {
		t.Errorf("expected to check at least %d", least)
	}
}
