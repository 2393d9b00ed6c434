package bundle

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/synapsee/synapsee/internal/event"
	"github.com/synapsee/synapsee/internal/textpack"
	"github.com/synapsee/synapsee/proto/pb"
)

// Reader unpacks bundles, reusing its memory. The zero value is ready.
type Reader struct {
	content []byte
	event   event.Event
}

var errDamaged = errors.New("the bundle's events are damaged")

// Each visits a bundle's events in order, as one Event that it overwrites. The bytes that they borrow
// are valid until the Reader's next use.
func (r *Reader) Each(b *pb.Bundle, visit func(*event.Event)) (err error) {
	kind := event.Kind(b.Signal)
	if b.Signal < uint32(event.Span) || b.Signal > uint32(event.Point) {
		return fmt.Errorf("the bundle has the unknown signal %d", b.Signal)
	}
	if r.content, err = textpack.Unpack(r.content, b.Layout, b.Text); err != nil {
		return err
	}
	var origin *event.Origin
	for rest := r.content; len(rest) > 0; {
		encoded, n := protowire.ConsumeBytes(rest[1:]) // past the tag of eventsField
		var stored pb.Event
		if n < 0 || stored.UnmarshalVTUnsafe(encoded) != nil || (origin == nil && stored.Origin == nil) {
			return errDamaged
		}
		rest = rest[1+n:]
		if stored.Origin != nil {
			origin = event.NewOrigin(b.Topic, stored.Origin)
		}
		r.event.Read(kind, origin, stored.Otlp)
		if kind != event.Span {
			r.event.ID = event.SpanID(stored.Id)
		}
		visit(&r.event)
	}
	return nil
}

// Events gives a bundle's events to keep.
func Events(b *pb.Bundle) ([]*event.Event, error) {
	var events []*event.Event
	var r Reader
	err := r.Each(b, func(e *event.Event) {
		kept := *e
		events, e.Attrs = append(events, &kept), make(event.Attrs, 0, len(e.Attrs))
	})
	return events, err
}
