package flink

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	requestTimeout = 5 * time.Second
	maxAnswerBytes = 32 << 20
	// maxQueryBytes keeps a request's first line within the 4,096 bytes that Flink reads.
	maxQueryBytes = 3000
)

var errNotFlink = errors.New("its answer is not that of Flink's REST API; check the address, which has a path only behind a proxy")

// Access is what a cluster is shown. Either field may be nil.
type Access struct {
	TLS    *tls.Config
	Header http.Header
}

// client speaks Flink's REST API.
type client struct {
	address string
	header  http.Header
	http    *http.Client
}

func newClient(address string, access Access) *client {
	return &client{address: address, header: access.Header, http: &http.Client{
		Transport: &http.Transport{TLSClientConfig: access.TLS, Proxy: http.ProxyFromEnvironment}, Timeout: requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// refusal is an answer other than 200.
type refusal struct {
	status int
	cause  string
}

func (r refusal) Error() string {
	text := strings.TrimSuffix(fmt.Sprintf("it answers %d %s: %s", r.status, http.StatusText(r.status), r.cause), ": ")
	if r.status == http.StatusUnauthorized || r.status == http.StatusForbidden {
		text += "; check the pipeline's account"
	}
	return text
}

func isNotFound(err error) bool {
	refused, _ := errors.AsType[refusal](err)
	return refused.status == http.StatusNotFound
}

var thrown = regexp.MustCompile(`(?m)^(?:[\w.$]+(?:Exception|Error): )+(.+)`)

// causeIn finds the message of the first exception among the stack traces of an error's body.
func causeIn(body []byte) string {
	var answer struct{ Errors []string }
	_ = json.Unmarshal(body, &answer) // a proxy's page says no more than its status
	all := strings.Join(answer.Errors, "\n")
	if match := thrown.FindStringSubmatch(all); match != nil {
		return fmt.Sprintf("%.300s", match[1])
	}
	first, _, _ := strings.Cut(all, "\n")
	return fmt.Sprintf("%.300s", first)
}

func (c *client) call(ctx context.Context, method, path string, body []byte, answer any) error {
	request, err := http.NewRequestWithContext(ctx, method, c.address+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	if c.header != nil {
		request.Header = c.header.Clone()
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(request)
	if failure, is := errors.AsType[*url.Error](err); is {
		return failure.Err
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	switch {
	case err != nil:
		return err
	case response.StatusCode != http.StatusOK:
		return refusal{response.StatusCode, causeIn(text)}
	case len(text) > maxAnswerBytes:
		return fmt.Errorf("its answer has more than %d MiB", maxAnswerBytes>>20)
	case json.Unmarshal(text, answer) != nil:
		return errNotFlink
	}
	return nil
}

func get[Answer any](ctx context.Context, c *client, path ...string) (answer Answer, err error) {
	for i := range path {
		path[i] = url.PathEscape(path[i])
	}
	err = c.call(ctx, http.MethodGet, "/"+strings.Join(path, "/"), nil, &answer)
	return answer, err
}

// overview is the answer to /overview.
type overview struct {
	Slots int `json:"slots-total"`
	Free  int `json:"slots-available"`
	Jobs  int `json:"jobs-running"`
}

// listing is one job in the answer to /jobs/overview. Times are milliseconds since 1970, by Flink's clock.
type listing struct {
	ID       string `json:"jid"`
	Name     string `json:"name"`
	State    string `json:"state"`
	Started  int64  `json:"start-time"`
	Modified int64  `json:"last-modification"`
	Tasks    struct{ Total, Running int }
}

func (l listing) ended() bool {
	return l.State == "FINISHED" || l.State == "CANCELED" || l.State == "FAILED"
}

// details is the answer to /jobs/ID.
type details struct {
	ID         string `json:"jid"`
	State      string `json:"state"`
	Now        int64  `json:"now"`
	Timestamps map[string]int64
	Vertices   []vertex // each after those that feed it
	Plan       struct {
		Nodes []struct {
			ID     string
			Inputs []edge
		}
	}
}

type vertex struct {
	ID, Name                    string
	Group                       string `json:"slotSharingGroupId"`
	Parallelism, MaxParallelism int
	Started                     int64          `json:"start-time"`
	Tasks                       map[string]int // by state
}

type edge struct {
	From     string `json:"id"`
	Strategy string `json:"ship_strategy"`
}

// checkpoints is the answer to /jobs/ID/checkpoints. Savepoints are listed apart.
type checkpoints struct {
	Latest struct{ Completed *struct{} }
}

// requirements is the body of /jobs/ID/resource-requirements, by vertex.
type requirements map[string]requirement

type requirement struct {
	Parallelism struct {
		Lower int `json:"lowerBound"`
		Upper int `json:"upperBound"`
	} `json:"parallelism"`
}

func (c *client) require(ctx context.Context, job string, r requirements) error {
	body, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return c.call(ctx, http.MethodPut, "/jobs/"+url.PathEscape(job)+"/resource-requirements", body, &struct{}{})
}

type metric struct{ ID, Value string }

// metrics returns those of some names that each task of a vertex has, and that are numbers.
func (c *client) metrics(ctx context.Context, job string, v vertex, names []string) ([]map[string]float64, error) {
	tasks := make([]map[string]float64, v.Parallelism)
	path := "/jobs/" + url.PathEscape(job) + "/vertices/" + url.PathEscape(v.ID) + "/metrics?get="
	for next := 0; next < len(tasks); {
		var query []string
		for size := 0; next < len(tasks) && size < maxQueryBytes; next++ { // a task's come in one answer
			tasks[next] = map[string]float64{}
			for _, name := range names {
				query = append(query, strconv.Itoa(next)+"."+url.QueryEscape(name))
				size += len(query[len(query)-1]) + 1
			}
		}
		var answer []metric
		if err := c.call(ctx, http.MethodGet, path+strings.Join(query, ","), nil, &answer); err != nil {
			return nil, err
		}
		for _, m := range answer {
			index, name, _ := strings.Cut(m.ID, ".")
			task, wrongIndex := strconv.Atoi(index)
			value, wrongValue := strconv.ParseFloat(m.Value, 64)
			if wrongIndex == nil && wrongValue == nil && task >= 0 && task < next && value >= 0 && value < 1<<63 {
				tasks[task][name] = value
			}
		}
	}
	return tasks, nil
}
