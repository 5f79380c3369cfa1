package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// description is a plugin's account of itself.
type description struct {
	families []spec.Family
	err      error
}

// readMembers reports whether the names of the family's members are known.
func (d *declaration) readMembers() bool {
	if d.loader.withoutMembers {
		return true
	}
	f, n, before := d.family, d.yaml.Get("members"), d.Count()
	entries := d.Entries(n)
	if d.Count() > before {
		return false
	}
	entries = d.loader.withAdded(d.Reader, entries, observe.Family, f.Name)
	for _, entry := range entries {
		checkName(d.Reader, entry, "a member")
		at := memberIndex(f, entry.Key)
		if member := d.readDevice(entry, d.readHandover(entry, d.readMember(entry, at))); at >= 0 {
			f.Members[at] = member
		} else {
			f.Members = append(f.Members, member)
		}
	}
	if len(f.Members) == 0 {
		d.Fail(cmp.Or(n, d.yaml).KeyPlace, "the family has no members; add one, as in members: {NAME: {plugin: PATH}}, or with qmctl plugin add")
		return false
	}
	d.checkOneDevice()
	d.readValidWhen(entries)
	d.readProfiles(entries)
	if name, ok := d.Text(d.yaml.Get("default")); ok {
		if at := memberIndex(f, name); at < 0 && slices.Contains(f.Deviceless, name) {
			d.Fail(d.yaml.Get("default").Place, "%v", spec.NoDevice(name))
		} else if at < 0 {
			d.Fail(d.yaml.Get("default").Place, "no member %q%s", name, fault.Suggest(name, memberNames(f)))
		} else {
			f.Members = slices.Concat(f.Members[at:at+1], f.Members[:at], f.Members[at+1:])
		}
	}
	return true
}

func memberIndex(f *spec.Family, name string) int {
	return slices.IndexFunc(f.Members, func(m spec.Member) bool { return m.Name == name })
}

func memberNames(f *spec.Family) (names []string) {
	for _, m := range f.Members {
		names = append(names, m.Name)
	}
	return names
}

// readMember reads one entry; shipped is the position of the shipped member of its name, or -1.
func (d *declaration) readMember(n *yamldoc.Node, shipped int) spec.Member {
	member := spec.Member{Name: n.Key}
	if shipped >= 0 {
		member = d.family.Members[shipped]
	}
	sure := d.Keys(n, memberKeys.Names()...)
	plugin, inline := n.Get("plugin"), n.Get("inline")
	switch {
	case n.Get("pipeline") != nil:
		return d.pipelineMember(n)
	case plugin != nil:
		if d.Bool(inline, false) {
			d.Fail(inline.KeyPlace, "only a shipped member can run inline, and %s is a plugin; remove inline", n.Key)
		}
		return d.pluginMember(n.Key, plugin)
	case shipped >= 0:
		member.Inline = d.Bool(inline, member.Inline)
	case slices.Contains(d.family.Deviceless, n.Key):
		d.Fail(n.KeyPlace, "%v", spec.NoDevice(n.Key))
	case sure && d.shipped:
		d.Fail(n.KeyPlace, "member %s has no plugin and is not shipped%s", n.Key, fault.Suggest(n.Key, memberNames(d.family)))
	case sure:
		d.Fail(n.KeyPlace, "member %s needs the program that serves it; add plugin: PATH, or a pipeline", n.Key)
	}
	return member
}

