package top

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/qualimaster/qualimaster/cmd/internal/report"
)

const (
	shortestInterval = 100 * time.Millisecond
	lookTimeout      = 5 * time.Second
)

// Looker takes a picture, with the explanation of a subject if one is named.
type Looker func(ctx context.Context, explain string) (Picture, error)

// Run shows pictures until the user quits.
func Run(ctx context.Context, first Picture, interval time.Duration, look Looker) error {
	_, err := tea.NewProgram(screen{look: look, interval: max(interval, shortestInterval), picture: first}, tea.WithContext(ctx)).Run()
	return err
}

// screen is a list of nodes with a cursor or, while explaining, the explanation of the node under it.
type screen struct {
	look     Looker
	interval time.Duration

	picture       Picture
	failure       error
	width, height int
	cursor        int
	explaining    string
	scroll        int // of the explanation
}

type (
	due   struct{}
	taken struct {
		picture Picture
		err     error
		// regular says that the next look follows from this one.
		regular bool
	}
)

func (s screen) Init() tea.Cmd { return s.wait() }

func (s screen) wait() tea.Cmd { return tea.Tick(s.interval, func(time.Time) tea.Msg { return due{} }) }

func (s screen) take(regular bool) tea.Cmd {
	return func() tea.Msg {
		ctx, cancel := context.WithTimeout(context.Background(), lookTimeout)
		defer cancel()
		picture, err := s.look(ctx, s.explaining)
		return taken{picture, err, regular}
	}
}

func (s screen) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		s.width, s.height = msg.Width, msg.Height
	case tea.KeyPressMsg:
		return s.press(msg.String())
	case due:
		return s, s.take(true)
	case taken:
		if s.failure = msg.err; msg.err == nil {
			s.picture = msg.picture
		}
		if msg.regular {
			return s, s.wait()
		}
	}
	return s, nil
}

func (s screen) press(key string) (tea.Model, tea.Cmd) {
	subjects, _ := report.Nodes(s.picture.Status)
	moves := map[string]int{"up": -1, "k": -1, "down": 1, "j": 1, "pgup": -s.height / 2, "pgdown": s.height / 2}
	switch {
	case key == "q" || key == "ctrl+c":
		return s, tea.Quit
	case s.explaining != "" && (key == "enter" || key == "esc"):
		s.explaining = ""
	case s.explaining != "":
		s.scroll = max(0, min(s.scroll+moves[key], len(s.explanation())-1))
	case key == "enter" && len(subjects) > 0:
		s.explaining, s.scroll = subjects[min(s.cursor, len(subjects)-1)], 0
		return s, s.take(false)
	default:
		s.cursor = max(0, min(s.cursor+moves[key], len(subjects)-1))
	}
	return s, nil
}

func (s screen) View() tea.View {
	help := "↑↓ select   enter explain   q quit"
	lines := s.list()
	if s.explaining != "" {
		lines, help = s.explanation(), "↑↓ scroll   esc back   q quit"
		lines = lines[min(s.scroll, len(lines)):]
	}
	if s.failure != nil {
		help = "as of " + s.picture.Time.Format(time.TimeOnly) + ": " + s.failure.Error()
	}
	room := max(0, s.height-1)
	lines = append(lines, make([]string, max(0, room-len(lines)))...)
	lines = append(lines[:room], help)
	for i, line := range lines {
		lines[i] = ansi.Truncate(report.Printable(line), s.width, "…")
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen = true
	return view
}

// list shows as many nodes as there is room for, the cursor's among them.
func (s screen) list() []string {
	const fewestNodes = 3
	head, foot := s.picture.head(), s.picture.foot()
	if most := max(1, s.height-fewestNodes-3); len(head) > most+1 {
		head = append(head[:most], "  … qmctl status shows the rest")
	}
	_, table := report.Nodes(s.picture.Status)
	room := max(fewestNodes, s.height-len(head)-len(foot)-2)
	cursor := min(s.cursor, len(table)-2)
	first := max(0, cursor-room+1)
	nodes := table[1:][first:min(first+room, len(table)-1)]
	if len(nodes) > 0 { // a job has none until Flink has answered
		nodes[cursor-first] = ">" + nodes[cursor-first][1:]
	}
	return slices.Concat(head, table[:1], nodes, foot)
}

func (s screen) explanation() []string {
	if e := s.picture.Explanation; e != nil && e.Subject == s.explaining {
		return strings.Split(ansi.Wrap(report.Printable(report.Explanation(*e)), s.width, ""), "\n")
	}
	return []string{s.explaining}
}
