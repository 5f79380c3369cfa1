package model

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/rule"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

const maxDevices = 64

var hostAndPort = regexp.MustCompile(`^(?:[\w.-]+|\[[\w:.%]+\]):(\d+)$`)

func (l *loader) loadDevices() {
	for _, n := range l.About("resources").Entries(l.section("resources").Get("devices")) {
		r := l.About("device " + n.Key)
		if len(l.devices) == maxDevices {
			r.Fail(n.KeyPlace, "a model has at most %d devices; remove some", maxDevices)
			return
		}
		checkName(r, n, "a device")
		sure, given := r.Keys(n, deviceKeys.Names()...), n.Get("address")
		address, ok := r.Text(given)
		if sure && given == nil {
			r.Fail(n.KeyPlace, "it has no address; add one, as in address: 127.0.0.1:7411")
		} else if ok && !isAddress(address) {
			r.Fail(given.Place, "%q is not a host and a port; write it as in 127.0.0.1:7411", address)
		}
		l.devices = append(l.devices, spec.Device{Name: n.Key, Address: address})
	}
}

func isAddress(text string) bool {
	parts := hostAndPort.FindStringSubmatch(text)
	if parts == nil {
		return false
	}
	port, err := strconv.ParseUint(parts[1], 10, 16)
	return err == nil && port > 0
}

// equip gives a shipped family members of its own. Its bridges get the first device, or are left out.
func (l *loader) equip(f *spec.Family) {
	shipped := f.Members
	f.Members = nil
	for _, m := range shipped {
		if m.Bridge && len(l.devices) == 0 {
			f.Deviceless = append(f.Deviceless, m.Name)
			continue
		}
		if m.Bridge {
			m.Device = l.devices[0]
		}
		f.Members = append(f.Members, m)
	}
}

// readDevice gives a bridge the device that its entry names, or else the first.
func (d *declaration) readDevice(n *yamldoc.Node, m spec.Member) spec.Member {
	devices, named := d.loader.devices, n.Get("device")
	name, given := d.Text(named)
	names := make([]string, len(devices))
	for i, device := range devices {
		names[i] = device.Name
	}
	unchecked := m.Plugin != "" && d.loader.env.Describe == nil
	switch at := slices.Index(names, name); {
	case slices.Contains(d.family.Deviceless, m.Name) && m.Plugin == "", !m.Bridge && (!given || unchecked):
	case !m.Bridge:
		d.Fail(named.KeyPlace, "member %s does not work on a device; remove device", m.Name)
	case len(devices) == 0:
		d.Fail(n.KeyPlace, "%v", spec.NoDevice(m.Name))
	case given && at < 0:
		d.Fail(named.Place, "no device %q%s", name, fault.Suggest(name, names))
	default:
		m.Device = devices[max(0, at)]
	}
	return m
}

// checkOneDevice holds a family to one device, as a node has one count of missing engines.
func (d *declaration) checkOneDevice() {
	first := ""
	for _, m := range d.family.Members {
		if first = cmp.Or(first, m.Device.Name); m.Device.Name != "" && m.Device.Name != first {
			d.Fail(d.yaml.KeyPlace, "its members work on the devices %s and %s; give them the same one", first, m.Device.Name)
			return
		}
	}
}

// requireEngines makes a bridge valid only while its device has an engine for each task.
func (l *loader) requireEngines() {
	for name, f := range l.families {
		if f == nil {
			continue
		}
		for _, m := range f.Members {
			if !m.Bridge {
				continue
			}
			if l.validWhen[name] == nil {
				l.validWhen[name] = map[string]*rule.Rule{}
			}
			l.validWhen[name][m.Name] = rule.NoneOf(observe.MissingEngines).And(l.validWhen[name][m.Name])
		}
	}
}
