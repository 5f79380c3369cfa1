package clustertest

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/goccy/go-yaml"
)

// Settings are those of a qmd.yaml.
type Settings map[string]any

// Cluster is hosts and workers on a ZooKeeper and NATS, each in a folder of its own under Dir.
type Cluster struct {
	Dir string
	// QMD is the absolute path of the program.
	QMD       string
	ZooKeeper *ZooKeeper
	NATS      *NATS
	// Settings are for every host and worker.
	Settings Settings

	Hosts, Workers []*Process
}

// AddHost makes a host's folder, with a copy of the project, and does not start it.
func (c *Cluster) AddHost(name, project string, own Settings) (*Process, error) {
	return c.add(&c.Hosts, "run", name, project, own)
}

// AddWorker is AddHost for a worker. Its folder gets a copy of files, unless that is "".
func (c *Cluster) AddWorker(name, files string, own Settings) (*Process, error) {
	return c.add(&c.Workers, "worker", name, files, own)
}

func (c *Cluster) add(to *[]*Process, command, name, files string, own Settings) (*Process, error) {
	settings := Settings{}
	if files != "" {
		if err := copyProject(filepath.Join(c.Dir, name), files); err != nil {
			return nil, err
		}
		text, _ := os.ReadFile(filepath.Join(files, "qmd.yaml")) // there need be none
		if err := yaml.Unmarshal(text, &settings); err != nil {
			return nil, fmt.Errorf("%s: %w", filepath.Join(files, "qmd.yaml"), err)
		}
	}
	all := Settings{}
	place := Settings{"name": name, "listen": "127.0.0.1:0", "zookeeper": c.ZooKeeper.Address, "nats_url": c.NATS.URL}
	for _, layer := range []Settings{settings, place, c.Settings, own} {
		maps.Copy(all, layer)
	}
	text, err := yaml.Marshal(all)
	if err != nil {
		return nil, err
	}
	p, err := configured(c.Dir, name, "qmd.yaml", string(text), c.QMD, command)
	if err == nil {
		*to = append(*to, p)
	}
	return p, err
}

// copyProject leaves out hidden files, and so the state of earlier runs, but for the accounts.
func copyProject(to, from string) error {
	if err := os.CopyFS(to, visible{os.DirFS(from)}); err != nil {
		return fmt.Errorf("copying %s: %w", from, err)
	}
	const accounts = ".qm/accounts.age"
	stored, err := os.ReadFile(filepath.Join(from, accounts))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(err, os.Mkdir(filepath.Join(to, ".qm"), 0o700), os.WriteFile(filepath.Join(to, accounts), stored, 0o600))
}

// visible lists no hidden file, and shows a link as what it leads to.
type visible struct{ fs.FS }

func (v visible) ReadDir(dir string) (shown []fs.DirEntry, err error) {
	entries, err := fs.ReadDir(v.FS, dir)
	for _, entry := range entries {
		if info, err := fs.Stat(v.FS, filepath.Join(dir, entry.Name())); err == nil && entry.Name()[0] != '.' {
			shown = append(shown, fs.FileInfoToDirEntry(info))
		}
	}
	return shown, err
}

// Members returns the hosts, and then the workers.
func (c *Cluster) Members() []*Process { return slices.Concat(c.Hosts, c.Workers) }
