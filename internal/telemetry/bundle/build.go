// Package bundle packs events into the form in which Kafka and ClickHouse hold them, and reads them back.
package bundle

import (
	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// A bundle is unpacked whole to read one event, so a long trace makes several.
const (
	maxBytes  = 2 << 20
	maxEvents = 1024
)

// maxSpread bounds, in nanoseconds, how far apart a bundle's events were received. A deletion goes by the first,
// and must spare what came after it even when the decoder works off a backlog.
const maxSpread = 500e6

// Masker takes secrets out of events.
type Masker interface {
	// MayHold reports whether Mask could change an event that a bundle's stream was made from.
	MayHold(stream []byte) bool
	Mask(e *event.Event) (origin *pb.Origin, data []byte, changed bool)
}

// Builder sorts events into bundles. It borrows their bytes until Flush, and is not safe for concurrent use.
type Builder struct {
	// Masker, if set, masks what is packed.
	Masker Masker
	// MaxPacked, if set, is the size past which a bundle gives up words that only searches need. Its events stay whole.
	MaxPacked int

	groups []*group
	open   map[key]*group
	last   *group
	bytes  int

	encoder encoder
}

type key struct {
	workspace, topic, session string
	trace                     event.TraceID
	kind                      event.Kind
}

type group struct {
	key
	members []member
	bytes   int
	sender  uint8
	// edited says that its events no longer hash to their ids.
	edited                  bool
	received, first, latest int64
}

type member struct {
	id     event.SpanID
	origin *pb.Origin
	data   []byte
}

// Add takes an event that came at received, in Unix nanoseconds.
func (b *Builder) Add(workspace string, received int64, e *event.Event) {
	k := key{workspace, e.Topic, e.Session(), e.TraceID, e.Kind}
	g := b.last
	if g == nil || g.key != k {
		g = b.open[k]
	}
	if g == nil || g.bytes+len(e.OTLP) > maxBytes || len(g.members) == maxEvents ||
		max(received-g.received, g.received-received) > maxSpread {
		if b.open == nil {
			b.open = map[key]*group{}
		}
		g = &group{key: k, received: received, first: e.Start, latest: e.Start, members: make([]member, 0, 8)}
		g.sender = uint8(xxh3.HashStringSeed(e.Scope, xxh3.Hash(e.Resource.Get("service.name"))))
		b.open[k], b.groups = g, append(b.groups, g)
	}
	b.last = g
	before := g.bytes
	if n := len(g.members); n == 0 || g.members[n-1].origin != e.Raw {
		g.bytes += len(e.Raw.Resource) + len(e.Raw.Scope)
	}
	g.members, g.bytes = append(g.members, member{e.ID, e.Raw, e.OTLP}), g.bytes+len(e.OTLP)
	b.bytes += g.bytes - before
	g.received = min(g.received, received)
	g.first, g.latest = min(g.first, e.Start, e.End), max(g.latest, e.Start, e.End)
}

// Bytes is the size of what was added, with each bundle's own copy of its resource and scope.
func (b *Builder) Bytes() int { return b.bytes }

// AddEdited is Add for an event whose content no longer hashes to its id.
func (b *Builder) AddEdited(workspace string, received int64, e *event.Event) {
	b.Add(workspace, received, e)
	b.last.edited = true
}

// Flush packs all that was added. Each bundle is valid only during its visit.
func (b *Builder) Flush(visit func(*pb.Bundle)) {
	groups := b.groups
	b.Reset()
	var out pb.Bundle
	for _, g := range groups {
		b.pack(g, &out)
		// Only what is distinct is scanned. The rare bundle that may hold a secret is masked in full.
		if m := b.Masker; m != nil && (m.MayHold(out.Text) || m.MayHold(out.Opaque) || m.MayHold(out.Shapes) ||
			m.MayHold([]byte(out.Session))) && g.mask(m) {
			b.pack(g, &out)
		}
		if b.MaxPacked > 0 && out.SizeVT() > b.MaxPacked {
			b.shrink(g, &out)
		}
		visit(&out)
		if g.bytes > maxBytes {
			b.encoder = encoder{} // or it would keep room for a very large event, and the record that it came in
		}
	}
}

func (b *Builder) pack(g *group, out *pb.Bundle) {
	*out = pb.Bundle{
		Workspace: g.workspace, Topic: g.topic, Sender: uint32(g.sender), Signal: uint32(g.kind), Session: g.session,
		Received: g.received, FirstTime: g.first, LastTime: g.latest, Events: uint32(len(g.members)),
	}
	if !g.trace.IsZero() {
		out.TraceId = g.trace[:]
	}
	b.encoder.encode(g, out)
}

// shrink packs again with the fewest words for searches, and cuts off those for which there is still no room.
// It must follow the scan for secrets, which reads them too.
func (b *Builder) shrink(g *group, out *pb.Bundle) {
	values := &b.encoder.values
	values.tight = true
	b.pack(g, out)
	values.tight = false
	if excess := out.SizeVT() - b.MaxPacked; excess > 0 {
		out.Text = out.Text[:max(values.runBytes, len(out.Text)-excess)]
	}
}

// Reset forgets all that was added.
func (b *Builder) Reset() {
	b.groups, b.last, b.bytes = nil, nil, 0
	clear(b.open)
}

// mask reports whether it changed anything.
func (g *group) mask(masker Masker) (changed bool) {
	var e event.Event
	var origin *event.Origin
	for i := range g.members {
		m := &g.members[i]
		if origin == nil || origin.Raw != m.origin {
			origin = event.NewOrigin(g.topic, m.origin)
		}
		e.Read(g.kind, origin, m.data)
		var masked bool
		m.origin, m.data, masked = masker.Mask(&e)
		changed = changed || masked
	}
	e.Read(g.kind, event.NewOrigin(g.topic, g.members[0].origin), g.members[0].data)
	g.session, g.edited = e.Session(), g.edited || changed
	return changed
}
