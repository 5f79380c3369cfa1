package settings_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/qualimaster/qualimaster/cmd/internal/settings"
)

func load(t *testing.T, dir, file string, args ...string) (settings.Settings, error) {
	flags := pflag.NewFlagSet("qmd", pflag.ContinueOnError)
	settings.AddFlags(flags)
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "qmd.yaml"), []byte(file), 0o644); err != nil {
		t.Fatal(err)
	}
	return settings.Load(dir, flags)
}

func TestFlagsComeBeforeVariablesBeforeTheFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("QM_LISTEN", "127.0.0.1:2")
	t.Setenv("QM_PROGRESS", "2s")
	t.Setenv("QM_LOG_LEVEL", "warn")
	got, err := load(t, dir, "listen: 127.0.0.1:3\nprogress: 3s\nstay: true\nscripts: policy\n", "--listen", "127.0.0.1:1")
	want := settings.Settings{
		Listen: "127.0.0.1:1", Progress: 2 * time.Second, NATSPrefix: "qm", LogLevel: slog.LevelWarn,
		Stay: true, Scripts: filepath.Join(dir, "policy"), Checkpoints: 5 * time.Second, SinkPatience: time.Minute, PluginDeadline: time.Minute,
	}
	got.Cluster = settings.Cluster{}
	if !reflect.DeepEqual(got, want) || err != nil {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestWrongSettingNamesItsOrigin(t *testing.T) {
	for file, want := range map[string]string{
		"progress: 5":  `qmd.yaml: progress: "5" is not a duration`,
		"lisen: x":     `did you mean "listen"?`,
		"stay: [":      "qmd.yaml: ",
		"log_level: x": "choose from debug",
	} {
		if _, err := load(t, t.TempDir(), file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", file, err, want)
		}
	}
	t.Setenv("QM_STAY", "maybe")
	if _, err := load(t, t.TempDir(), ""); err == nil || !strings.HasPrefix(err.Error(), "QM_STAY: ") {
		t.Errorf("got %v, want the variable named", err)
	}
}
