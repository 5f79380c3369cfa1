package spec

import "path/filepath"

// Rebase moves a path from one folder to another, if it lies in the first.
func Rebase(path, from, to string) string {
	if relative, err := filepath.Rel(from, path); from != "" && err == nil && filepath.IsLocal(relative) {
		return filepath.Join(to, relative)
	}
	return path
}
