package keeper

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/qualimaster/qualimaster/layers/cluster/clustertest"
)

const (
	// brief is a session timeout to wait for, and ample one that a busy machine does not run into.
	brief = 2 * time.Second
	ample = time.Minute
)

// scene is a root of its own on a server.
type scene struct {
	*testing.T
	server *clustertest.ZooKeeper
	root   string
}

func newScene(t *testing.T) scene {
	t.Parallel()
	return scene{t, clustertest.NewZooKeeper(t), "qm"}
}

func (s scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s scene) expect(err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Fatalf("got %v, want %v", err, want)
	}
}

func (s scene) await(what string, holds func() bool) {
	s.Helper()
	if err := s.server.Await(func() error {
		if !holds() {
			return errors.New("still waiting until " + what)
		}
		return nil
	}); err != nil {
		s.Fatal(err)
	}
}

func (s scene) connect(config Config) *Keeper {
	s.Helper()
	if config.Servers == nil {
		config.Servers = []string{s.server.Address}
	}
	config.Root = s.root
	k, err := Connect(config)
	s.must(err)
	s.Cleanup(k.Close)
	return k
}

func (s scene) keeper() *Keeper { return s.connect(Config{SessionTimeout: ample}) }

// remote returns a keeper behind a cable that the test can pull.
func (s scene) remote() (*Keeper, *cable) {
	c := newCable(s)
	return s.connect(Config{Servers: []string{c.Addr().String()}, SessionTimeout: brief}), c
}

func (s scene) join(k *Keeper, name, card string) *Membership {
	s.Helper()
	m, err := k.Join(s.Context(), name, []byte(card))
	s.must(err)
	return m
}

func (s scene) lead(k *Keeper, card string) *Term {
	s.Helper()
	term, err := k.Lead(s.Context(), []byte(card))
	s.must(err)
	return term
}

func (s scene) assign(term *Term, pipeline, home string) int64 {
	s.Helper()
	stamp, err := term.Assign(s.Context(), pipeline, []byte(home))
	s.must(err)
	return stamp
}

func (s scene) expectAssignments(term *Term, want map[string]Assignment) {
	s.Helper()
	got, err := term.Assignments(s.Context())
	s.must(err)
	if !maps.EqualFunc(got, want, func(a, b Assignment) bool { return string(a.Data) == string(b.Data) && a.Stamp == b.Stamp }) {
		s.Fatalf("the assignments are %v, want %v", got, want)
	}
}

func (s scene) shortly() context.Context {
	ctx, cancel := context.WithTimeout(s.Context(), 200*time.Millisecond)
	s.Cleanup(cancel)
	return ctx
}

// sightings is all that a watch has seen, as text.
type sightings struct {
	scene
	mu  sync.Mutex
	all []string
}

func (s scene) watchWorkers(k *Keeper) *sightings {
	w := &sightings{scene: s}
	go k.WatchWorkers(s.Context(), func(cards map[string][]byte) { w.add(cards) })
	return w
}

func (s scene) watchHosts(k *Keeper) *sightings {
	w := &sightings{scene: s}
	go k.WatchHosts(s.Context(), func(cards [][]byte) { w.add(cards) })
	return w
}

func (w *sightings) add(cards any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.all = append(w.all, strings.TrimPrefix(fmt.Sprintf("%s", cards), "map"))
}

func (w *sightings) seen() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.all
}

func (w *sightings) sees(want string) {
	w.Helper()
	w.await("the watch sees "+want, func() bool {
		all := w.seen()
		return len(all) > 0 && all[len(all)-1] == want
	})
}

