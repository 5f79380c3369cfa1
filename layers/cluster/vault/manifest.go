package vault

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
)

const (
	version = 1
	// chunkSize fits into a message of the default 1 MiB, also in the base64 in which it is read back.
	chunkSize = 512 << 10
)

// manifest says who owns a folder, and what it holds.
type manifest struct {
	Version int   `json:"version"`
	Epoch   int64 `json:"epoch"`
	// Owner tells claims apart, even those of one epoch.
	Owner    string  `json:"owner"`
	Revision uint64  `json:"revision"`
	Files    listing `json:"files"`

	sequence uint64 // in the stream; 0 if the folder has never had an owner
}

// listing is files by their paths.
type listing map[string]file

// file is the checksums of a file's chunks, all but the last of which are full.
type file struct {
	Chunks     []string `json:"chunks"`
	Executable bool     `json:"executable,omitempty"`
}

func checksum(chunk []byte) string {
	sum := sha256.Sum256(chunk)
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

func (f file) equal(other file) bool {
	return f.Executable == other.Executable && slices.Equal(f.Chunks, other.Chunks)
}

func (l listing) chunks() map[string]bool {
	sums := map[string]bool{}
	for _, f := range l {
		for _, sum := range f.Chunks {
			sums[sum] = true
		}
	}
	return sums
}

// holding returns the manifest that follows this one.
func (m manifest) holding(files listing) manifest {
	if !maps.EqualFunc(m.Files, files, file.equal) {
		m.Revision++
	}
	m.Version, m.Files = version, files
	return m
}

func decodeManifest(data []byte) (m manifest, err error) {
	err = json.Unmarshal(data, &m)
	if m.Version > version {
		return manifest{}, fmt.Errorf("its manifest has version %d, and this program reads %d; run the same release on every machine", m.Version, version)
	}
	if err != nil {
		return manifest{}, fmt.Errorf("its manifest is damaged: %w", err)
	}
	for path := range m.Files {
		if !filepath.IsLocal(path) {
			return manifest{}, fmt.Errorf("its manifest is damaged: %q lies outside the folder", path)
		}
	}
	return m, nil
}
