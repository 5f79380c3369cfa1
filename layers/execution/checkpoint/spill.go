package checkpoint

import (
	"bufio"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// A spill file is a header, then blocks: the length and the CRC-32C of a parcel in CBOR, and that.
// It never changes once it is written.
const (
	spillHeader     = "qualimaster sorted records 1\n"
	blockHeaderSize = 8
)

// Spill is what is left of a file of sorted records.
type Spill struct {
	Name string
	// The next record is at Row of the block at Offset, and is the first of Rows.
	Offset    int64
	Row, Rows int
}

// Spills is the files in which one node keeps sorted records. They go with the pipeline's checkpoints.
type Spills struct{ dir, prefix string }

// Spills returns a node's files.
func (s Store) Spills(pipeline, node string) Spills {
	return Spills{dir: s.spilled(pipeline), prefix: fmt.Sprintf("%x.", node)}
}

func (s Store) spilled(pipeline string) string { return filepath.Join(s.Dir, pipeline+".sorted") }

// Write returns once the blocks would outlast a loss of power.
func (s Spills) Write(blocks iter.Seq[Parcel]) (spill Spill, err error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return spill, err
	}
	spill = Spill{Name: s.prefix + rand.Text(), Offset: int64(len(spillHeader))}
	file, err := os.OpenFile(filepath.Join(s.dir, spill.Name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return spill, err
	}
	defer func() {
		if err = errors.Join(err, file.Close()); err != nil {
			s.Remove(spill.Name)
		}
	}()
	buffered := bufio.NewWriterSize(file, 256<<10)
	_, _ = buffered.WriteString(spillHeader) // Flush reports any error
	for block := range blocks {
		data, err := encoding.Marshal(block)
		if err != nil {
			return spill, err
		}
		header := binary.BigEndian.AppendUint32(nil, uint32(len(data)))
		_, _ = buffered.Write(binary.BigEndian.AppendUint32(header, crc32.Checksum(data, castagnoli)))
		_, _ = buffered.Write(data)
		spill.Rows += block.Rows
	}
	return spill, errors.Join(buffered.Flush(), file.Sync(), Store{Dir: s.dir}.sync())
}

// Read returns the block at a spill's offset, and where the next one starts.
func (s Spills) Read(at Spill) (next int64, block Parcel, err error) {
	file, err := os.Open(filepath.Join(s.dir, at.Name))
	if err != nil {
		return 0, block, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, block, err
	}
	damaged := fmt.Errorf("%s: %w", file.Name(), errDamaged)
	var header [blockHeaderSize]byte
	if _, err := file.ReadAt(header[:], at.Offset); err != nil && !errors.Is(err, io.EOF) {
		return 0, block, err
	}
	length := int64(binary.BigEndian.Uint32(header[:]))
	if next = at.Offset + blockHeaderSize + length; next > info.Size() {
		return 0, block, damaged
	}
	data := make([]byte, length)
	if _, err := file.ReadAt(data, next-length); err != nil {
		return 0, block, err
	}
	if crc32.Checksum(data, castagnoli) != binary.BigEndian.Uint32(header[4:]) || decoding.Unmarshal(data, &block) != nil {
		return 0, block, damaged
	}
	return next, block, nil
}

// Names lists the files, whether or not a checkpoint has them.
func (s Spills) Names() (names []string) {
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), s.prefix) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Remove removes a file. One that it cannot goes when the checkpoints are forgotten.
func (s Spills) Remove(name string) { _ = os.Remove(filepath.Join(s.dir, name)) }
