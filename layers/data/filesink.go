package data

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/data/format"
	"github.com/qualimaster/qualimaster/layers/data/position"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

type fileSink struct {
	schema  sdk.Schema
	encoder *format.Encoder
	text    []byte
	packer  *packer // nil unless the file is compressed
	// earlier are the files that were written before the path was changed.
	earlier sinkPosition

	// mu keeps Sync apart from a change of file.
	mu     sync.Mutex
	output *output
	// lost is why an earlier file may not have reached the disk.
	lost error
}

func checkFileSink(o sdk.Opening) error {
	options, err := formatOptions(o.With)
	if err != nil {
		return err
	}
	files, err := decodeSinkPosition(o.From, o.With["path"].Text)
	if err != nil {
		return err
	}
	if err := checkWritable(o.With["path"].Text); err != nil {
		return err
	}
	_, _, err = files.pick(o.With["path"].Text, options.Format)
	return err
}

func checkWritable(path string) error {
	if path == spec.StandardStream {
		return nil
	}
	nearest := path
	info, err := os.Stat(nearest)
	for isAbsent(err) && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
		info, err = os.Stat(nearest)
	}
	switch {
	case err != nil:
		return err
	case nearest == path && info.IsDir():
		return fmt.Errorf("%s: this is a folder; name a file in it", path)
	case nearest != path && !info.IsDir():
		return fmt.Errorf("cannot write %s: %s is not a folder", path, nearest)
	}
	if err := unix.Access(nearest, unix.W_OK); err != nil {
		return fmt.Errorf("cannot write %s: %s: %w", path, nearest, err)
	}
	return nil
}

func openFileSink(o sdk.Opening) (sdk.Sink, error) {
	files, err := decodeSinkPosition(o.From, o.With["path"].Text)
	if err != nil {
		return nil, err
	}
	s := &fileSink{schema: o.Records.Schema}
	if err := s.turnTo(o.With, files); err != nil {
		return nil, err
	}
	for _, file := range s.earlier {
		if file.Path == spec.StandardStream {
			continue
		}
		if err := file.cutBack(file.Path); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// turnTo opens the file that the parameters name. If it is among the files, it goes on from there.
func (s *fileSink) turnTo(with sdk.Values, files sinkPosition) error {
	options, err := formatOptions(with)
	if err != nil {
		return err
	}
	file, others, err := files.pick(with["path"].Text, options.Format)
	if err != nil {
		return err
	}
	encoder := format.NewEncoder(s.schema, options)
	packer := packerFor(file.Path)
	next, err := openOutput(file, packer.pack(encoder.AppendHeader(nil)))
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.output != nil {
		s.lost = errors.Join(s.lost, s.output.sync(), s.output.close())
	}
	s.output, s.encoder, s.packer, s.earlier = next, encoder, packer, others
	return nil
}

func (s *fileSink) Write(b *sdk.Batch) error {
	s.text = s.encoder.AppendBatch(s.text[:0], b)
	err := s.output.put(s.packer.pack(s.text))
	s.output.HasRecords = s.output.HasRecords || err == nil && s.output.regular && b.Len() > 0
	return err
}

func (s *fileSink) files() sinkPosition { return append(slices.Clip(s.earlier), s.output.writtenFile) }

func (s *fileSink) Position() sdk.Position { return position.Encode(s.files()) }

func (s *fileSink) Sync() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.lost, s.output.sync())
}

// Set replaces no file, as a path given while running has not been checked against the model's others.
func (s *fileSink) Set(params sdk.Values) error {
	path, files := params["path"].Text, s.files()
	switch info, err := os.Stat(path); {
	case path == s.output.Path:
		return nil
	case !filepath.IsAbs(path):
		return fmt.Errorf("path: %q is relative; give an absolute path", path)
	case err == nil && info.Mode().IsRegular() && info.Size() > 0 && files.index(path) < 0:
		return fmt.Errorf("path: %s exists and is not empty; remove it, or name another file", path)
	}
	if err := checkWritable(path); err != nil {
		return err
	}
	return s.turnTo(params, files)
}

func (s *fileSink) Close() error { return errors.Join(s.lost, s.output.close()) }
