package resolve

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

// partition sorts a unit's facts into groups that share no trace, turn, run, call or alias.
// Each resolves alone, so a long session costs no more to extend than a short one.
type partition struct {
	groups []*group
	byLink map[uint64]*group
}

type group struct {
	facts []*pb.Facts
	// part is nil when facts have come since it was resolved.
	part       *Part
	mergedInto *group
}

func (g *group) current() *group {
	for g.mergedInto != nil {
		g = g.mergedInto
	}
	return g
}

func (p *partition) place(f *pb.Facts) {
	if p.byLink == nil {
		p.byLink = map[uint64]*group{}
	}
	var buffer [8]uint64
	links := appendLinks(buffer[:0], f)
	var home *group
	for _, link := range links {
		if g := p.byLink[link]; g != nil {
			home = join(home, g.current())
		}
	}
	if home == nil {
		home = &group{}
		p.groups = append(p.groups, home)
	}
	for _, link := range links {
		if link != 0 {
			p.byLink[link] = home
		}
	}
	home.facts, home.part = append(home.facts, f), nil
}

func join(a, b *group) *group {
	if a == nil || a == b {
		return b
	}
	if len(a.facts) < len(b.facts) {
		a, b = b, a
	}
	a.facts = append(a.facts, b.facts...)
	*b = group{mergedInto: a}
	return a
}

// appendLinks lists what ties facts to others; 0 ties nothing.
func appendLinks(links []uint64, f *pb.Facts) []uint64 {
	c := f.Context
	if !c.SessionIsUnit {
		return append(links, ofTurn)
	}
	if len(c.TraceId) > 0 || c.Turn == 0 { // events with neither stay together
		links = append(links, xxh3.Hash(c.TraceId))
	}
	links = append(links, c.Turn, f.Run.GetKey(), f.Run.GetParentKey(), f.Model.GetKey(), f.Tool.GetKey())
	if m := f.Message; m != nil {
		links = append(links, parse.Key(m.Alias))
		if m.Kind == pb.Message_MESSAGE {
			for _, to := range m.To {
				links = append(links, parse.Key(to))
			}
		}
	}
	return links
}

// resolve gives the parts in order of start. Those with a loose end of a delegation are resolved
// once more together, since a subagent's first event may come in a later turn than the call that started it.
func (p *partition) resolve(resolvePart func([]*pb.Facts) *Part) []*Part {
	p.groups = slices.DeleteFunc(p.groups, func(g *group) bool { return g.mergedInto != nil })
	parts := make([]*Part, 0, len(p.groups))
	var launching, launched []*group
	for _, g := range p.groups {
		if g.part == nil {
			g.part = resolvePart(g.facts)
		}
		switch {
		case g.part.lacksLaunch:
			launched = append(launched, g)
		case g.part.lacksRun:
			launching = append(launching, g)
		default:
			parts = append(parts, g.part)
		}
	}
	loose := append(launching, launched...)
	if len(launched) > 0 && len(loose) > 1 && slices.ContainsFunc(loose, func(g *group) bool { return g.part.lacksRun }) {
		var facts []*pb.Facts
		for _, g := range loose {
			facts = append(facts, g.facts...)
		}
		parts = append(parts, resolvePart(facts))
	} else {
		for _, g := range loose {
			parts = append(parts, g.part)
		}
	}
	slices.SortFunc(parts, func(a, b *Part) int {
		return cmp.Or(cmp.Compare(a.summary.Start, b.summary.Start), cmp.Compare(a.first, b.first))
	})
	return parts
}
