package main

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/qualimaster/qualimaster/test/flinkrun"
)

//go:embed *.java
var sources embed.FS

// flink is one JVM, which answers each line that it is sent.
type flink struct {
	process *exec.Cmd
	orders  io.WriteCloser
	answers io.Reader
	log     bytes.Buffer
}

func (c contest) startFlink(class string, arguments ...string) (*flink, error) {
	dir, err := os.MkdirTemp(c.dir, class)
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(dir, sources); err != nil {
		return nil, err
	}
	java, err := flinkrun.Compile(c.flinkLib, dir, filepath.Join(dir, class+".java"))
	if err != nil {
		return nil, err
	}
	tuned := []string{"-Xms1g", "-Xmx1g", "-XX:+UseParallelGC", "-XX:+UseTransparentHugePages"}
	f := &flink{process: java.Command(tuned, class, arguments...)}
	f.process.Stderr = &f.log
	if f.orders, err = f.process.StdinPipe(); err != nil {
		return nil, err
	}
	if f.answers, err = f.process.StdoutPipe(); err != nil {
		return nil, err
	}
	return f, f.process.Start()
}

func (f *flink) ask(line string, answers ...any) error {
	_, err := fmt.Fprintln(f.orders, line)
	if err == nil {
		_, err = fmt.Fscanln(f.answers, answers...)
	}
	if err != nil {
		return fmt.Errorf("no answer from Flink: %w", err)
	}
	return nil
}

func (f *flink) close() error {
	if err := errors.Join(f.orders.Close(), f.process.Wait()); err != nil {
		return fmt.Errorf("java: %w\n%s", err, &f.log)
	}
	return nil
}
