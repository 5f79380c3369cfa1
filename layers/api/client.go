package api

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
	"strconv"
	"strings"

	"github.com/qualimaster/qualimaster/engine"
)

// Client calls a host's API.
type Client struct {
	base  *url.URL
	token string
	http  *http.Client
}

// NewClient returns a client for the host at the address. It never sends the token in the
// clear to another machine.
func NewClient(address, token string) (*Client, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("%q is no address of a host; write it as in http://127.0.0.1:7070", address)
	}
	if base.Scheme == "http" && !isLoopback(base.Hostname()) {
		return nil, fmt.Errorf("will not send the token to %s without TLS; use https, or a tunnel to loopback", base.Host)
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{base: base, token: token, http: &http.Client{CheckRedirect: stay}}, nil
}

// Trust says how to verify the host, instead of by the system's authorities.
func (c *Client) Trust(config *tls.Config) {
	c.http.Transport = &http.Transport{TLSClientConfig: config}
}

func bearer(token string) string { return "Bearer " + token }

// Status returns what the host is doing now.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return call[Status](ctx, c, http.MethodGet, "status", nil, nil)
}

// Tactics returns the policy's tactics and strategies.
func (c *Client) Tactics(ctx context.Context) ([]engine.TacticStatus, error) {
	return call[[]engine.TacticStatus](ctx, c, http.MethodGet, "tactics", nil, nil)
}

// Policy returns the policy's status with its details.
func (c *Client) Policy(ctx context.Context) (Policy, error) {
	return call[Policy](ctx, c, http.MethodGet, "policy", nil, nil)
}

// Decisions returns the latest decisions, oldest first.
func (c *Client) Decisions(ctx context.Context, q engine.DecisionQuery) ([]engine.Decision, error) {
	query := url.Values{
		"subject": {q.Subject}, "limit": {strconv.Itoa(q.Limit)},
		"all": {strconv.FormatBool(q.NonActions)}, "shadow": {strconv.FormatBool(q.Shadow)},
	}
	return call[[]engine.Decision](ctx, c, http.MethodGet, "decisions", query, nil)
}

// Explain says why a node or pipeline is as it is.
func (c *Client) Explain(ctx context.Context, subject string) (Explanation, error) {
	return call[Explanation](ctx, c, http.MethodGet, "explain", url.Values{"subject": {subject}}, nil)
}

// Command returns once the command is in force, or else the reason why it is not.
func (c *Client) Command(ctx context.Context, request CommandRequest) (CommandReply, error) {
	return post[CommandReply](ctx, c, "commands", request)
}

// Descriptors returns what each pipeline gives and offers.
func (c *Client) Descriptors(ctx context.Context) ([]Descriptor, error) {
	return call[[]Descriptor](ctx, c, http.MethodGet, "pipelines", nil, nil)
}

// Descriptor returns what a pipeline gives and offers.
func (c *Client) Descriptor(ctx context.Context, pipeline string) (Descriptor, error) {
	return call[Descriptor](ctx, c, http.MethodGet, "pipelines/"+url.PathEscape(pipeline), nil, nil)
}

// Request returns once the policy has turned the request down, or it is in force.
func (c *Client) Request(ctx context.Context, pipeline string, request Request) (Answer, error) {
	return post[Answer](ctx, c, "pipelines/"+url.PathEscape(pipeline)+"/requests", request)
}

func post[T any](ctx context.Context, c *Client, path string, content any) (result T, err error) {
	data, err := json.Marshal(content)
	if err != nil {
		return result, err
	}
	return call[T](ctx, c, http.MethodPost, path, nil, bytes.NewReader(data))
}

func call[T any](ctx context.Context, c *Client, method, path string, query url.Values, content io.Reader) (result T, err error) {
	response, err := c.send(ctx, method, path, query, content)
	if err != nil {
		return result, err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&result); err != nil {
		return result, fmt.Errorf("reading the answer of the host at %s: %w", c.base.Host, err)
	}
	return result, nil
}

// send returns an error unless the host agrees.
func (c *Client) send(ctx context.Context, method, path string, query url.Values, content io.Reader) (*http.Response, error) {
	target := c.base.JoinPath(prefix, path)
	target.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, method, target.String(), content)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", bearer(c.token))
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("no answer from the host at %s: %w", c.base.Host, errors.Unwrap(err))
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, refusal(response)
	}
	return response, nil
}

func refusal(response *http.Response) error {
	var problem FaultsProblem
	if json.NewDecoder(response.Body).Decode(&problem) != nil || problem.Detail == "" {
		return fmt.Errorf("the host answered %s", response.Status)
	}
	if len(problem.Faults) > 0 {
		return problem.Faults
	}
	causes := []string{problem.Detail}
	for _, detail := range problem.Errors {
		causes = append(causes, detail.Location+": "+detail.Message)
	}
	return errors.New(strings.Join(causes, "; "))
}
