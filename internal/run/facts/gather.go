package facts

import (
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	// maxRecordBytes is where a unit's facts go on in a further record.
	maxRecordBytes = 1 << 20
	// A larger event is rare, and too costly to keep room for.
	maxKeptBytes = 4 << 20
)

// Gatherer parses bundles and sorts the facts by unit. It is not safe for concurrent use.
type Gatherer struct {
	Chain *parsers.Chain
	// Generation marks the facts: see pb.UnitFacts.
	Generation uint32
	// Parsed, if set, sees each event with its facts. Both are valid only during the call.
	Parsed func(*event.Event, *pb.Facts)

	reader  bundle.Reader
	largest int // of the events that reader has made room for
	facts   pb.Facts
	units   []*gathered
	byName  map[unitName]*gathered
	records []Record
}

// NewGatherer parses with the built-in parsers and their defaults.
func NewGatherer() *Gatherer {
	return &Gatherer{Chain: parsers.NewChain(parsers.Config{}, parsers.Builtin())}
}

type unitName struct{ workspace, unit string }

type gathered struct {
	unitName
	Encoder
	received int64
	// These tell, without making its name, whether the next event is of this unit too.
	trace   []byte
	session string
}

// Add parses a bundle. Data points give no facts, and nor do events that have no unit.
func (g *Gatherer) Add(b *pb.Bundle) error {
	if event.Kind(b.Signal) == event.Point {
		return nil
	}
	var to *gathered
	return g.reader.Each(b, func(e *event.Event) {
		g.largest = max(g.largest, len(e.OTLP))
		g.Chain.Parse(e, &g.facts)
		if g.Parsed != nil {
			g.Parsed(e, &g.facts)
		}
		if c := g.facts.Context; to == nil || !to.holds(c) {
			to = g.unitFor(b.Workspace, c)
			if to == nil {
				return
			}
		}
		// A deletion cuts at a whole second of receive time, so no record may reach across one.
		if to.Size() >= maxRecordBytes || (to.Size() > 0 && to.received/1e9 != b.Received/1e9) {
			g.finish(to)
		}
		to.Add(&g.facts)
		to.received = max(to.received, b.Received)
	})
}

func (u *gathered) holds(c *pb.Context) bool {
	if c.SessionIsUnit {
		return c.Session == u.session
	}
	return u.session == "" && slices.Equal(c.TraceId, u.trace)
}

func (g *Gatherer) unitFor(workspace string, c *pb.Context) *gathered {
	name := unitName{workspace, UnitOf(c)}
	if name.unit == "" {
		return nil
	}
	u := g.byName[name]
	if u == nil {
		if g.byName == nil {
			g.byName = map[unitName]*gathered{}
		}
		name.workspace = strings.Clone(workspace)
		u = &gathered{unitName: name, trace: slices.Clone(c.TraceId), Encoder: Encoder{encoded: make([]byte, 0, 1024)}}
		if c.SessionIsUnit {
			u.session, _ = SessionOfUnit(name.unit)
		}
		g.byName[name], g.units = u, append(g.units, u)
	}
	return u
}

func (g *Gatherer) finish(u *gathered) {
	head := &pb.UnitFacts{Workspace: u.workspace, Unit: u.unit, Generation: g.Generation, Received: u.received}
	g.records = append(g.records, u.Finish(head))
	u.received = 0
}

// Take gives the facts of all that was added, and starts afresh.
func (g *Gatherer) Take() []Record {
	for _, u := range g.units {
		g.finish(u)
	}
	records := g.records
	g.units, g.records = nil, nil
	if g.largest > maxKeptBytes {
		g.reader, g.facts, g.largest = bundle.Reader{}, pb.Facts{}, 0
	}
	clear(g.byName)
	return records
}

// TakeFacts is Take, decoded.
func (g *Gatherer) TakeFacts() (batches []*pb.UnitFacts) {
	for _, record := range g.Take() {
		batch, _ := Decode(record.Encoded) // just encoded
		batches = append(batches, batch)
	}
	return batches
}