func TestWhileZooKeeperIsUp(t *testing.T) {
	shared := newScene(t)
	// Not t.Parallel, which would run no more of them at once than there are cores: they only wait.
	var all sync.WaitGroup
	for name, test := range map[string]func(scene){
		"workers come, change and go":     workersComeChangeAndGo,
		"a name is taken until expiry":    aNameIsTakenUntilExpiry,
		"hosts lead in turn":              hostsLeadInTurn,
		"a leader is cut off":             aLeaderIsCutOff,
		"a leader's node is removed":      aLeadersNodeIsRemoved,
		"terms never overlap":             termsNeverOverlap,
		"only the account gets in":        onlyTheAccountGetsIn,
		"a hung server is passed over":    aHungServerIsPassedOver,
		"the granted timeout is in use":   theGrantedTimeoutIsInUse,
		"another's root is left as it is": anothersRootIsLeftAlone,
	} {
		all.Go(func() { t.Run(name, func(t *testing.T) { test(scene{t, shared.server, "shared-" + name}) }) })
	}
	all.Wait()
}

func workersComeChangeAndGo(s scene) {
	watch := s.watchWorkers(s.keeper())
	watch.sees("[]")
	first, second := s.join(s.keeper(), "w1", "a"), s.keeper()
	s.join(second, "rack/2.ü", "b")
	watch.sees("[rack/2.ü:b w1:a]")
	for i := range 200 {
		s.must(first.Update(fmt.Append(nil, i)))
	}
	watch.sees("[rack/2.ü:b w1:199]")
	if err := first.Update(make([]byte, MaxData)); err == nil {
		s.Error("a card over the limit is taken")
	}
	first.Leave()
	watch.sees("[rack/2.ü:b]")
	second.Close()
	watch.sees("[]")
	_, err := second.Join(s.Context(), "w3", nil)
	s.expect(err, ErrClosed)
}

func aNameIsTakenUntilExpiry(s scene) {
	watch := s.watchWorkers(s.keeper())
	s.join(s.keeper(), "alive", "first")
	k, cable := s.remote()
	old := s.join(k, "w1", "old")
	_, err := k.Join(s.Context(), "alive", []byte("second"))
	s.expect(err, ErrTaken)

	cable.pull()
	successor := s.join(s.keeper(), "w1", "new")
	watch.sees("[alive:first w1:new]")
	s.must(old.Update([]byte("back")))
	cable.plug()
	<-old.Lapsed()
	watch.sees("[alive:first w1:new]")
	successor.Leave()
	watch.sees("[alive:first w1:back]")
}

func hostsLeadInTurn(s scene) {
	watch := s.watchHosts(s.keeper())
	first := s.lead(s.keeper(), "h1")
	_, err := s.keeper().Lead(s.shortly(), []byte("impatient"))
	s.expect(err, context.DeadlineExceeded)
	next, k := make(chan *Term), s.keeper()
	go func() {
		term, _ := k.Lead(s.Context(), []byte("h2"))
		next <- term
	}()
	watch.sees("[h1 h2]")

	made, changed, other := s.assign(first, "bars", "w1"), s.assign(first, "bars", "w2"), s.assign(first, "a/b", "w3")
	if !first.Holds() || made >= changed || changed >= other {
		s.Errorf("holds: %v; stamps %d, %d, %d", first.Holds(), made, changed, other)
	}
	first.Resign()
	<-first.Done()
	_, err = first.Assign(s.Context(), "bars", []byte("w9"))
	s.expect(err, ErrDeposed)

	second := <-next
	watch.sees("[h2]")
	if first.Holds() || first.Epoch != 1 || second.Epoch != 2 {
		s.Errorf("the first holds: %v; epochs %d, %d", first.Holds(), first.Epoch, second.Epoch)
	}
	s.expectAssignments(second, map[string]Assignment{"bars": {[]byte("w2"), changed}, "a/b": {[]byte("w3"), other}})
	if later := s.assign(second, "a/b", "w4"); later <= other {
		s.Errorf("the second term's stamp is %d, after %d", later, other)
	}
}

