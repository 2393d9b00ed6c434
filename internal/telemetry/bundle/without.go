package bundle

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// Without gives what is left of a bundle once some events are taken out: itself if there are none, or if it is damaged.
func Without(b *pb.Bundle, drop func(*event.Event) bool) (left []*pb.Bundle) {
	events, err := Events(b)
	events = slices.DeleteFunc(events, drop)
	if err != nil || len(events) == int(b.Events) {
		return []*pb.Bundle{b}
	}
	var builder Builder
	for _, e := range events {
		builder.AddEdited(b.Workspace, b.Received, e) // they may have been masked
	}
	builder.Flush(func(packed *pb.Bundle) { left = append(left, proto.CloneOf(packed)) })
	return left
}
