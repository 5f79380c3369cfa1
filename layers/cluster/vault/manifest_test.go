package vault

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAManifestThatCannotBeUsedSaysWhy(t *testing.T) {
	for text, want := range map[string]string{
		`{"version":2,"files":7}`:           "has version 2",
		`{"version":1`:                      "damaged",
		`{"version":1,"files":{"../x":{}}}`: "outside the folder",
	} {
		if _, err := decodeManifest([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func FuzzManifest(f *testing.F) {
	f.Add(`{"version":1,"epoch":3,"owner":"x","revision":2,"files":{"a/b":{"chunks":["c"],"executable":true}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		m, _ := decodeManifest([]byte(text))
		for path := range m.Files {
			if local := (tree{dir: "/folder"}).path(path); !strings.HasPrefix(local+"/", filepath.FromSlash("/folder/")) {
				t.Errorf("%q leads to %s", path, local)
			}
		}
	})
}
