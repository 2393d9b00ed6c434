package store

import (
	"context"
	"slices"
)

// The kinds of a score's value.
const (
	NumberScore  = "number"
	BooleanScore = "boolean"
	TextScore    = "text"
)

// Score is a row of the scores table; the migration says what the columns hold.
type Score struct {
	Workspace          string
	Key                uint64
	Time, Received     int64
	Deleted            bool
	ID, Source, Author string

	Session, TraceID, SpanID string
	Anchor                   uint64

	Name, Kind    string
	Number        float64
	Text, Comment string
}

var scores = table[Score]{"scores", []column[Score]{
	columnOf("workspace", "String", func(s *Score) *string { return &s.Workspace }),
	columnOf("key", "UInt64", func(s *Score) *uint64 { return &s.Key }),
	columnOf("received", "Int64", func(s *Score) *int64 { return &s.Received }),
	columnOf("deleted", "Bool", func(s *Score) *bool { return &s.Deleted }),
	columnOf("id", "String", func(s *Score) *string { return &s.ID }),
	columnOf("source", "String", func(s *Score) *string { return &s.Source }),
	columnOf("author", "String", func(s *Score) *string { return &s.Author }),
	columnOf("time", "Int64", func(s *Score) *int64 { return &s.Time }),
	columnOf("session", "String", func(s *Score) *string { return &s.Session }),
	columnOf("trace_id", "String", func(s *Score) *string { return &s.TraceID }),
	columnOf("span_id", "String", func(s *Score) *string { return &s.SpanID }),
	columnOf("anchor", "UInt64", func(s *Score) *uint64 { return &s.Anchor }),
	columnOf("name", "String", func(s *Score) *string { return &s.Name }),
	columnOf("kind", "Enum8('number' = 1, 'boolean' = 2, 'text' = 3)", func(s *Score) *string { return &s.Kind }),
	columnOf("number", "Float64", func(s *Score) *float64 { return &s.Number }),
	columnOf("text", "String", func(s *Score) *string { return &s.Text }),
	columnOf("comment", "String", func(s *Score) *string { return &s.Comment }),
}}

// InsertScores stores scores. Of those with one key, the one with the latest time counts.
func (s *Store) InsertScores(ctx context.Context, rows []Score) error {
	return scores.insert(ctx, s.conn, rows)
}

// EachScore reads the rows of a query of ScoresWhere. clauses follow that, as a WHERE or an ORDER BY.
func (s *Store) EachScore(ctx context.Context, from, clauses Condition, visit func(*Score)) error {
	query := "SELECT " + scores.names() + " FROM (" + from.SQL + ") " + clauses.SQL
	return scores.eachOf(ctx, s, query, slices.Concat(from.Args, clauses.Args), func(row *Score) error {
		visit(row)
		return nil
	})
}

const (
	// TraceKeysSQL gives, for a row of units, the keys of the traces that it holds but is not named after.
	TraceKeysSQL = "arrayMap(id -> xxh3(lower(hex(id))), traces)"
	// InSessionSQL tells a row of units that is part of a session from one that holds only stray events.
	InSessionSQL = "session != '' AND (active OR NOT placeholder)"
)

// ScoresWhere is a query for a workspace's scores that meet a condition on the table. It has the table's columns, but
// its session is the one that the score is of now: that of its anchor, else the one that it names, which may not have
// come yet. In a trace that holds several sessions, a span tells whose the score is.
func ScoresWhere(workspace string, condition Condition) Condition {
	return ScoreRowsWhere(workspace, All(condition, Where("NOT deleted")))
}

// ScoreRowsWhere is ScoresWhere with those that are deleted, whose earlier versions may still be on the disk.
func ScoreRowsWhere(workspace string, condition Condition) Condition {
	selected := All(Where("workspace = ?", workspace), condition)
	anchors := Format("SELECT anchor FROM scores WHERE %s", selected)
	own := Where("workspace = ?", workspace)
	// FINAL would read every unit before any condition but one on the key.
	anchored := Format(`%s UNION ALL SELECT unit_key FROM units PREWHERE %s AND notEmpty(traces)
		WHERE arrayExists(key -> key IN (%s), `+TraceKeysSQL+`)`, anchors, own, anchors)
	// A trace's own unit comes before those of the sessions that ran within the trace.
	holders := Format(`SELECT place, multiIf(max(place = unit_key), anyIf(session, place = unit_key),
			min(session) = max(session), any(session), '') AS holder
		FROM units FINAL ARRAY JOIN arrayPushBack(if(startsWith(unit, 'share/'), [], `+TraceKeysSQL+`), unit_key) AS place
		PREWHERE unit_key IN (%s) WHERE %s AND `+InSessionSQL+` AND place IN (%s) GROUP BY place`, anchored, own, anchors)
	shared := Format(`SELECT lower(hex(trace_id)) AS trace, leftPad(lower(hex(span_id)), 16, '0') AS span,
			any(session) AS sharer
		FROM calls FINAL WHERE %s AND unit_key IN (
			SELECT unit_key FROM units PREWHERE %s AND notEmpty(traces)
			WHERE startsWith(unit, 'share/') AND `+SourceKeySQL+` IN (%s))
		GROUP BY ALL`, own, own, anchors)
	return Format(`SELECT * EXCEPT (named, place, holder, trace, span, sharer),
			multiIf(holder != '', holder, named != '', named, sharer) AS session
		FROM (SELECT * EXCEPT session, session AS named FROM scores FINAL WHERE %s) AS current
		LEFT JOIN (%s) AS holders ON anchor = place
		LEFT JOIN (%s) AS shared ON trace_id = trace AND span_id = span`,
		selected, holders, shared)
}
