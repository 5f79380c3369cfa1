package settings_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/qualimaster/qualimaster/cmd/internal/settings"
)

func TestAClustersSettingsAreListsOrTextWithCommas(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("QM_DEVICES", "left, right = 127.0.0.1:9")
	got, err := load(t, dir, `
zookeeper: [zk1, "zk2:2182", "[::1]:2181"]
nats_url: nats://n1, nats://n2
files_on: [w1, bars=w2]
provisioner: bin/hire
name: w1
`, "--slots", "3")
	want := settings.Cluster{
		ZooKeeper: []string{"zk1", "zk2:2182", "[::1]:2181"}, NATSURL: "nats://n1,nats://n2", Replicas: 3, SessionTimeout: 10 * time.Second,
		Name: "w1", Slots: 3, Devices: map[string]string{"left": "", "right": "127.0.0.1:9"}, FilesOn: map[string]string{"": "w1", "bars": "w2"},
		Provisioner: filepath.Join(dir, "bin/hire"), ProvisionLimit: 2,
	}
	if diff := cmp.Diff(want, got.Cluster); diff != "" || err != nil {
		t.Fatal(diff, err)
	}
	if got.StoreURL != want.NATSURL || got.FilesOf("bars") != "w2" || got.FilesOf("other") != "w1" {
		t.Errorf("got %+v", got)
	}
}

func TestWrongSettingsOfACluster(t *testing.T) {
	const cluster = "zookeeper: zk\nnats_url: n\n"
	for file, want := range map[string]string{
		"zookeeper: zk":                         "nats_url is not",
		"zookeeper: zk:2181/qm\nnats_url: n":    "the root is nats_prefix",
		"zookeeper: zk\nnats_url: nats://a:b@n": "nats_url holds credentials",
		cluster + "name: w.1":                   `"w.1" cannot name a machine`,
		cluster + "name: h\nscripts: elsewhere": "scripts cannot be set in a cluster",
		cluster + "files_on: w1,w2":             "both w1 and w2",
		cluster + "files_on: bars=":             "cannot name a machine",
		cluster + "devices: a,a=127.0.0.1:9":    "name each device once",
		cluster + "replicas: 0":                 "below the minimum",
		cluster + "session_timeout: 10":         "not a duration",
	} {
		if _, err := load(t, t.TempDir(), file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}
