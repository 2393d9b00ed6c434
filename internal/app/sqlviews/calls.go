package sqlviews

import (
	"context"

	"github.com/synapsee/synapsee/internal/engine/store"
)

var calls = View{
	Name: "calls",
	Doc:  "A row for each run of an agent, model call, tool call, retrieval and message between agents.",
	Columns: []Column{
		{"session_id", "String", "", "session"},
		{"trace_id", "String", "", "lower(hex(trace_id))"},
		{"span_id", "String", "One span may stand for several rows.", "leftPad(lower(hex(span_id)), 16, '0')"},
		{"kind", "String", "run, model, tool, retrieval or message.", "kind"},
		{"service", "String", "", "service"},
		{"agent", "String", "", "agent"},
		{"name", "String", "The run's agent, the model, the tool, the retriever, or the agent that a message is for.", "name"},
		{"started", Time, "", timeOf("started")},
		{"duration_ms", "Float64", "", "duration / 1e6"},
		{"failed", "Bool", "", "failed"},
		{"input_tokens", "Int64", "Cached tokens included. Only model calls have tokens.", "fresh + cache_read + cache_write"},
		{"output_tokens", "Int64", "Reasoning tokens included.", "output + reasoning"},
		{"cache_read_tokens", "Int64", "", "cache_read"},
		{"cache_write_tokens", "Int64", "", "cache_write"},
		{"reasoning_tokens", "Int64", "", "reasoning"},
		{"cost_usd", "Nullable(Float64)", "NULL but for a model call whose cost is known.", costOfCall},
	},
	from: func(s scope) store.Condition {
		suiteRuns := store.Format(`SELECT unit_key FROM units FINAL
			PREWHERE %s AND unit_key IN (SELECT unit_key FROM units WHERE %s AND suite_run) WHERE suite_run`, s.own(), s.own())
		return store.Format(`calls FINAL PREWHERE %s AND kind < 'turn' AND unit_key NOT IN (%s) WHERE %s`,
			s.units(), suiteRuns, s.holds("xxh3(session)"))
	},
}

// WithoutCalls counts the sessions that have runs or calls for which the view calls has no row. Only those that
// release 1 stored can.
func (s Source) WithoutCalls(ctx context.Context, workspace string) (uint64, error) {
	counts, err := store.Column[uint64](ctx, s.Store, `SELECT uniqExact(session_key) FROM units FINAL
		PREWHERE workspace = ? AND unit_key IN (SELECT unit_key FROM units WHERE workspace = ? AND NOT has_calls)
		WHERE NOT has_calls AND notEmpty(agents)`, workspace, workspace)
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}
