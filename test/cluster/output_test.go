package cluster

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/test/internal/tally"
)

const (
	keys = 10
	rate = 40
)

// output is what a pipeline has delivered, read where it lands and not from the cluster's own counts.
type output struct {
	pipeline string
	// count gives 0 if it cannot tell.
	count func() int
	rows  func() []map[string]string
}

// tallyPipeline returns a pipeline of the model.
func tallyPipeline(name string, tasks int, sink string) string {
	return fmt.Sprintf(`
  %s:
    nodes:
      src: {source: sequence, with: {rate: %d, keys: %d}}
      work: {from: src, family: tally, key: key, algorithm: slow, with: {delay: 200us}, parallelism: {min: 1, desired: %d, max: 6}}
      out: {from: work, %s}`, name, rate, keys, tasks, sink)
}

const ownScriptsOnly = "adaptation: {shipped: false, tick: 500ms}\npipelines:"

// inFile returns a pipeline's sink, which pins its home to a worker, and the output there.
func (c *cluster) inFile(pipeline, worker string) (sink string, out output) {
	read := func() []byte {
		text, _ := os.ReadFile(filepath.Join(c.Dir, worker, pipeline+".csv"))
		return text[:bytes.LastIndexByte(text, '\n')+1] // a line may be under way
	}
	return fmt.Sprintf("sink: file, with: {path: %s.csv}", pipeline), output{
		pipeline: pipeline,
		count:    func() int { return bytes.Count(read(), []byte("\n")) },
		rows: func() []map[string]string {
			lines, err := csv.NewReader(bytes.NewReader(read())).ReadAll()
			c.must(err)
			return tally.Rows(lines)
		},
	}
}

// inStream is inFile for a stream, which leaves the pipeline free to have any home.
// Its window for duplicates is short, so that it hides none.
func (c *cluster) inStream(pipeline string) (sink string, out output) {
	conn, err := c.NATS.Connect()
	c.must(err)
	c.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	c.must(err)
	config := jetstream.StreamConfig{Name: pipeline, Subjects: []string{pipeline}, Replicas: 3, Duplicates: 100 * time.Millisecond}
	c.await("the stream is made", func() bool {
		_, err := js.CreateStream(c.Context(), config)
		return err == nil
	})
	var access string
	if c.NATS.Security != nil {
		access = fmt.Sprintf(", account: nats, ca: %q", c.NATS.Security.CA)
	}
	count := func() int {
		ctx, cancel := context.WithTimeout(c.Context(), time.Second)
		defer cancel()
		stream, err := js.Stream(ctx, pipeline)
		if err != nil {
			return 0
		}
		return int(stream.CachedInfo().State.Msgs)
	}
	return fmt.Sprintf("sink: jetstream, with: {url: %q, subject: %s%s}", c.NATS.URL, pipeline, access), output{
		pipeline: pipeline, count: count,
		rows: func() []map[string]string { return c.readStream(js, pipeline, c.counted(count)) },
	}
}

func (c *cluster) readStream(js jetstream.JetStream, name string, count int) (rows []map[string]string) {
	consumer, err := js.OrderedConsumer(c.Context(), name, jetstream.OrderedConsumerConfig{})
	c.must(err)
	messages, err := consumer.Messages()
	c.must(err)
	defer messages.Stop()
	for range count {
		message, err := messages.Next(jetstream.NextMaxWait(patience))
		c.must(err)
		var r struct {
			ID, N   json.Number
			Key, By string
		}
		c.must(json.Unmarshal(message.Data(), &r))
		rows = append(rows, map[string]string{"id": r.ID.String(), "key": r.Key, "n": r.N.String(), "by": r.By})
	}
	return rows
}

func (c *cluster) counted(count func() int) (n int) {
	c.Helper()
	c.await("there is output", func() bool {
		n = count()
		return n > 0
	})
	return n
}

// awaitFlow waits for a second's worth of further records in each output.
func (c *cluster) awaitFlow(when string, outputs ...output) {
	c.Helper()
	before := make([]int, len(outputs))
	for i, out := range outputs {
		before[i] = c.counted(out.count)
	}
	for i, out := range outputs {
		c.await(out.pipeline+" delivers "+when, func() bool { return out.count() > before[i]+rate })
	}
}

// expectExactlyOnce stops a pipeline, and wants all that its source has given, with tally's counts right.
func (c *cluster) expectExactlyOnce(out output) []map[string]string {
	c.Helper()
	c.awaitStatus(out.pipeline+" has caught up", func(s api.Status) bool {
		backlog, known := s.Pipelines[out.pipeline].Observables["backlog"]
		return known && backlog < rate
	})
	c.order("stop " + out.pipeline)
	nodes := c.awaitStatus("it has stopped", func(s api.Status) bool { return s.Pipelines[out.pipeline].State == observe.Stopped }).Pipelines[out.pipeline].Nodes
	rows := out.rows()
	if err := tally.Check(rows, keys); err != nil {
		c.Fatalf("%s: %v", out.pipeline, err)
	}
	if given := nodes["src"].In; int64(len(rows)) != given {
		c.Fatalf("%s has delivered %d of %d records: %+v", out.pipeline, len(rows), given, nodes)
	}
	c.Logf("%s: %d records, each once and in order", out.pipeline, len(rows))
	return rows
}
