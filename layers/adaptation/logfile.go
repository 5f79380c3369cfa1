package adaptation

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/qualimaster/qualimaster/engine"
)

const (
	logName      = "decisions.jsonl"
	olderLogName = "decisions.1.jsonl"
	logVersion   = 1
	// maxLogBytes is the size past which the log takes the place of the older one.
	maxLogBytes = 4 << 20
)

type logLine struct {
	Version int `json:"version"`
	engine.Decision
}

// logFile holds the real decisions on disk, one a line. One with a plan comes before that is
// enacted, again with its outcome, and again when its effect is known.
type logFile struct {
	dir   string
	limit int64
	// size is the length of its whole lines. What lies beyond is torn, and is written over.
	size int64
}

// openLog returns the log with the last version of each decision that it holds, oldest first.
func openLog(dir string, log *slog.Logger) (*logFile, []engine.Decision, error) {
	older, _, err := readLog(filepath.Join(dir, olderLogName), log)
	if err != nil {
		return nil, nil, err
	}
	newer, size, err := readLog(filepath.Join(dir, logName), log)
	var past []engine.Decision
	places := map[int64]int{}
	for _, d := range slices.Concat(older, newer) {
		if at, again := places[d.ID]; again {
			past[at] = d
		} else {
			places[d.ID], past = len(past), append(past, d)
		}
	}
	return &logFile{dir: dir, limit: maxLogBytes, size: size}, past, err
}

func readLog(file string, log *slog.Logger) (decisions []engine.Decision, size int64, err error) {
	data, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, err
	}
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	number := 0
	for text := range bytes.Lines(data) {
		number++
		var line logLine
		switch err := json.Unmarshal(text, &line); {
		case line.Version > logVersion:
			return nil, 0, fmt.Errorf("%s:%d has version %d, and this program reads %d; use a newer program, or move the file away",
				file, number, line.Version, logVersion)
		case err != nil || line.Version != logVersion:
			log.Warn("skipped a damaged decision", "file", file, "line", number)
		default:
			decisions = append(decisions, line.Decision)
		}
	}
	return decisions, int64(len(data)), nil
}

// append returns once the decisions are on disk.
func (l *logFile) append(decisions []engine.Decision) error {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, d := range decisions {
		if err := encoder.Encode(logLine{logVersion, d}); err != nil {
			return err
		}
	}
	name := filepath.Join(l.dir, logName)
	if l.size > 0 && l.size+int64(lines.Len()) > l.limit {
		if err := os.Rename(name, filepath.Join(l.dir, olderLogName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		l.size = 0
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	l.size = min(l.size, info.Size()) // someone may have emptied it
	if err := file.Truncate(l.size); err != nil {
		return err
	}
	if _, err := file.Write(lines.Bytes()); err != nil {
		return err
	}
	l.size += int64(lines.Len())
	return file.Sync()
}
