package model

import (
	"cmp"

	"github.com/qualimaster/qualimaster/engine/profile"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// IsProfile is what PathUsers says of a member's profile file.
const IsProfile = "is a member's profile"

// readProfiles takes from the file that each member names what is about that member.
func (d *declaration) readProfiles(members []*yamldoc.Node) {
	l := d.loader
	for _, entry := range members {
		named := entry.Get("profile")
		path, ok := l.path(d.Reader, named)
		if !ok || !d.sound {
			continue
		}
		text, err := l.readFile(path)
		if err != nil {
			d.Fail(named.Place, "cannot read the profile %s: %v; a path is relative to the file that names it", l.spell(path), err)
			continue
		}
		l.pathUsers[path] = cmp.Or(l.pathUsers[path], IsProfile)
		before := d.Count()
		member, _ := d.family.Member(entry.Key)
		own := profile.Parse(l.Reader, l.spell(path), text, d.family).Of(member)
		if own == nil {
			if d.Count() == before {
				d.Fail(named.Place, "%s says nothing of %s; measure it with qmctl profile, and export it again", l.spell(path), entry.Key)
			}
			continue
		}
		for _, point := range own.Points {
			point.Shipped = true
		}
		for algorithm, t := range own.Thresholds {
			t.Shipped = true
			own.Thresholds[algorithm] = t
		}
		l.profiles[d.family.Name] = l.profiles[d.family.Name].With(own, profile.MaxPoints)
	}
}