func (d *declaration) pluginMember(name string, n *yamldoc.Node) spec.Member {
	l := d.loader
	path, ok := l.located(d.Reader, n)
	unchecked := spec.Member{Name: name, Plugin: path}
	if !ok || l.env.Describe == nil {
		return unchecked
	}
	plugin, asked := l.plugins[path]
	if !asked {
		plugin.families, plugin.err = l.env.Describe(path)
		l.plugins[path] = plugin
		if plugin.err != nil {
			d.Fail(n.Place, "cannot use plugin %s: %v", n.Text, plugin.err)
		}
	}
	if plugin.err != nil {
		return unchecked
	}
	var names []string
	for _, served := range plugin.families {
		if names = append(names, served.Name); served.Name != d.family.Name {
			continue
		}
		member, err := served.Member(name)
		if err != nil {
			d.Fail(n.Place, "plugin %s does not serve member %s%s", n.Text, name, fault.Suggest(name, memberNames(&served)))
			return unchecked
		}
		for _, difference := range d.differences(&served) {
			d.Fail(n.Place, "plugin %s %s; change the plugin or the family so that they agree", n.Text, difference)
		}
		member.Plugin, member.Inline = path, false
		return member
	}
	d.Fail(n.Place, "plugin %s does not serve family %s%s", n.Text, d.family.Name, fault.Suggest(d.family.Name, names))
	return unchecked
}

// differences says how a plugin's idea of the family differs from the model's.
func (d *declaration) differences(served *spec.Family) (all []string) {
	if !d.sound {
		return nil
	}
	f := d.family
	all = slices.Concat(
		d.portDifferences("input", f.Inputs, served.Inputs),
		d.portDifferences("output", f.Outputs, served.Outputs),
		paramDifferences(f.Params, served.Params),
	)
	differ := func(key string, want, have any) {
		if want != have {
			all = append(all, fmt.Sprintf("has %s: %v, but the family has %v", key, have, want))
		}
	}
	differ("ordered", f.Ordered, served.Ordered)
	differ("replicated", f.Replicated, served.Replicated)
	differ("partitions", partitionsOf(f), partitionsOf(served))
	return all
}

// adopt gives a port of the model's own family the key, grouping and event time that only the plugin names.
func adopt(port *spec.Port, served spec.Port) {
	if port.Time == "" && slices.Contains(timestamps(port.Schema), served.Time) {
		port.Time = served.Time
	}
	if len(port.Key) == 0 && !slices.Contains(port.Schema.Indexes(served.Key), -1) {
		port.Key = served.Key
	}
	port.Grouping = cmp.Or(port.Grouping, served.Grouping)
}

func (d *declaration) portDifferences(side string, wanted, served []spec.Port) (all []string) {
	if want, have := portNames(wanted), portNames(served); !slices.Equal(want, have) {
		return []string{fmt.Sprintf("has the %ss [%s], but the family has [%s]", side, strings.Join(have, ", "), strings.Join(want, ", "))}
	}
	for i, have := range served {
		want, port := &wanted[i], side
		if len(served) > 1 {
			port += " " + have.Name
		}
		if !slices.Equal(want.Schema, have.Schema) {
			all = append(all, fmt.Sprintf("has the %s %s, but the family has %s", port, have.Schema, want.Schema))
			continue
		}
		if !d.shipped {
			adopt(want, have)
		}
		if len(have.Key) > 0 && !slices.Equal(want.Key, have.Key) {
			all = append(all, fmt.Sprintf("keys its %s by %q, but the family by %q", port, have.Key, want.Key))
		}
		if have.Grouping != want.Grouping && (have.Grouping != "" || placesState(want.Grouping)) {
			all = append(all, fmt.Sprintf("groups its %s by %q, but the family by %q", port, have.Grouping, want.Grouping))
		}
		if have.Time != "" && want.Time != have.Time {
			all = append(all, fmt.Sprintf("has the event time %q in its %s, but the family's is %s", have.Time, port, spellTime(want.Time)))
		}
	}
	return all
}

func paramDifferences(wanted, served spec.Params) (all []string) {
	for _, want := range wanted {
		if have, err := served.Find(want.Name); err != nil {
			all = append(all, "lacks the parameter "+want.Name)
		} else if have.Type != want.Type {
			all = append(all, fmt.Sprintf("takes %s as %s, but the family as %s", want.Name, have.Type, want.Type))
		}
	}
	for _, have := range served {
		if _, err := wanted.Find(have.Name); err != nil {
			all = append(all, fmt.Sprintf("has a parameter %s, which the family lacks", have.Name))
		}
	}
	return all
}
