// Package bundle packs events into the form in which Kafka and ClickHouse hold them, and reads them back.
package bundle

import (
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/synapsee/synapsee/internal/event"
	"github.com/synapsee/synapsee/internal/mask"
	"github.com/synapsee/synapsee/internal/textpack"
	"github.com/synapsee/synapsee/proto/pb"
)

// A bundle is unpacked whole to read one event, so a long trace makes several.
const (
	maxBytes  = 2 << 20
	maxEvents = 1024
)

// Field numbers of proto/event.proto.
const (
	eventsField = 1
	otlpField   = 3
)

// Builder sorts events into bundles. It borrows their bytes until Flush, and is not safe for concurrent use.
type Builder struct {
	// Masker, if set, masks what is packed.
	Masker *mask.Masker

	groups []*group
	open   map[key]*group
	last   *group

	packer  textpack.Packer
	content []byte
	texts   []span
}

type key struct {
	workspace, topic, session string
	trace                     event.TraceID
	kind                      event.Kind
}

type group struct {
	key
	members                 []member
	bytes                   int
	sender                  uint8
	received, first, latest int64
}

type member struct {
	id     event.SpanID
	origin *pb.Origin
	otlp   []byte
}

type span struct{ start, end int }

// Add takes an event that came at received, in Unix nanoseconds.
func (b *Builder) Add(workspace string, received int64, e *event.Event) {
	k := key{workspace, e.Topic, e.Session(), e.TraceID, e.Kind}
	g := b.last
	if g == nil || g.key != k {
		g = b.open[k]
	}
	if g == nil || g.bytes+len(e.OTLP) > maxBytes || len(g.members) == maxEvents {
		if b.open == nil {
			b.open = map[key]*group{}
		}
		g = &group{key: k, received: received, first: e.Start, latest: e.Start, members: make([]member, 0, 8)}
		g.sender = uint8(xxh3.HashStringSeed(e.Scope, xxh3.Hash(e.Resource.Get("service.name"))))
		b.open[k], b.groups = g, append(b.groups, g)
	}
	b.last = g
	if n := len(g.members); n == 0 || g.members[n-1].origin != e.Raw {
		g.bytes += len(e.Raw.Resource) + len(e.Raw.Scope)
	}
	g.members, g.bytes = append(g.members, member{e.ID, e.Raw, e.OTLP}), g.bytes+len(e.OTLP)
	g.first, g.latest = min(g.first, e.Start, e.End), max(g.latest, e.Start, e.End)
}

// Flush packs all that was added. Each bundle is valid only during its visit.
func (b *Builder) Flush(visit func(*pb.Bundle)) {
	groups := b.groups
	b.Reset()
	var out pb.Bundle
	for _, g := range groups {
		layout, text := b.pack(g)
		// Only the distinct text is scanned. The rare bundle that may hold a secret is masked in full.
		if b.Masker != nil && (b.Masker.MayHold(text) || b.Masker.MayHold(layout)) && g.edit(b.Masker.Mask) {
			layout, text = b.pack(g)
		}
		out = pb.Bundle{
			Workspace: g.workspace, Topic: g.topic, Sender: uint32(g.sender), Signal: uint32(g.kind), Session: g.session, Received: g.received,
			FirstTime: g.first, LastTime: g.latest, Events: uint32(len(g.members)), Layout: layout, Text: text,
		}
		if !g.trace.IsZero() {
			out.TraceId = g.trace[:]
		}
		visit(&out)
	}
}

// Reset forgets all that was added.
func (b *Builder) Reset() {
	b.groups, b.last = nil, nil
	clear(b.open)
}

// edit reports whether it changed anything.
func (g *group) edit(edit event.Edit) (changed bool) {
	noting := func(key string, text []byte) ([]byte, bool) {
		edited, differs := edit(key, text)
		changed = changed || differs
		return edited, differs
	}
	var from, to *pb.Origin
	for i := range g.members {
		m := &g.members[i]
		if m.origin != from {
			from, to = m.origin, event.EditOrigin(m.origin, noting)
		}
		m.origin, m.otlp = to, event.EditText(g.kind, m.otlp, noting)
	}
	var first event.Event
	first.Read(g.kind, event.NewOrigin(g.topic, g.members[0].origin), g.members[0].otlp)
	g.session = first.Session()
	return changed
}

// pack writes a pb.Events message by hand, since it must know where in it each text lies.
func (b *Builder) pack(g *group) (layout, text []byte) {
	b.content, b.texts = slices.Grow(b.content[:0], g.bytes), b.texts[:0]
	var previous *pb.Origin
	for _, m := range g.members {
		head := pb.Event{Origin: m.origin}
		if g.kind != event.Span {
			head.Id = uint64(m.id)
		}
		if m.origin.EqualVT(previous) {
			head.Origin = nil
		}
		previous = m.origin
		headSize := head.SizeVT()
		b.content = appendHeader(b.content, eventsField, headSize+1+protowire.SizeBytes(len(m.otlp)))
		b.content = slices.Grow(b.content, headSize)[:len(b.content)+headSize]
		_, _ = head.MarshalToSizedBufferVT(b.content) // cannot fail for this schema
		b.content = appendHeader(b.content, otlpField, len(m.otlp))

		end := len(b.content) + cap(m.otlp)
		b.content = append(b.content, m.otlp...)
		event.EachText(g.kind, m.otlp, func(key string, text []byte) {
			if !isOpaque(key) {
				start := end - cap(text)
				b.texts = append(b.texts, span{start, start + len(text)})
			}
		})
	}
	b.packer.Begin(b.content)
	for _, t := range b.texts {
		b.packer.Text(t.start, t.end)
	}
	return b.packer.Finish()
}

func appendHeader(to []byte, field protowire.Number, size int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(to, field, protowire.BytesType), uint64(size))
}

// isOpaque tells attributes that hold ids and times, which would only swell the text that is searched.
func isOpaque(key string) bool {
	return strings.HasSuffix(key, ".id") || strings.HasSuffix(key, "_id") || strings.HasSuffix(key, "uuid") || strings.HasSuffix(key, "timestamp")
}
