package resolve

import (
	"cmp"
	"slices"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// witnesses are the events that may say who and where, and the first run. They refer to no tree, so they can be kept.
type witnesses struct {
	events []witness
	run    *firstRun
}

type witness struct {
	*pb.Facts
	// orphan says that a span above it has not come.
	orphan bool
	depth  int32
	// holder is the name of the graph that it stands for, if that graph only holds agents.
	holder string
}

type firstRun struct {
	start            int64
	first            witness
	runtime, service string
	trace            event.TraceID
}

func (r *resolver) witnessesOf(nodes []*node, runs []*run) witnesses {
	w := witnesses{events: make([]witness, len(nodes))}
	for i, n := range nodes {
		w.events[i] = witness{n.Facts, n.top.ParentId != 0, n.depth, r.holderName(n)}
	}
	for _, run := range runs {
		if run.isAgent() && (w.run == nil || run.Start <= w.run.start) {
			first := witness{Facts: run.first.Facts, depth: run.first.depth}
			w.add(witnesses{run: &firstRun{run.Start, first, run.Runtime, run.Agent.Service, run.TraceID}})
		}
	}
	return w
}

func (r *resolver) holderName(n *node) string {
	if n.Label == "" {
		return ""
	}
	if run := r.runByKey[n.key]; run != nil && run.span == n && !run.isAgent() {
		return n.Label
	}
	return ""
}

func (w *witnesses) add(other witnesses) {
	w.events = append(w.events, other.events...)
	if a, b := w.run, other.run; a == nil {
		w.run = b
	} else if b != nil && cmp.Or(cmp.Compare(b.start, a.start), compareOutermost(b.first, a.first)) < 0 {
		w.run = b
	}
}

func compareOutermost(a, b witness) int {
	if c := cmp.Or(compareBools(a.orphan, b.orphan), cmp.Compare(a.depth, b.depth)); c != 0 {
		return c
	}
	return compareFacts(a.Facts, b.Facts)
}

// testify takes each field from the outermost event that states it. The agents' own events come before those of
// services around them, except for the session. It reorders the events.
func (w witnesses) testify(s *Summary) {
	if w.run != nil {
		s.Runtime, s.Service = w.run.runtime, w.run.service
	}
	slices.SortFunc(w.events, compareOutermost)
	for _, e := range w.events {
		s.Session = cmp.Or(s.Session, e.Context.Session)
		s.Composition = cmp.Or(s.Composition, e.Composition)
		if w.run != nil {
			s.Composition = cmp.Or(s.Composition, e.holder)
		}
	}
	for _, e := range w.events {
		s.LibraryVersion = cmp.Or(s.LibraryVersion, e.Context.LibraryVersion)
	}
	for _, claimed := range []bool{true, false} {
		var previous *pb.Context
		for _, e := range w.events {
			if c := e.Context; c != previous && (c.Parser != "") == claimed {
				previous = c
				s.fillFrom(c)
				if s.Build == s.LibraryVersion {
					s.Build = ""
				}
			}
		}
	}
	if s.Session == "" && w.run != nil {
		s.Session, s.Placeholder = w.run.trace.String(), true
	}
}

func (p *Provenance) fillFrom(c *pb.Context) {
	p.fill(Provenance{Runtime: c.Runtime, Service: c.Service, User: c.User, Environment: c.Environment, Build: c.Build})
	for _, a := range c.Attributes {
		p.fillAttribute(a.Key, a.Value)
	}
}

// decisive leaves out the events that state nothing that one further out does not.
func (w witnesses) decisive() witnesses {
	type field struct {
		claimed   bool
		number    int
		attribute string
	}
	slices.SortFunc(w.events, compareOutermost)
	kept, stated := witnesses{run: w.run}, map[field]bool{}
	for _, e := range w.events {
		c, before := e.Context, len(stated)
		values := []string{
			c.Session, e.Composition, e.holder, c.Runtime, c.Service, c.User, c.Environment, c.LibraryVersion,
		}
		stated[field{claimed: c.Parser != "", number: -2, attribute: c.Build}] = true // the first may be a library's
		for i, value := range values {
			if value != "" {
				stated[field{claimed: c.Parser != "", number: i}] = true
			}
		}
		for _, a := range c.Attributes {
			stated[field{claimed: c.Parser != "", number: -1, attribute: a.Key}] = true
		}
		if len(stated) > before {
			kept.events = append(kept.events, e)
		}
	}
	return kept
}
