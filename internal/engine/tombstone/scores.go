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
		if !present(s) {
			keys = append(keys, s.Anchor, PartKey(s.Anchor))
		}
		return keys
	}
	stones := cutoffs{}
	for i := range scores {
		stones.want(workspace, append(keysOf(&scores[i]), 0, SessionKey(scores[i].Session))...)
	}
	if err := f.lookUp(ctx, stones, "NOT expiry"); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(scores, func(s store.Score) bool {
		var session Cutoff
		if s.Session != "" {
			session = stones.of(workspace, SessionKey(s.Session))
		}
		// A new trace starts a deleted session afresh, and its score may be here before it is.
		late := session != 0 && !present(&s) && s.TraceID == ""
		inFlight := max(session, stones.of(workspace, 0)).Covers(s.Received)
		return late || inFlight || stones.of(workspace, keysOf(&s)...) != 0
	}), nil
}
