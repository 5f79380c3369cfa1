package data

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/data/position"
	"github.com/qualimaster/qualimaster/layers/data/story"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

var postsOutput = sdk.Port{
	Name: "out", Time: "time",
	Schema: sdk.Schema{
		{Name: "time", Type: sdk.Timestamp}, {Name: "text", Type: sdk.String},
		{Name: "id", Type: sdk.Int}, {Name: "about", Type: sdk.String}, {Name: "tone", Type: sdk.String},
		{Name: "burst", Type: sdk.Bool}, {Name: "original", Type: sdk.Int},
	},
}

var postsSpec = spec.Connector{
	Name:   "posts",
	Doc:    "Makes up posts about a market, with planted bursts, moods, near-duplicates and a drifting topic.",
	Output: &postsOutput,
	Params: slices.Concat(sdk.Params{
		{Name: "symbols", Type: sdk.IntParam, Default: "12", Min: "1", Max: "1000000", Fixed: true, Doc: "The number of entities: $AAA, $AAB and so on."},
		{
			Name: "episode", Type: sdk.IntParam, Default: "2000", Min: "4", Max: "1000000000000", Fixed: true,
			Doc: "The number of posts that have one burst, and after which the topic's hashtags move on.",
		},
		{Name: "seed", Type: sdk.IntParam, Default: "1", Fixed: true, Doc: "Another seed gives other posts."},
	}, metronomeParams("post", "10ms"), sdk.Params{
		{Name: "subscribe", Type: sdk.StringParam, Doc: `The keywords of which a post must have one, as in "$AAA, #dockstrike". Without any, all posts.`},
	}),
	Validate: validateGenerator(checkPosts),
}

type postsPosition struct {
	Beat  beat
	Story story.Story
}

type posts struct {
	at        postsPosition
	metronome *metronome
	batch     *sdk.Batch
	position  sdk.Position

	keywords atomic.Pointer[story.Keywords]
	// made and given count the posts under these keywords.
	made, given atomic.Int64
}

func checkPosts(o sdk.Opening) error {
	_, err := openPosts(o)
	return err
}

func openPosts(o sdk.Opening) (sdk.Source, error) {
	wanted := story.Story{Seed: o.With["seed"].Int(), Symbols: o.With["symbols"].Int(), Episode: o.With["episode"].Int()}
	s := &posts{at: postsPosition{Beat: beat{Time: sdk.NoWatermark}, Story: wanted}, batch: sdk.NewBatch(postsOutput.Schema)}
	err := position.DecodeFixed(o.From, &s.at)
	if err != nil {
		return nil, err
	}
	if s.at.Story != wanted {
		return nil, fmt.Errorf("the posts were %+v at the checkpoint, and are now %+v", s.at.Story, wanted)
	}
	if s.metronome, err = newMetronome(o.With, s.at.Beat); err != nil {
		return nil, err
	}
	s.subscribe(o.With)
	return s, nil
}

func (s *posts) Read(ctx context.Context) (sdk.Reading, error) {
	first := s.at.Beat.Next
	times, due, err := s.metronome.take(ctx, &s.at.Beat)
	if err != nil {
		return sdk.Reading{}, err
	}
	s.batch.Reset()
	keywords := s.keywords.Load()
	for i, at := range times {
		id := first + int64(i)
		if post := s.at.Story.Post(id); keywords.Match(post.Text) {
			s.batch.AppendRow(time.Unix(0, at), post.Text, id, post.About, post.Tone, post.Burst, post.Original)
		}
	}
	s.made.Add(int64(len(times)))
	s.given.Add(int64(s.batch.Len()))
	s.position = position.AppendFixed(s.position[:0], s.at)
	return sdk.Reading{Batch: s.batch, Due: due, Watermark: s.at.Beat.Time, Position: s.position}, nil
}

func (s *posts) subscribe(with sdk.Values) {
	s.keywords.Store(new(story.ParseKeywords(with["subscribe"].Text)))
	s.made.Store(0)
	s.given.Store(0)
}

func (s *posts) Backlog() (records int64, paced bool) {
	records, paced = s.metronome.backlog()
	return int64(float64(records) * float64(s.given.Load()+1) / float64(s.made.Load()+1)), paced
}

func (s *posts) Set(params sdk.Values) error {
	s.subscribe(params)
	s.metronome.set(params)
	return nil
}

func (*posts) Close() error { return nil }
