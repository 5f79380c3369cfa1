package model

import (
	"slices"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// loadConnectors adds the project's own sources and sinks to the catalog, as their plugins declare them.
func (l *loader) loadConnectors() (own spec.Catalog) {
	catalog := &l.env.Catalog
	own.Sources = l.ownConnectors("source", func(c spec.Catalog) []spec.Connector { return c.Sources })
	own.Sinks = l.ownConnectors("sink", func(c spec.Catalog) []spec.Connector { return c.Sinks })
	catalog.Sources, catalog.Sinks = slices.Concat(catalog.Sources, own.Sources), slices.Concat(catalog.Sinks, own.Sinks)
	return own
}

func (l *loader) ownConnectors(kind string, of func(spec.Catalog) []spec.Connector) (own []spec.Connector) {
	for _, entry := range l.withAdded(l.Reader, l.definitions(kind+"s", kind), observe.Kind(kind), "") {
		r, before := l.About(kind+" "+entry.Key), l.Count()
		checkName(r, entry, "a "+kind)
		switch {
		case slices.Contains(connectorNames(of(l.env.Catalog)), entry.Key):
			r.Fail(entry.KeyPlace, "a shipped %s has this name; choose another", kind)
		case !r.Keys(entry, ownConnectorKeys.Names()...):
		case entry.Get("plugin") == nil:
			r.Fail(entry.KeyPlace, "it needs the program that serves it, as in {plugin: bin/%s}", entry.Key)
		default:
			own = append(own, l.servedConnector(r, entry, of)...)
		}
		if l.Count() > before {
			l.faultyConnectors = append(l.faultyConnectors, entry.Key)
		}
	}
	return own
}

// servedConnector returns the one that a definition names, or none after a fault.
func (l *loader) servedConnector(r yamldoc.Reader, entry *yamldoc.Node, of func(spec.Catalog) []spec.Connector) []spec.Connector {
	plugin := entry.Get("plugin")
	path, ok := l.located(r, plugin)
	if !ok {
		return nil
	}
	if l.env.DescribeConnectors == nil {
		r.Fail(plugin.Place, "its plugin cannot be asked here; use a model that is in a folder")
		return nil
	}
	catalog, err := l.env.DescribeConnectors(path)
	if err != nil {
		r.Fail(plugin.Place, "%v", err)
		return nil
	}
	names := connectorNames(of(catalog))
	at := slices.Index(names, entry.Key)
	if at < 0 {
		r.Fail(entry.KeyPlace, "%s serves none of this name%s", plugin.Text, fault.Suggest(entry.Key, names))
		return nil
	}
	served := of(catalog)[at]
	served.Plugin = path
	return []spec.Connector{served}
}

func connectorNames(connectors []spec.Connector) (names []string) {
	for _, c := range connectors {
		names = append(names, c.Name)
	}
	return names
}
