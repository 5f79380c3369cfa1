package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/test/internal/measure"
)

// A request is timed so often, or until it has taken so long. The median counts.
var (
	mostRepeats = 3
	enoughTime  = 600 * time.Millisecond
)

// scene is a group of requests, and the site that they are made at.
type scene struct {
	group, unit string
	usual       int
	furnish     func(*site) error
	requests    []request
}

// request is a command line of qmctl, or a call of the API. In all its texts, SIZE stands for the
// site's size, and RUN for a number that is new each time.
type request struct {
	line string
	// body is that of a call, or the standard input of a command. Token replaces the administrator's.
	body, token string
	// The answer matches want, and has each once for every unit of the size, at least.
	want, each string
	// The explanation of main/work then matches shows, and does not have hides.
	shows, hides string
	// before and after are lines that are not timed.
	before, after []string
	prepare       func(*site, *request) error

	slow, steep, holds string
}

func (sc scene) jobs() (jobs []job) {
	for _, r := range sc.requests {
		jobs = append(jobs, job{
			group: sc.group, name: r.line, unit: sc.unit, usual: sc.usual, slow: r.slow, steep: r.steep, holds: r.holds,
			run: func(t trial) (measure.Cost, error) {
				s, err := siteOf(t, sc.furnish)
				if err != nil {
					return measure.Cost{}, err
				}
				return s.median(r)
			},
		})
	}
	return jobs
}

func (s *site) median(r request) (measure.Cost, error) {
	var costs []measure.Cost
	for began := time.Now(); len(costs) == 0 || len(costs) < mostRepeats && time.Since(began) < enoughTime; {
		cost, err := s.time(r)
		if err != nil {
			return cost, err
		}
		costs = append(costs, cost)
	}
	slices.SortFunc(costs, func(a, b measure.Cost) int { return cmp.Compare(a.Wall, b.Wall) })
	middle := costs[(len(costs)-1)/2]
	for _, cost := range costs {
		middle.Memory = max(middle.Memory, cost.Memory)
	}
	return middle, nil
}

// time counts the processor time of the host too, and the memory of qmctl alone.
func (s *site) time(r request) (cost measure.Cost, err error) {
	s.runs++
	if err := s.do(r.before...); err != nil {
		return cost, err
	}
	if r.prepare != nil {
		if err := r.prepare(s, &r); err != nil {
			return cost, err
		}
	}
	hostBefore := s.hostTime()
	answer, cost, err := s.send(r)
	cost.Processor += s.hostTime() - hostBefore
	if err == nil {
		err = s.check(r, answer)
	}
	return cost, errors.Join(err, s.do(r.after...))
}

func (s *site) hostTime() time.Duration {
	if s.hostPID == 0 {
		return 0
	}
	return measure.ProcessorTime(s.hostPID)
}

func (s *site) check(r request, answer []byte) error {
	switch {
	case r.want+r.each+r.shows+r.hides == "":
		return errors.New("the request has no check")
	case !regexp.MustCompile(s.spell(r.want)).Match(answer):
		return fmt.Errorf("the answer does not match %s:\n%.1000s", s.spell(r.want), answer)
	case r.each != "" && bytes.Count(answer, []byte(r.each)) < s.size:
		return fmt.Errorf("the answer has %q only %d times:\n%.1000s", r.each, bytes.Count(answer, []byte(r.each)), answer)
	case r.shows+r.hides == "":
		return nil
	}
	explanation, _, err := s.send(request{line: "GET /api/v1/explain?subject=main/work"})
	// The decisions would repeat the command, whatever came of it.
	standing, _, _ := bytes.Cut(explanation, []byte(`"decisions":`))
	if r.hides != "" && bytes.Contains(standing, []byte(r.hides)) {
		return fmt.Errorf("the explanation still has %s", r.hides)
	}
	return cmp.Or(err, s.check(request{want: cmp.Or(r.shows, `"policy":`)}, standing))
}

func (s *site) spell(text string) string {
	return strings.NewReplacer("SIZE", strconv.Itoa(s.size), "RUN", strconv.Itoa(s.runs)).Replace(text)
}

func (s *site) do(lines ...string) error {
	for _, line := range lines {
		if _, _, err := s.send(request{line: line}); err != nil {
			return fmt.Errorf("%s: %w", line, err)
		}
	}
	return nil
}

func (s *site) send(r request) (answer []byte, cost measure.Cost, err error) {
	words, body := strings.Fields(s.spell(r.line)), strings.NewReader(s.spell(r.body))
	if words[0] == "qmctl" {
		var output bytes.Buffer
		command := s.command(words[0], words[1:]...)
		command.Stdin, command.Stdout = body, &output
		if cost, err = measure.Run(command); err != nil {
			err = fmt.Errorf("%w%.1000s", err, &output)
		}
		return output.Bytes(), cost, err
	}
	call, err := http.NewRequest(words[0], s.read(".qm/address")+words[1], body)
	if err != nil {
		return nil, cost, err
	}
	call.Header.Set("Authorization", "Bearer "+cmp.Or(r.token, s.read(".qm/token")))
	began := time.Now()
	answer, err = s.call(call)
	return answer, measure.Cost{Wall: time.Since(began)}, err
}

func (s *site) call(call *http.Request) ([]byte, error) {
	response, err := http.DefaultClient.Do(call)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.Header.Get("Content-Type") == "text/event-stream" {
		return readEvents(response.Body, s.size)
	}
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %.1000s", response.Status, answer)
	}
	return answer, err
}

// readEvents returns the first so many records of a stream.
func readEvents(stream io.Reader, most int) (records []byte, err error) {
	lines := bufio.NewScanner(stream)
	for most > 0 && lines.Scan() {
		if bytes.HasPrefix(lines.Bytes(), []byte(`data: {"id"`)) {
			records, most = append(records, lines.Bytes()...), most-1
		}
	}
	return records, lines.Err()
}