func aLeaderIsCutOff(s scene) {
	k, cable := s.remote()
	old := s.lead(k, "old")
	cable.pull()
	late := make(chan error)
	go func() {
		_, err := old.Assign(s.Context(), "bars", []byte("stale"))
		late <- err
	}()
	successor := s.lead(s.keeper(), "new")
	if old.Holds() {
		s.Error("both terms hold")
	}
	stamp := s.assign(successor, "bars", "fresh")
	cable.plug()
	s.expect(<-late, ErrDeposed)
	<-old.Done()
	s.expectAssignments(successor, map[string]Assignment{"bars": {[]byte("fresh"), stamp}})
	successor.Resign()
	if again := s.lead(k, "old"); again.Epoch <= successor.Epoch {
		s.Errorf("epoch %d follows %d", again.Epoch, successor.Epoch)
	}
}

// With an ample timeout, the old leader does not look for seconds: only the fence stops it.
func aLeadersNodeIsRemoved(s scene) {
	k := s.keeper()
	old := s.lead(k, "old")
	s.must(k.conn.Delete(old.node, -1))
	successor := s.lead(s.keeper(), "new")
	_, err := old.Assign(s.Context(), "bars", []byte("stale"))
	s.expect(err, ErrDeposed)
	<-old.Done()
	s.expectAssignments(successor, nil)
}

// Three hosts assign as fast as they can, while the cable of whichever leads is pulled.
// ZooKeeper's order of the writes must be that of the epochs.
func termsNeverOverlap(s scene) {
	var mu sync.Mutex
	epochs := map[int64]int64{}
	var leading atomic.Pointer[cable]
	ctx, cancel := context.WithCancel(s.Context())
	var hosts sync.WaitGroup
	for range 3 {
		k, cable := s.remote()
		hosts.Go(func() {
			for term, err := k.Lead(ctx, nil); err == nil; term, err = k.Lead(ctx, nil) {
				for stamp, err := term.Assign(ctx, "bars", []byte("w")); err == nil; stamp, err = term.Assign(ctx, "bars", []byte("w")) {
					mu.Lock()
					epochs[stamp] = term.Epoch
					mu.Unlock()
					leading.Store(cable)
					<-time.After(10 * time.Millisecond)
				}
			}
		})
	}
	s.await("one leads", func() bool { return leading.Load() != nil })
	for range 3 {
		pulled := leading.Load()
		pulled.pull()
		s.await("another leads", func() bool { return leading.Load() != pulled })
		pulled.plug()
	}
	cancel()
	hosts.Wait()
	var latest int64
	for _, stamp := range slices.Sorted(maps.Keys(epochs)) {
		if epochs[stamp] < latest {
			s.Fatalf("epoch %d wrote after epoch %d", epochs[stamp], latest)
		}
		latest = epochs[stamp]
	}
	if latest < 4 {
		s.Errorf("there were only %d terms", latest)
	}
}

func onlyTheAccountGetsIn(s scene) {
	owner := s.connect(Config{User: "qm", Password: "right", SessionTimeout: ample})
	s.join(owner, "w1", "card")
	term := s.lead(owner, "h1")
	s.assign(term, "bars", "w1")
	for _, config := range []Config{{User: "qm", Password: "wrong"}, {}} {
		stranger := s.connect(config)
		_, err := stranger.Join(s.Context(), "w2", nil)
		s.expect(err, ErrRefused)
		_, err = stranger.Lead(s.Context(), nil)
		s.expect(err, ErrRefused)
		for _, node := range []string{owner.path(epochNode), owner.path(workers, "w1"), owner.path(assignments, "bars"), term.node} {
			_, _, err = stranger.conn.Get(node)
			s.expect(err, zk.ErrNoAuth)
		}
	}

	s.root += "-open"
	s.join(s.keeper(), "w1", "card")
	_, err := s.connect(Config{User: "qm", Password: "right"}).Join(s.Context(), "w2", nil)
	if err == nil || !strings.Contains(err.Error(), "anyone can change") {
		s.Errorf("an account on an open root gives %v", err)
	}
}

