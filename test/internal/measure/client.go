package measure

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/qualimaster/qualimaster/layers/api"
)

// ClientOf returns a client of the host that runs a project.
func ClientOf(project string) (*api.Client, error) {
	stored := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(project, ".qm", name)) // the first call tells of a fault
		return strings.TrimSpace(string(text))
	}
	return api.NewClient(stored("address"), stored("token"))
}
