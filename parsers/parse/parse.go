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

// Usage is a model call's token counts as a provider reports them.
type Usage struct {
	Input, Output, CacheRead, CacheWrite, Reasoning int64
	// Total, where reported, tells whether cached and reasoning tokens are inside the other counts or beside them.
	Total int64
	// CacheBesideInput says so outright, as Anthropic's own fields need.
	CacheBesideInput bool
}

// maxTokens is far above any real count, and keeps sums from overflowing.
const maxTokens = 1 << 40

// Tokens sorts the counts into disjoint buckets. It gives nil if nothing was reported.
func (u Usage) Tokens() *pb.Tokens {
	for _, n := range []*int64{&u.Input, &u.Output, &u.CacheRead, &u.CacheWrite, &u.Reasoning, &u.Total} {
		*n = min(max(*n, 0), maxTokens)
	}
	if u == (Usage{CacheBesideInput: u.CacheBesideInput}) {
		return nil
	}
	cached, beyond := u.CacheRead+u.CacheWrite, u.Total-u.Input-u.Output
	t := &pb.Tokens{
		Fresh: u.Input, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Output: u.Output, Reasoning: u.Reasoning,
	}
	if u.CacheBesideInput || cached > u.Input || beyond == cached || beyond == cached+u.Reasoning {
		beyond -= cached
	} else {
		t.Fresh -= cached
	}
	if u.Reasoning > 0 && beyond < u.Reasoning && u.Reasoning <= u.Output {
		t.Output -= u.Reasoning
	} else if u.Reasoning == 0 && u.Output > 0 && u.Input > 0 && beyond > 0 {
		// Providers that count reasoning beside the output have it in the total, even where nothing names it.
		t.Reasoning = beyond
	}
	return t
}
