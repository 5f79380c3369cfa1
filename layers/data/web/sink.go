package web

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/qualimaster/qualimaster/layers/data/broker"
	"github.com/qualimaster/qualimaster/layers/data/position"
	"github.com/qualimaster/qualimaster/layers/data/secure"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

const (
	// maxPostBytes limits a request of more than one record.
	maxPostBytes = 1 << 20
	// maxReplyBytes is what is read of a reply, so that its connection can be used again.
	maxReplyBytes     = 64 << 10
	longestRetryAfter = 10 * time.Minute
)

// errUnacceptable says that the server objects to something in a batch.
var errUnacceptable = errors.New("the server refuses the record")

// sink POSTs the records of each commit in order, one request at a time.
type sink struct {
	*broker.Outgoing
	progress broker.Progress
	client   *http.Client
	request  *http.Request // all but its body and key
	array    bool
	batch    int

	// sent counts the commit's records that are done with. The next requests end at ends, last first.
	sent int
	ends []int
	// Until quietUntil, the last failure stands for the server's answer.
	failure    error
	quietUntil time.Time
}

func openSink(o sdk.Opening) (sdk.Sink, error) {
	s := &sink{
		Outgoing: broker.NewOutgoing(o.Records.Schema, func(dst []byte, _ *sdk.Batch, _ int) []byte { return dst }),
		progress: broker.NewProgress(), array: o.With["format"].Text == "json", batch: int(o.With["batch"].Int()),
	}
	if err := position.Decode(o.From, &s.progress); err != nil {
		return nil, err
	}
	config, err := secure.TLS(o)
	if err != nil {
		return nil, err
	}
	s.client = &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, IdleConnTimeout: idleTimeout},
		Timeout:       o.With["timeout"].Duration(),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if s.request, err = http.NewRequest(http.MethodPost, o.With["url"].Text, nil); err != nil {
		return nil, err
	}
	s.request.Header.Set("Content-Type", map[bool]string{true: "application/json", false: "application/x-ndjson"}[s.array])
	return s, secure.Authorize(s.request, o)
}

// Commit halves a batch that the server objects to, until it has found the records at fault.
func (s *sink) Commit(ctx context.Context) ([]sdk.Refusal, error) {
	if time.Now().Before(s.quietUntil) {
		return nil, s.failure
	}
	for s.sent < s.Len() {
		if len(s.ends) == 0 {
			s.ends = append(s.ends, s.batchEnd())
		}
		end := s.ends[len(s.ends)-1]
		switch s.failure = s.post(ctx, end); {
		case s.failure == nil:
		case !errors.Is(s.failure, errUnacceptable):
			return nil, s.failure
		case end-s.sent > 1:
			s.ends = append(s.ends, (s.sent+end)/2)
			continue
		default:
			s.Refuse(s.sent, s.failure)
		}
		s.sent, s.ends = end, s.ends[:len(s.ends)-1]
	}
	s.progress.Committed, s.sent = s.progress.Committed+int64(s.sent), 0
	return s.Finish(), nil
}

func (s *sink) batchEnd() int {
	end := s.sent
	for size := 1; end < s.Len() && end-s.sent < s.batch; end++ {
		_, record := s.Message(end)
		if size += len(record) + 1; size > maxPostBytes && end > s.sent {
			break
		}
	}
	return end
}

// body is never used again, as the client may still be reading it when an early answer comes.
func (s *sink) body(end int) []byte {
	size := 1
	for row := s.sent; row < end; row++ {
		_, record := s.Message(row)
		size += len(record) + 1
	}
	body, separator := make([]byte, 0, size), byte('\n')
	if s.array {
		body, separator = append(body, '['), ','
	}
	for row := s.sent; row < end; row++ {
		_, record := s.Message(row)
		body = append(append(body, record...), separator)
	}
	if s.array {
		body[len(body)-1] = ']'
	}
	return body
}

func (s *sink) post(ctx context.Context, end int) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.request.URL.String(), bytes.NewReader(s.body(end)))
	if err != nil {
		return err
	}
	request.Header = s.request.Header.Clone()
	request.Header.Set("Idempotency-Key", fmt.Sprintf(`"%s-%d-%d"`, s.progress.Run, s.progress.Committed+int64(s.sent), s.progress.Committed+int64(end-1)))
	response, err := s.client.Do(request)
	if err != nil {
		return unanswered(errors.Unwrap(err))
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxReplyBytes) // the status says it all
	if err = judge(response.StatusCode); err != nil && !errors.Is(err, errUnacceptable) {
		s.quietUntil = retryAfter(response.Header.Get("Retry-After"), time.Now())
	}
	return err
}

// unanswered tells a server that is away from one that waiting will not mend.
func unanswered(cause error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](cause)
	op, failed := errors.AsType[*net.OpError](cause)
	if untrusted || errors.Is(cause, http.ErrSchemeMismatch) || failed && op.Op == "remote error" {
		return cause
	}
	return broker.Unreachable(cause)
}

// judge quotes none of the server's words, which may repeat the credentials.
func judge(status int) error {
	answer := fmt.Errorf("it answers %d %s", status, http.StatusText(status))
	switch status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return fmt.Errorf("%w: %w", errUnacceptable, answer)
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return broker.Unreachable(answer)
	}
	switch status / 100 {
	case 2:
		return nil
	case 3:
		return fmt.Errorf("the server redirects, which is never followed: %w; put the final address in url", answer)
	}
	return fmt.Errorf("the server takes no records: %w; check url and account", answer)
}

// retryAfter reads seconds or a date. Anything else asks for no wait.
func retryAfter(header string, now time.Time) time.Time {
	var wait time.Duration
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(header); err == nil {
		wait = date.Sub(now)
	}
	return now.Add(max(0, min(wait, longestRetryAfter)))
}

func (s *sink) Position() sdk.Position { return position.Encode(s.progress) }

func (s *sink) Close() error {
	s.client.CloseIdleConnections()
	return nil
}
