package model

import (
	"cmp"
	"slices"

	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

const maxPartitions = 1 << 16

// declaration is an entry under families while it is being checked.
type declaration struct {
	yamldoc.Reader
	loader  *loader
	yaml    *yamldoc.Node
	family  *spec.Family
	shipped bool
	// sound says that the family is as its author meant it, so that a plugin can be held to it.
	sound bool
}

func (l *loader) loadFamilies() {
	for _, shipped := range l.env.Catalog.Families {
		l.equip(&shipped)
		l.families[shipped.Name] = &shipped
	}
	for _, n := range l.withAddedFamilies(l.definitions("families", "family")) {
		checkName(l.Reader, n, "a family")
		d := declaration{Reader: l.About("family " + n.Key), loader: l, yaml: n}
		if d.family, d.shipped = l.families[n.Key]; d.shipped {
			l.families[n.Key] = d.extend()
		} else {
			l.families[n.Key] = d.declare()
		}
	}
}

// extend returns a shipped family with the model's members, or nil if a fault hides what it is.
func (d *declaration) extend() *spec.Family {
	if !d.Keys(d.yaml, familyKeys.Names()...) {
		return nil
	}
	for _, entry := range d.yaml.Children {
		if !slices.Contains(shippedFamilyKeys.Names(), entry.Key) {
			d.Fail(entry.KeyPlace, "a shipped family takes only members and default; for its own %s, give yours another name", entry.Key)
			return nil
		}
	}
	d.sound = true
	if !d.readMembers() {
		return nil
	}
	return d.family
}

// declare returns a family of the model's own, or nil if a fault hides what it is.
func (d *declaration) declare() *spec.Family {
	n, before := d.yaml, d.Count()
	if !d.Keys(n, familyKeys.Names()...) {
		return nil
	}
	if n.Get("input") == nil && n.Get("inputs") == nil && n.Get("output") == nil && n.Get("outputs") == nil {
		d.Fail(n.KeyPlace, "a family that is not shipped needs input and output%s", suggest(d.Reader, n.Key, d.loader.families))
		return nil
	}
	f := &spec.Family{
		Name: n.Key, Inputs: d.readPorts("input", "in"), Outputs: d.readPorts("output", "out"),
		Ordered: d.Bool(n.Get("ordered"), false), Replicated: d.Bool(n.Get("replicated"), false),
		Partitions: d.Int(n.Get("partitions"), 1, maxPartitions, 0),
	}
	d.family = f
	d.readKeyAndTime()
	declared := d.Entries(n.Get("parameters"))
	usable := d.Count() == before && !slices.ContainsFunc(slices.Concat(f.Inputs, f.Outputs), func(p spec.Port) bool {
		return !sound(p.Schema)
	})
	for _, entry := range declared {
		f.Params = append(f.Params, d.loader.declareParam(d.Reader, entry))
	}
	d.sound = usable && d.Count() == before
	f.Doc, _ = d.Text(n.Get("doc"))
	if !d.readMembers() || !usable {
		return nil
	}
	d.inferTimes()
	return f
}

// readPorts reads one side of a family: a single port under key, or named ones under its plural.
func (d *declaration) readPorts(key, onlyName string) (ports []spec.Port) {
	one, several := d.yaml.Get(key), d.yaml.Get(key+"s")
	switch {
	case one != nil && several != nil:
		d.Fail(several.KeyPlace, "both %s and %s are given; remove one", key, several.Key)
	case one != nil:
		return []spec.Port{{Name: onlyName, Schema: d.loader.schema(d.Reader, one)}}
	case !several.Is(yamldoc.Mapping) || len(several.Children) == 0:
		d.Fail(cmp.Or(several, d.yaml).KeyPlace, "the family needs %s: TYPE, or %[1]ss: {NAME: TYPE, …}", key)
	default:
		for _, entry := range several.Children {
			checkName(d.Reader, entry, "an "+key)
			ports = append(ports, spec.Port{Name: entry.Key, Schema: d.loader.schema(d.Reader, entry)})
		}
	}
	return ports
}

func (d *declaration) readKeyAndTime() {
	f := d.family
	switch key, grouping := d.yaml.Get("key"), d.yaml.Get("grouping"); {
	case !f.Replicated:
		setGroupings(d.Reader, grouping, f.Name, f.Inputs)
		setKeys(d.Reader, key, f.Name, f.Inputs)
	case key != nil || grouping != nil:
		n := cmp.Or(key, grouping)
		d.Fail(n.KeyPlace, "a replicated family gets every record at every task, so it takes no %s; remove one of the two", n.Key)
	}
	named := d.yaml.Get("time")
	if named == nil {
		return
	}
	for i, port := range f.Inputs {
		f.Inputs[i].Time = inputRecords(f.Name, f.Inputs, port).timestamp(d.Reader, named)
	}
	for i, port := range f.Outputs {
		if slices.Contains(timestamps(port.Schema), named.Text) {
			f.Outputs[i].Time = named.Text
		}
	}
}

// inferTimes fills in the event times that neither the model nor a plugin has named. An input gets
// one only if it must, because the field is then filled from the flow's event time, not by name.
func (d *declaration) inferTimes() {
	f := d.family
	for i, port := range f.Outputs {
		f.Outputs[i].Time = cmp.Or(port.Time, onlyTimestamp(port.Schema))
	}
	if !f.Ordered {
		return
	}
	for i, port := range f.Inputs {
		if f.Inputs[i].Time = cmp.Or(port.Time, onlyTimestamp(port.Schema)); f.Inputs[i].Time == "" {
			d.Fail(d.yaml.Get("ordered").KeyPlace, "an ordered family needs an event time in each input; name a timestamp field with time")
		}
	}
}

func inputRecords(family string, inputs []spec.Port, port spec.Port) stream {
	if len(inputs) == 1 {
		return stream{name: "the input of " + family, schema: port.Schema}
	}
	return stream{name: "input " + port.Name + " of " + family, schema: port.Schema}
}
