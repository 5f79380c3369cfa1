package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/cluster/keeper"
)

const (
	// apiService is the line on which a standby passes requests on to the leader.
	apiService = "api"
	// takingOver is what a request allows a new leader, beyond the session timeout.
	takingOver = 10 * time.Second
	// abstention is how long a host that cannot lead stays out of the election.
	abstention = time.Second
	// maxFalseStarts in a row end a host. One may be due to a busy machine, just when the cluster has no other host.
	maxFalseStarts = 3
)

var errFreshCluster = errors.New("--fresh is for one machine, as any host of a cluster may be started again while its pipelines run; " +
	"start one from the beginning with qmctl start PIPELINE afresh")

// hostCard is what ZooKeeper knows of a host.
type hostCard struct {
	Name string `json:"name"`
	// Line is the id of its exchange.
	Line string `json:"line"`
}

// standby is a host of a cluster. Its own host has the home folder and no layers; each term gets another.
type standby struct {
	*host
	links *links
	relay *api.Relay
	hosts atomic.Pointer[[]hostCard] // the leader first

	compared, toldOfNoProject bool
	falseStarts               int
}

// standBy leads whenever the host is elected, until it is interrupted.
func (h *host) standBy(interrupted context.Context) error {
	defer h.cleanUp()
	s := &standby{host: h, relay: &api.Relay{Patience: h.settings.SessionTimeout + takingOver}}
	s.hosts.Store(new([]hostCard))
	err := s.open(interrupted)
	if err == nil {
		err = s.campaign(interrupted)
	}
	if interrupted.Err() != nil {
		return nil
	}
	return err
}

func (s *standby) open(ctx context.Context) error {
	release, err := s.project.State().Claim()
	if err != nil {
		return err
	}
	s.later(release)
	if s.links, err = connectCluster(ctx, s.project, s.settings, s.log); err != nil {
		return err
	}
	s.later(s.links.close)

	var background sync.WaitGroup
	s.later(background.Wait)
	watching, stop := context.WithCancel(ctx)
	s.later(stop)
	background.Go(func() { s.watchHosts(watching) })
	others := s.links.exchange.Listen(apiService)
	s.later(func() { _ = others.Close() })
	background.Go(func() { s.relay.ServeStandbys(others) })

	if err := s.openAPI(api.Backend{Relay: s.relay}); err != nil {
		return err
	}
	background.Go(func() {
		if err := s.server.Serve(); err != nil {
			s.log.Error("the API has failed", "cause", err)
		}
	})
	s.print(fmt.Sprintf("listening on %s; standing by as %s", s.server.URL(), s.settings.Name))

	// Fetched now, it need not be when the cluster waits for a leader.
	revision, err := s.links.fetchProject(ctx, s.project)
	if revision > 0 && err == nil {
		s.compareProjects()
	}
	return err
}

func (s *standby) campaign(interrupted context.Context) error {
	for {
		term, err := s.awaitElection(interrupted)
		if err != nil {
			return exit.With(exit.WrongUsage, err)
		}
		err = s.lead(interrupted, term)
		term.Resign()
		switch {
		case errors.Is(err, errNoProject):
			if !s.toldOfNoProject {
				s.log.Warn("nothing is published yet, and this host has no project; it waits for a host that has one", "folder", s.project.Dir)
			}
			s.toldOfNoProject = true
			select {
			case <-interrupted.Done():
			case <-time.After(abstention):
			}
		case err != nil:
			return err
		}
	}
}

// awaitElection stays out of the election while NATS is out of reach, as the host could not lead then.
func (s *standby) awaitElection(ctx context.Context) (*keeper.Term, error) {
	card, _ := json.Marshal(hostCard{Name: s.settings.Name, Line: s.links.exchange.ID}) // of plain strings
	for poll(ctx, s.links.conn.IsConnected) {
		standing, withdraw := context.WithCancel(ctx)
		go func() {
			s.links.awaitCutOff(standing, s.settings.SessionTimeout/2, func() bool { return true })
			withdraw()
		}()
		term, err := s.links.keeper.Lead(standing, card)
		withdrawn := err != nil && standing.Err() != nil
		if withdraw(); !withdrawn {
			return term, err
		}
	}
	return nil, ctx.Err()
}

// watchHosts points the relay at the leader, and cuts the lines to the hosts that have gone.
func (s *standby) watchHosts(ctx context.Context) {
	leader, unfollow := "", func() {}
	defer func() { unfollow() }()
	s.links.keeper.WatchHosts(ctx, func(cards [][]byte) {
		hosts := make([]hostCard, len(cards))
		for i, card := range cards {
			_ = json.Unmarshal(card, &hosts[i]) // only hosts write them
		}
		before := *s.hosts.Swap(&hosts)
		s.links.exchange.HangUp(func(peer string) bool {
			is := func(c hostCard) bool { return c.Line == peer }
			return slices.ContainsFunc(before, is) && !slices.ContainsFunc(hosts, is)
		})
		first := append(slices.Clip(hosts), hostCard{})[0]
		if first.Line == leader {
			return
		}
		unfollow()
		if leader = first.Line; leader != "" && leader != s.links.exchange.ID {
			s.log.Info("another host leads", "leader", first.Name)
			unfollow = s.follow(ctx, leader)
		}
	})
}

func (s *standby) follow(ctx context.Context, leader string) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	s.relay.Follow(ctx, func(ctx context.Context) (net.Conn, error) { return s.links.exchange.Dial(ctx, leader, apiService) })
	return stop
}
