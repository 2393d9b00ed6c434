package sqlviews

import "github.com/synapsee/synapsee/internal/engine/store"

var scores = View{
	Name: "scores",
	Doc:  "A row for each score that was given.",
	Columns: []Column{
		{"session_id", "String", "Empty while the trace that it names has not come.", "session"},
		{"trace_id", "String", "Empty unless the sender named one.", "trace_id"},
		{"span_id", "String", "Empty unless the sender named one.", "span_id"},
		{"id", "String", "The sender's own.", "id"},
		{"name", "String", "", "name"},
		{"kind", "String", "number, boolean or text.", "kind"},
		{"value", "Nullable(Float64)", "true is 1 and false 0. NULL for a text.", "if(kind = 'text', NULL, number)"},
		{"text", "String", "A text's value, or a number's label.", "text"},
		{"comment", "String", "", "comment"},
		{"source", "String", "How it came in.", "source"},
		{"author", "String", "", "author"},
		{"time", Time, "When it was given.", timeOf("time")},
		{"latest", "Bool", "It is the session's latest of its name, which the session's summary shows.",
			"session != '' AND row_number() OVER (PARTITION BY session, name ORDER BY time DESC, key DESC) = 1"},
	},
	from: func(s scope) store.Condition {
		return store.Format("(%s) WHERE %s", store.ScoresWhere(s.workspace, store.All()), s.holds("xxh3(session)"))
	},
}