func aHungServerIsPassedOver(s scene) {
	a, b := newCable(s), newCable(s)
	k := s.connect(Config{Servers: []string{a.Addr().String(), b.Addr().String()}, SessionTimeout: brief})
	s.join(k, "w1", "card")
	watch := s.watchWorkers(s.keeper())
	if k.conn.Server() == b.Addr().String() {
		a = b
	}
	a.pull()
	s.join(k, "w2", "card")
	watch.sees("[w1:card w2:card]")
}

func theGrantedTimeoutIsInUse(s scene) {
	k := s.connect(Config{SessionTimeout: time.Hour})
	s.join(k, "w1", "card")
	if got := k.timeout(); got != 2*time.Minute {
		s.Errorf("the timeout is %v, but the server grants at most 2m", got)
	}
}

func anothersRootIsLeftAlone(s scene) {
	k := s.keeper()
	s.join(k, "w1", "card")
	_, err := k.conn.Set(k.config.Root, []byte("qualimaster cluster 2"), -1)
	s.must(err)
	if _, err := s.keeper().Lead(s.Context(), nil); err == nil || !strings.Contains(err.Error(), "cluster 2") {
		s.Errorf("a later format gives %v", err)
	}
}

func TestARestartOfZooKeeperChangesNothing(t *testing.T) {
	s := newScene(t)
	account := Config{User: "qm", Password: "right", SessionTimeout: ample}
	host := s.connect(account)
	term, watch, member := s.lead(host, "h1"), s.watchWorkers(host), s.join(s.connect(account), "w1", "a")
	before := s.assign(term, "bars", "w1")

	s.server.Kill()
	s.must(member.Update([]byte("b")))
	_, err := term.Assign(s.shortly(), "bars", []byte("w2"))
	s.expect(err, context.DeadlineExceeded)
	if term.Holds() {
		t.Error("the term holds without ZooKeeper")
	}
	late := s.connect(account)
	s.must(s.server.Restart())

	s.join(late, "w2", "c")
	watch.sees("[w1:b w2:c]")
	s.await("the term holds again", term.Holds)
	if after := s.assign(term, "bars", "w3"); after <= before || len(member.Lapsed()) > 0 {
		t.Errorf("stamp %d follows %d; %d lapses", after, before, len(member.Lapsed()))
	}
}

func TestAPauseOfZooKeeperLosesNoWorker(t *testing.T) {
	s := newScene(t)
	host := s.connect(Config{SessionTimeout: brief})
	term := s.lead(host, "h1")
	stamp := s.assign(term, "bars", "w1")
	worker, cable := s.remote()
	member := s.join(worker, "w1", "a")
	watch := s.watchWorkers(host)
	watch.sees("[w1:a]")

	s.server.Pause()
	cable.pull() // so that the worker is the last to be back
	s.await("the term does not hold", func() bool { return !term.Holds() })
	_, err := term.Assignments(s.shortly())
	s.expect(err, context.DeadlineExceeded)
	<-time.After(brief) // not a wait: the pause outlasts the sessions
	before := len(watch.seen())
	s.server.Continue()
	s.watchWorkers(s.keeper()).sees("[]")
	cable.plug()
	<-member.Lapsed()
	s.await("the watch speaks again", func() bool { return len(watch.seen()) > before })
	if seen := watch.seen()[before]; seen != "[w1:a]" {
		t.Errorf("after the pause the watch saw %s", seen)
	}
	term.Resign()
	s.expectAssignments(s.lead(host, "h1"), map[string]Assignment{"bars": {[]byte("w1"), stamp}})
}

func TestConnectRefusesWhatCannotWork(t *testing.T) {
	loopback := []string{"127.0.0.1:0"}
	for want, config := range map[string]Config{
		"no ZooKeeper server":  {Root: "qm"},
		`"127.0.0.1:x" is not`: {Root: "qm", Servers: []string{"127.0.0.1:x"}},
		`"" is not`:            {Root: "qm", Servers: []string{""}},
		"another root":         {Servers: loopback},
		"and a password":       {Root: "qm", Servers: loopback, User: "qm"},
	} {
		if _, err := Connect(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
