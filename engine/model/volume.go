package model

import (
	"time"

	"github.com/qualimaster/qualimaster/engine/forecast"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/volume"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

const (
	defaultFollowed = 32
	// Alarms look so many steps ahead by default, and at most.
	defaultAhead, farthestAhead = 3, 1000
)

// volume reads how a source's volume is forecast, if it is.
func (d *draft) volume(out stream) {
	n := d.yaml.Get("volume")
	if n == nil || !d.Keys(n, volumeKeys.Names()...) {
		return
	}
	v := &volume.Spec{Step: d.Duration(n.Get("step"), 100*time.Millisecond, time.Minute)}
	if v.Step > 24*time.Hour {
		d.Fail(n.Get("step").Place, "step is %s, but may be a day at most", v.Step)
	} else if v.Ahead = d.Duration(n.Get("ahead"), v.Step, defaultAhead*v.Step); v.Ahead > farthestAhead*v.Step {
		d.Fail(n.Get("ahead").Place, "ahead is over %d steps of %s; shorten it, or lengthen the step", farthestAhead, v.Step)
	}
	if at := out.field(d.Reader, n.Get("key")); at >= 0 {
		f := out.schema[at]
		v.Key, v.Keys = f.Name, d.Int(n.Get("keys"), 1, volume.MaxFollowed, defaultFollowed)
		if f.Type != record.String && f.Type != record.Int && f.Type != unknownType {
			d.Fail(n.Get("key").Place, "%q is %s, but volume is forecast by a string or an int; name another field", f.Name, f.Type)
		}
	}
	d.needBeside(n, "key", "keys", "subscription")
	d.needBeside(n, "history", "time_column", "value_column", "key_column", "time_format")
	v.Subscription, v.History = d.subscription(n.Get("subscription")), d.history(n, v.Key)
	d.node.Volume = v
	d.loader.volumes = append(d.loader.volumes, d)
}

// needBeside adds a fault for each of some keys that stands without the one that it is about.
func (d *draft) needBeside(n *yamldoc.Node, needed string, keys ...string) {
	for _, key := range keys {
		if n.Get(key) != nil && n.Get(needed) == nil {
			d.Fail(n.Get(key).KeyPlace, "%s means nothing without %s; add that, or remove it", key, needed)
		}
	}
}

func (d *draft) subscription(n *yamldoc.Node) string {
	name, ok := d.Text(n)
	if !ok || d.node.Connector == "" {
		return ""
	}
	if p, err := d.node.Params.Find(name); err != nil {
		d.Fail(n.Place, "the node has %v", err)
	} else if p.Type != spec.StringParam {
		d.Fail(n.Place, "%s is no string, so it cannot list keys; name the parameter that does", name)
	}
	return name
}

func (d *draft) history(n *yamldoc.Node, key string) (f forecast.File) {
	path, ok := d.loader.located(d.Reader, n.Get("history"))
	if !ok {
		return f
	}
	d.loader.pathUsers[path] = "is the history of " + d.subject()
	f.Path, f.KeyField = path, key
	f.TimeColumn, _ = d.Text(n.Get("time_column"))
	f.ValueColumn, _ = d.Text(n.Get("value_column"))
	f.TimeFormat, _ = d.Text(n.Get("time_format"))
	f.KeyColumn, _ = d.Text(n.Get("key_column"))
	return f
}

// checkVolumeSteps runs once the tick is known.
func (l *loader) checkVolumeSteps(tick time.Duration) {
	for _, d := range l.volumes {
		if step := d.node.Volume.Step; step < tick {
			d.Fail(d.yaml.Get("volume").KeyPlace, "the volume's step of %s is shorter than the tick of %s; lengthen it", step, tick)
		}
	}
}
