package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/layers/data/format"
)

const perPost = 1000

type bareRecord struct {
	ID   int64  `json:"id"`
	Text string `json:"text"`
}

// compare runs both in turn, each moving perPost records a call, and reports how our time relates.
func compare(b *testing.B, ours, bare func()) {
	var took [2]time.Duration
	for b.Loop() {
		for i, move := range []func(){ours, bare} {
			began := time.Now()
			move()
			took[i] += time.Since(began)
		}
	}
	b.ReportMetric(float64(b.N*perPost)/took[0].Seconds(), "records/s")
	b.ReportMetric(float64(b.N*perPost)/took[1].Seconds(), "bare-records/s")
	b.ReportMetric(took[0].Seconds()/took[1].Seconds(), "time/bare")
}

func sourceMover(b *testing.B, body string) func() {
	l := listen(b, sourceOpening(b, b.TempDir()))
	b.Cleanup(func() { must(b, l.Close()) })
	return func() {
		l.send(body)
		_, _, at := l.drain()
		if l.at.Records%(100*perPost) == 0 {
			must(b, l.Release(at))
		}
	}
}

func sinkMover(b *testing.B, url string) func() {
	s, batch := openAt(b, nil, url), records(0, perPost)
	b.Cleanup(func() { must(b, s.Close()) })
	return func() {
		must(b, s.Write(batch))
		_, err := s.Commit(b.Context())
		must(b, err)
	}
}

func postBody() string {
	return string(format.NewEncoder(schema, format.Options{Format: format.JSONLines}).AppendBatch(nil, records(0, perPost)))
}

func discard(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }

// The bare server decodes with encoding/json. It syncs the body to a file as ours does, or keeps nothing.
func BenchmarkSource(b *testing.B) {
	for _, durable := range []bool{true, false} {
		b.Run(fmt.Sprint("bare-syncs=", durable), func(b *testing.B) {
			file, err := os.Create(filepath.Join(b.TempDir(), "bare"))
			must(b, err)
			defer file.Close()
			url := strings.TrimPrefix(serve(b, func(_ http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				if durable {
					_, _ = file.Write(body)
					_ = file.Sync()
				}
				for decoder := json.NewDecoder(bytes.NewReader(body)); decoder.Decode(&bareRecord{}) == nil; {
					continue
				}
			}), "url=")
			body := postBody()
			compare(b, sourceMover(b, body), func() { post(b, url, strings.NewReader(body)) })
		})
	}
}

// The bare client encodes with encoding/json.
func BenchmarkSink(b *testing.B) {
	url := serve(b, discard)
	var body bytes.Buffer
	compare(b, sinkMover(b, url), func() {
		encoder := json.NewEncoder(&body)
		for id := range int64(perPost) {
			_ = encoder.Encode(bareRecord{id, "a \"quoted\"\nline"})
		}
		post(b, strings.TrimPrefix(url, "url="), &body)
	})
}

func BenchmarkMemory(b *testing.B) {
	for _, posts := range []int{200, 2000} {
		b.Run(fmt.Sprint("records=", posts*perPost), func(b *testing.B) {
			in, out := sourceMover(b, postBody()), sinkMover(b, serve(b, discard))
			var stats runtime.MemStats
			var peak uint64
			for b.Loop() {
				for range posts {
					in()
					out()
					runtime.ReadMemStats(&stats)
					peak = max(peak, stats.HeapInuse)
				}
			}
			b.ReportMetric(float64(peak)/(1<<20), "peak-heap-MiB")
		})
	}
}
