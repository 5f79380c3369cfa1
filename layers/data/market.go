package data

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/volume"
	"github.com/qualimaster/qualimaster/layers/data/market"
	"github.com/qualimaster/qualimaster/layers/data/position"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

var marketOutput = sdk.Port{
	Name: "out",
	Schema: sdk.Schema{
		{Name: "symbol", Type: sdk.String}, {Name: "time", Type: sdk.Timestamp},
		{Name: "price", Type: sdk.Float}, {Name: "volume", Type: sdk.Int},
	},
	Time: "time",
}

var marketSpec = spec.Connector{
	Name:   "market",
	Doc:    "Makes up ticks of symbols whose correlations are known.",
	Output: &marketOutput,
	Params: slices.Concat(sdk.Params{
		{Name: "symbols", Type: sdk.IntParam, Default: "12", Min: "1", Max: "1000000", Fixed: true, Doc: "The number of symbols: AAA, AAB and so on."},
		{Name: "sectors", Type: sdk.IntParam, Default: "3", Min: "1", Fixed: true, Doc: "The number of sectors, to which the symbols are dealt in turn."},
		{Name: "within", Type: sdk.FloatParam, Default: "0.8", Min: "0", Max: "1", Fixed: true, Doc: "The correlation of two symbols of one sector."},
		{Name: "across", Type: sdk.FloatParam, Default: "0", Min: "0", Max: "1", Fixed: true, Doc: "The correlation of two symbols of different sectors."},
		{Name: "seed", Type: sdk.IntParam, Default: "1", Fixed: true, Doc: "Chooses among the markets that fit the other parameters."},
	}, metronomeParams("tick", "1ms"), sdk.Params{
		{Name: "subscribe", Type: sdk.StringParam, Doc: `The symbols to give, as in "AAA, AAD"; the others' ticks are made, and left out. Without it, all.`},
	}),
	Validate: validateGenerator(checkMarket),
}

type marketPosition struct {
	Beat beat
	Plan market.Plan
}

type marketSource struct {
	at         marketPosition
	metronome  *metronome
	ticks      *market.Market
	subscribed atomic.Pointer[subscribedSymbols]
	batch      *sdk.Batch
	position   sdk.Position
}

type subscribedSymbols struct {
	has   []bool
	count int
}

func checkMarket(o sdk.Opening) error {
	_, err := resumeMarket(o.With, o.From)
	return err
}

func resumeMarket(with sdk.Values, from sdk.Position) (*marketSource, error) {
	plan := market.Plan{
		Seed: with["seed"].Int(), Symbols: with["symbols"].Int(), Sectors: with["sectors"].Int(),
		Within: with["within"].Float(), Across: with["across"].Float(),
	}
	if plan.Across > plan.Within {
		return nil, fmt.Errorf("across is %v, which is above within, %v; lower it, or raise within", plan.Across, plan.Within)
	}
	s := &marketSource{at: marketPosition{Beat: beat{Time: sdk.NoWatermark}, Plan: plan}}
	switch err := position.DecodeFixed(from, &s.at); {
	case err != nil:
		return nil, err
	case s.at.Plan != plan:
		return nil, fmt.Errorf("the market was %+v at the checkpoint, and is now %+v", s.at.Plan, plan)
	}
	var err error
	s.metronome, err = newMetronome(with, s.at.Beat)
	return s, err
}

func openMarket(o sdk.Opening) (sdk.Source, error) {
	s, err := resumeMarket(o.With, o.From)
	if err != nil {
		return nil, err
	}
	s.ticks, s.batch = market.New(s.at.Plan, s.at.Beat.Next), sdk.NewBatch(marketOutput.Schema)
	s.subscribe(o.With)
	return s, nil
}

func (s *marketSource) Read(ctx context.Context) (sdk.Reading, error) {
	times, due, err := s.metronome.take(ctx, &s.at.Beat)
	if err != nil {
		return sdk.Reading{}, err
	}
	s.batch.Reset()
	columns, subscribed := s.batch.Columns, s.subscribed.Load()
	for _, at := range times {
		if tick := s.ticks.Next(); subscribed.has[tick.Symbol] {
			columns[0].AppendString(market.Name(tick.Symbol))
			columns[1].Ints = append(columns[1].Ints, at)
			columns[2].Floats = append(columns[2].Floats, tick.Price)
			columns[3].Ints = append(columns[3].Ints, tick.Volume)
		}
	}
	s.position = position.AppendFixed(s.position[:0], s.at)
	return sdk.Reading{Batch: s.batch, Due: due, Watermark: s.at.Beat.Time, Position: s.position}, nil
}

func (s *marketSource) subscribe(with sdk.Values) {
	wanted, subscribed := volume.SubscriptionIn(with, "subscribe"), &subscribedSymbols{has: make([]bool, s.at.Plan.Symbols)}
	for symbol := range subscribed.has {
		if wanted.Has(market.Name(symbol)) {
			subscribed.has[symbol] = true
			subscribed.count++
		}
	}
	s.subscribed.Store(subscribed)
}

func (s *marketSource) Backlog() (records int64, paced bool) {
	records, paced = s.metronome.backlog()
	return int64(float64(records) * float64(s.subscribed.Load().count) / float64(s.at.Plan.Symbols)), paced
}

func (s *marketSource) Set(params sdk.Values) error {
	s.subscribe(params)
	s.metronome.set(params)
	return nil
}

func (*marketSource) Close() error { return nil }
