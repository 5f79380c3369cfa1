package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/google/renameio/v2"
)

const (
	cockpitsVersion = 1
	maxCockpits     = 100
)

// Cockpit is a named set of charts.
type Cockpit struct {
	Name    string         `json:"name" minLength:"1" maxLength:"60" pattern:"^[^\\x00-\\x1f]*$" patternDescription:"one line of text"`
	Minutes int            `json:"minutes" minimum:"1" maximum:"60" doc:"How far back its charts reach."`
	Charts  []CockpitChart `json:"charts" nullable:"false" maxItems:"24"`
}

// CockpitChart is one chart of a Cockpit.
type CockpitChart struct {
	Series []string `json:"series" nullable:"false" minItems:"1" maxItems:"8" uniqueItems:"true" doc:"As /history takes them."`
}

type cockpitFile struct {
	Version  int       `json:"version"`
	Cockpits []Cockpit `json:"cockpits"` // by name
}

// cockpits keeps a host's cockpits in a file.
type cockpits struct {
	file     string
	changing sync.Mutex
}

type cockpitRequest struct {
	Name string `query:"name" required:"true"`
}

func (b Backend) chartRoutes(api huma.API) {
	staff, saved := allow(Designer, Manager), &cockpits{file: b.CockpitFile}
	huma.Get(api, "/history", b.history, staff)
	huma.Get(api, "/observables", b.observables, staff)
	huma.Get(api, "/cockpits", saved.list, staff)
	huma.Put(api, "/cockpits", saved.save, staff, smallBody)
	huma.Delete(api, "/cockpits", saved.remove, staff)
}

func (c *cockpits) list(context.Context, *struct{}) (*body[[]Cockpit], error) {
	text, err := os.ReadFile(c.file)
	if errors.Is(err, fs.ErrNotExist) {
		return reply([]Cockpit{}, nil)
	}
	var file cockpitFile
	if err == nil && (json.Unmarshal(text, &file) != nil || file.Version != cockpitsVersion) {
		err = fmt.Errorf("%s is damaged, or not of version %d; mend or delete it", c.file, cockpitsVersion)
	}
	return reply(file.Cockpits, err)
}

func (c *cockpits) save(ctx context.Context, request *body[Cockpit]) (*body[[]Cockpit], error) {
	return c.replace(ctx, request.Body.Name, request.Body)
}

func (c *cockpits) remove(ctx context.Context, request *cockpitRequest) (*body[[]Cockpit], error) {
	return c.replace(ctx, request.Name)
}

// replace puts a cockpit, or none, in the place of that with the name, and returns all.
func (c *cockpits) replace(ctx context.Context, name string, with ...Cockpit) (*body[[]Cockpit], error) {
	c.changing.Lock()
	defer c.changing.Unlock()
	saved, err := c.list(ctx, nil)
	if err != nil {
		return nil, err
	}
	all := append(slices.DeleteFunc(saved.Body, func(other Cockpit) bool { return other.Name == name }), with...)
	if len(with) > 0 && len(all) > maxCockpits {
		return nil, huma.Error409Conflict(fmt.Sprintf("a host keeps %d cockpits at most; delete one first", maxCockpits))
	}
	slices.SortFunc(all, func(a, b Cockpit) int { return strings.Compare(a.Name, b.Name) })
	text, err := json.MarshalIndent(cockpitFile{cockpitsVersion, all}, "", "  ")
	if err == nil {
		err = renameio.WriteFile(c.file, text, 0o600)
	}
	return reply(all, err)
}
