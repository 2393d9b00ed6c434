package tombstone

import (
	"context"
	"slices"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// Scores leaves out the scores of what was deleted. present tells those whose session or trace is stored now, as one
// that has started afresh is. What has only expired keeps its summary, and can still be scored.
func (f *Filter) Scores(
	ctx context.Context, workspace string, scores []store.Score, present func(*store.Score) bool,
) ([]store.Score, error) {
	latest, err := f.workspaces(ctx)
	if err != nil || latest[workspace] == 0 {
		return scores, err
	}
	keysOf := func(s *store.Score) (keys []uint64) {
		var trace event.TraceID
		var span event.SpanID
		if trace.UnmarshalText([]byte(s.TraceID)) == nil && span.UnmarshalText([]byte(s.SpanID)) == nil {
			keys = append(keys, eventKey(trace, uint64(span)))
		}
		if present(s) {
			return keys
		}
		if s.Session != "" {
			keys = append(keys, SessionKey(s.Session))
		}
		return append(keys, s.Anchor, PartKey(s.Anchor))
	}
	stones := cutoffs{}
	for i := range scores {
		stones.want(workspace, keysOf(&scores[i])...)
	}
	if err := f.lookUp(ctx, stones, "NOT expiry"); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(scores, func(s store.Score) bool { return stones.of(workspace, keysOf(&s)...) != 0 }), nil
}
