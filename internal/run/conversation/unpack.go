package conversation

import (
	lru "github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	// recentBundles and RecentBytes bound what stays unpacked once it was asked for. Readers go through events in about
	// their order.
	recentBundles, RecentBytes = 64, 32 << 20
	// usualEvents bounds the room that is made for a bundle's events on its own word.
	usualEvents = 1024
	// chunkBytes is the unit of the memory that a Builder reuses.
	chunkBytes = 256 << 10
)

// unpacker gives a Conversation's events back from their bundles.
type unpacker struct {
	parsers map[string]parsers.Parser
	reader  bundle.Reader
	scratch event.Event

	// chunks hold the bundles that are kept from the start. Those before filling are full.
	chunks             [][]byte
	filling, keptBytes int

	recent     *lru.LRU[*source, struct{}]
	recentSize int
}

// source is a bundle, with its events while they are unpacked.
type source struct {
	unpacker *unpacker
	packed   *pb.Bundle
	// size is that of its events, unpacked.
	size     int
	keep     bool
	messages []message
	// borrowed is the Reader's origin that the last of the messages has a copy of.
	borrowed *event.Origin
}

type message struct {
	id     event.SpanID
	origin *event.Origin
	otlp   []byte
}

func newUnpacker() *unpacker {
	u := &unpacker{parsers: map[string]parsers.Parser{}}
	u.recent, _ = lru.NewLRU(recentBundles, func(s *source, _ struct{}) { // fails only for a size below 1
		s.messages, u.recentSize = nil, u.recentSize-s.size
	})
	for _, p := range parsers.WithMemo(new(parse.Memo)) {
		u.parsers[p.Name()] = p
	}
	return u
}

func (u *unpacker) reset() {
	u.recent.Purge()
	for i := range u.chunks {
		u.chunks[i] = u.chunks[i][:0]
	}
	u.filling, u.keptBytes = 0, 0
}

// add takes a bundle, whose events must then be noted in order. It stays unpacked unless keepBytes are already.
func (u *unpacker) add(packed *pb.Bundle, keepBytes int) *source {
	return &source{unpacker: u, packed: packed, keep: u.keptBytes < keepBytes}
}

func (s *source) note(e *event.Event) {
	s.size += len(e.OTLP)
	if s.keep {
		s.append(e, s.unpacker.keep(e.OTLP))
	}
}

// keep copies an event into the chunks, unless it is too large to share one.
func (u *unpacker) keep(otlp []byte) []byte {
	u.keptBytes += len(otlp)
	if len(otlp) > chunkBytes/2 {
		return append([]byte(nil), otlp...)
	}
	if len(u.chunks) > 0 && len(u.chunks[u.filling])+len(otlp) > chunkBytes {
		u.filling++
	}
	if u.filling == len(u.chunks) {
		u.chunks = append(u.chunks, make([]byte, 0, chunkBytes))
	}
	return copyTo(&u.chunks[u.filling], otlp)
}

func copyTo(room *[]byte, otlp []byte) []byte {
	start := len(*room)
	*room = append(*room, otlp...)
	return (*room)[start:len(*room):len(*room)]
}

func (s *source) append(e *event.Event, otlp []byte) {
	if s.messages == nil {
		s.messages = make([]message, 0, min(s.packed.Events, usualEvents))
	}
	m := message{id: e.ID, otlp: otlp}
	if e.Origin == s.borrowed {
		m.origin = s.messages[len(s.messages)-1].origin
	} else {
		s.borrowed, m.origin = e.Origin, event.NewOrigin(e.Topic, e.Raw.CloneVT())
	}
	s.messages = append(s.messages, m)
}

// read makes e the event at a position.
func (s *source) read(position int, e *event.Event) {
	if !s.keep {
		s.unpacker.unpack(s)
	}
	m := s.messages[position]
	e.Read(event.Kind(s.packed.Signal), m.origin, m.otlp)
	e.ID = m.id
}

// unpack never reuses the memory of a bundle that it lets go, since text read from it may still be held.
func (u *unpacker) unpack(s *source) {
	if _, held := u.recent.Get(s); held {
		return
	}
	for u.recent.Len() > 0 && u.recentSize+s.size > RecentBytes {
		u.recent.RemoveOldest()
	}
	room := make([]byte, 0, s.size)
	_ = u.reader.Each(s.packed, func(e *event.Event) { s.append(e, copyTo(&room, e.OTLP)) }) // it was read without an error when it was added
	u.recentSize += s.size
	u.recent.Add(s, struct{}{})
}
