package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/qualimaster/qualimaster/test/internal/measure"
)

// lineCounter counts the lines that are written to it.
type lineCounter int

func (c *lineCounter) Write(text []byte) (int, error) {
	*c += lineCounter(bytes.Count(text, []byte("\n")))
	return len(text), nil
}

func (c *lineCounter) countFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var text io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if text, err = gzip.NewReader(file); err != nil {
			return err
		}
	}
	_, err = io.Copy(c, text)
	return err
}

// encodingJob adds fields to a sequence, which makes lines of about that width.
func encodingJob(name, path, format, fields string, width, usual int) job {
	return job{group: "encoding", name: name, unit: "KiB", usual: usual, run: func(t trial) (measure.Cost, error) {
		var lines lineCounter
		f := flow{out: max(1, t.size<<10/width)}
		f.nodes = sequenceOf(f.out, 500) + fmt.Sprintf("it: {from: in, map: {%s}}\nout: {from: it, sink: file, with: {path: %q, format: %s}}", fields, path, format)
		if path == "-" {
			f.output = &lines
		}
		cost, err := t.runFlow(f)
		if err == nil && path != "-" {
			err = lines.countFile(t.path(path))
		}
		if format != "jsonl" {
			lines--
		}
		if err == nil && int(lines) != f.out {
			err = fmt.Errorf("it wrote %d records, not %d", lines, f.out)
		}
		return cost, err
	}}
}

func encodingJobs() []job {
	const usual, price = 5000, "price: id % 49000 / 100"
	long := fmt.Sprintf(`note: 'key + "%s"'`, strings.Repeat("lorem ipsum ", 800))
	quoting := `note: 'key + ", \"the\"\tfirm"'`
	return []job{
		encodingJob("file sink: CSV", "out.csv", "csv", price, 50, usual),
		encodingJob("TSV", "out.tsv", "tsv", price, 50, usual),
		encodingJob("CSV with quotes", "out.csv", "csv", quoting, 65, usual),
		encodingJob("CSV with long strings", "out.csv", "csv", long, 9650, usual),
		encodingJob("CSV with long floats", "out.csv", "csv", "a: id / 7, b: id / 13", 80, usual),
		encodingJob("CSV with 1,000 fields", "out.csv", "csv", listOf(997, "f%d: id"), 5000, usual),
		encodingJob("JSON Lines", "out.jsonl", "jsonl", price, 85, usual),
		encodingJob("JSON with escapes", "out.jsonl", "jsonl", quoting, 100, usual),
		encodingJob("JSON with long strings", "out.jsonl", "jsonl", long, 9680, usual),
		encodingJob("gzip", "out.csv.gz", "csv", price, 50, usual/2),
		encodingJob("standard output", "-", "csv", price, 50, usual),
	}
}
