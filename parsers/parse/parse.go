// Package parse holds what every parser is written with.
package parse

import (
	"time"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// Declined is the error by which a parser says that an event is not of its runtime, and why.
type Declined string

func (d Declined) Error() string { return string(d) }

// Key turns a runtime's id into a key for facts. The empty id gives 0, which is no key.
func Key(id string) uint64 {
	if id == "" {
		return 0
	}
	return max(1, xxh3.HashString(id))
}

// DisownBuild says that an event's service.version is that of a library, and so no build of the user's.
func DisownBuild(e *event.Event, of *pb.Context) {
	of.LibraryVersion = event.Clip(e.Resource.String("service.version"))
	of.Build = event.Clip(e.Resource.String("vcs.ref.head.revision"))
}

// StartEarlier dates a log record that is written when its work ends from when that began.
func StartEarlier(out *pb.Facts, milliseconds int64) {
	const longest = 365 * 24 * time.Hour
	if milliseconds > 0 && milliseconds < longest.Milliseconds() {
		out.Duration = milliseconds * int64(time.Millisecond)
		out.Start -= out.Duration
	}
}
