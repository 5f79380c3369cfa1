package adaptation

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/qualimaster/qualimaster/engine"
)

func reopen(t *testing.T, dir string) (*logFile, []engine.Decision) {
	t.Helper()
	log, past, err := openLog(dir, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return log, past
}

func appendIDs(t *testing.T, log *logFile, from, to int64) {
	t.Helper()
	for id := from; id <= to; id++ {
		if err := log.append([]engine.Decision{{ID: id, Verdict: engine.Acted, Reason: "a\nb <é>"}}); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheLogIsBoundedAndKeepsTheLatest(t *testing.T) {
	dir := t.TempDir()
	log, _ := reopen(t, dir)
	log.limit = 2000
	appendIDs(t, log, 1, 60)
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, file := range files {
		if info, err := os.Stat(file); err != nil || info.Size() > log.limit || len(files) != 2 {
			t.Fatalf("%v: %v, %v", files, info, err)
		}
	}
	_, past := reopen(t, dir)
	for i, d := range past {
		if d.ID != int64(60-len(past)+1+i) || d.Reason != "a\nb <é>" {
			t.Fatalf("decision %d of %d is %+v", i, len(past), d)
		}
	}
	if len(past) < 10 || len(past) == 60 {
		t.Fatalf("%d of 60 are kept", len(past))
	}
}

// Whatever a crash or a disk has left in the log, what is appended next can be read back.
func FuzzLog(f *testing.F) {
	for _, seed := range []string{"", `{"version":1,"id":1}` + "\n" + `{"version":1,"id`, "\x00\x00\n\n", `{"version":1,"id":"x"}` + "\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, logName), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		log, before, err := openLog(dir, slog.New(slog.DiscardHandler))
		if err != nil {
			if !strings.Contains(err.Error(), "has version") {
				t.Fatal(err)
			}
			return
		}
		id := int64(7)
		for slices.ContainsFunc(before, func(d engine.Decision) bool { return d.ID == id }) {
			id++
		}
		appendIDs(t, log, id, id)
		if _, after := reopen(t, dir); len(after) != len(before)+1 || after[len(before)].ID != id {
			t.Fatalf("%v became %v", before, after)
		}
	})
}

func TestHalfDoneSavesAreNotTakenUp(t *testing.T) {
	own := func(text string) reading {
		return reading{scripts: []engine.Script{{Name: "a.lua", File: "scripts/a.lua", Text: text}}}
	}
	readings := map[rune]reading{
		'a': own("a"), 'b': own("b"), 'h': own("half"), '_': own(""), '-': {}, '!': {err: errors.New("gone")},
		's': {scripts: []engine.Script{{Name: "a.lua", File: "(shipped)/a.lua", Text: "s"}}},
	}
	for polls, want := range map[string]string{
		"aaaa": "", "bbbb": "b", "hbb": "b", "hbhbhb": "",
		"____bb": "b", "----bb": "b", "ssssbb": "b", "!!!!aa": "",
		"_____": "_", "-----": "-", "sssssaaaaa": "sa", "!!!!!aa": "!a",
	} {
		d, got := debouncer{settled: readings['a'], seen: readings['a']}, ""
		for _, poll := range polls {
			if d.poll(readings[poll]) {
				got += string(poll)
			}
		}
		if got != want {
			t.Errorf("of %s it takes %q, want %q", polls, got, want)
		}
	}
}
