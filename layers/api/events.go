package api

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/qualimaster/qualimaster/engine/record"
)

const (
	eventStream = "text/event-stream"
	// stallLimit is how long a client may take nothing before it is disconnected.
	stallLimit = 10 * time.Minute
)

// Feed gives records to one client. Entries are valid until the next call, and io.EOF is the end.
type Feed interface {
	Next(context.Context) ([]record.Entry, error)
	Close()
}

// notice is the data of an event that is no record.
type notice struct {
	Missed int64  `json:"missed,omitempty"`
	Error  string `json:"error,omitempty"`
}

// givesEvents describes a route that answers with events.
func givesEvents(summary string) func(*huma.Operation) {
	return func(op *huma.Operation) {
		op.Summary = summary
		op.Responses = map[string]*huma.Response{"200": {
			Description: "Server-sent events. One without a name is a record as a JSON object, and its id the record's number. " +
				"`missed` has `{\"missed\": N}` in place of N records. `end` is the last, with `{}` or `{\"error\": TEXT}`.",
			Content: map[string]*huma.MediaType{eventStream: {Schema: &huma.Schema{Type: huma.TypeString}}},
		}}
	}
}

// events answers with a feed, and closes it.
func events(feed Feed) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		defer feed.Close()
		_, w := humago.Unwrap(ctx)
		w.Header().Set("Content-Type", eventStream)
		w.Header().Set("Cache-Control", "no-store")
		connection := http.NewResponseController(w)
		send := func(text []byte) error {
			_ = connection.SetWriteDeadline(time.Now().Add(stallLimit)) // the write fails too, if that matters
			defer connection.SetWriteDeadline(time.Time{})              //nolint:errcheck // likewise
			_, err := w.Write(text)
			return errors.Join(err, connection.Flush())
		}
		for text := []byte(": listening\n\n"); send(text) == nil; {
			entries, err := feed.Next(ctx.Context())
			if err != nil {
				_ = send(appendEnd(nil, err)) // there is no one left to tell
				return
			}
			text = text[:0]
			for _, entry := range entries {
				text = appendEntry(text, entry)
			}
		}
	}}
}

func appendEntry(dst []byte, entry record.Entry) []byte {
	dst = strconv.AppendInt(append(dst, "id: "...), entry.Number, 10)
	if entry.Missed > 0 {
		return appendNotice(append(dst, '\n'), "missed", notice{Missed: entry.Missed})
	}
	return append(append(append(dst, "\ndata: "...), entry.JSON...), "\n\n"...)
}

func appendEnd(dst []byte, cause error) []byte {
	if errors.Is(cause, io.EOF) {
		return appendNotice(dst, "end", notice{})
	}
	return appendNotice(dst, "end", notice{Error: cause.Error()})
}

func appendNotice(dst []byte, name string, n notice) []byte {
	data, _ := json.Marshal(n) // a number and text
	return fmt.Appendf(dst, "event: %s\ndata: %s\n\n", name, data)
}

// Events is a client's end of a feed.
type Events struct {
	// BeforeWaiting, if set, is called once the entries that have arrived are used up.
	BeforeWaiting func() error

	body  io.ReadCloser
	lines *bufio.Scanner
}

// arrivals is the body of the answer, as Events reads it.
type arrivals struct{ *Events }

func (a arrivals) Read(buffer []byte) (int, error) {
	if a.BeforeWaiting != nil {
		if err := a.BeforeWaiting(); err != nil {
			return 0, err
		}
	}
	return a.body.Read(buffer)
}

func (c *Client) events(ctx context.Context, path string, query url.Values) (*Events, error) {
	response, err := c.send(ctx, http.MethodGet, path, query, nil) //nolint:bodyclose // Events.Close does
	if err != nil {
		return nil, err
	}
	e := &Events{body: response.Body}
	e.lines = bufio.NewScanner(arrivals{e})
	e.lines.Buffer(make([]byte, 64<<10), math.MaxInt32)
	return e, nil
}

// Next waits for an entry, which is valid until the next call. It gives io.EOF once the feed is complete.
func (e *Events) Next() (entry record.Entry, err error) {
	for named := false; e.lines.Scan(); {
		switch field, value, _ := bytes.Cut(e.lines.Bytes(), []byte(": ")); string(field) {
		case "id":
			entry.Number, _ = strconv.ParseInt(string(value), 10, 64)
		case "event":
			named = true
		case "data":
			if named {
				entry.Missed, err = readNotice(value)
			} else {
				entry.JSON = value
			}
			return entry, errors.Join(e.lines.Err(), err)
		}
	}
	return entry, errors.Join(errors.New("the host went away before the end"), e.lines.Err())
}

func readNotice(data []byte) (missed int64, err error) {
	var n notice
	switch err := json.Unmarshal(data, &n); {
	case err != nil:
		return 0, err
	case n.Error != "":
		return 0, errors.New(n.Error)
	case n.Missed == 0:
		return 0, io.EOF
	}
	return n.Missed, nil
}

// Close disconnects.
func (e *Events) Close() { _ = e.body.Close() }
