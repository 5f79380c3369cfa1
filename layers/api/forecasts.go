package api

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/forecast"
)

type forecastsRequest struct {
	Subject string   `query:"subject" doc:"Only the sources of this pipeline, or this source as pipeline/node."`
	Keys    []string `query:"key,explode" maxItems:"100" doc:"These keys, subscribed or not, instead of the busiest."`
	Ahead   []string `query:"ahead,explode" doc:"Steps, as in 12, or times, as in 30m; by default 1 and 12 steps."`
}

func (b Backend) forecasts(ctx context.Context, request *forecastsRequest) (*body[[]engine.SourceForecast], error) {
	if err := b.checkSubject(ctx, request.Subject); err != nil {
		return nil, huma.Error404NotFound(err.Error())
	}
	if n := b.Model().Node(request.Subject); n != nil && !n.IsSource() {
		return nil, huma.Error404NotFound(fmt.Sprintf("%s is a %s; name a source, or a pipeline", request.Subject, n.Kind))
	}
	if slices.Contains(request.Keys, "") {
		return nil, huma.Error400BadRequest("a key cannot be empty")
	}
	ahead, err := forecast.ParseHorizons(request.Ahead)
	if err != nil {
		return nil, huma.Error400BadRequest(err.Error())
	}
	return reply(b.Forecasts(ctx, engine.ForecastQuery{Subject: request.Subject, Keys: request.Keys, Ahead: ahead}))
}

// Forecasts returns what the sources are expected to give. Any argument may be empty.
func (c *Client) Forecasts(ctx context.Context, subject string, keys, ahead []string) ([]engine.SourceForecast, error) {
	return call[[]engine.SourceForecast](ctx, c, http.MethodGet, "forecasts", url.Values{"subject": {subject}, "key": keys, "ahead": ahead}, nil)
}
