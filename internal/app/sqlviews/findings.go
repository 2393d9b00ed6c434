package sqlviews

import (
	records "github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/engine/store"
)

var findings = View{
	Name: "findings",
	Doc:  "A row for each finding of each session's latest record. A consequence of another finding has none.",
	Columns: []Column{
		{"session_id", "String", "", "session"},
		{"record_id", "String", "", "id"},
		{"started", Time, "When the run started.", timeOf("started")},
		{"analysed", Time, "When the record was made.", "created"},
		{"service", "String", "", "service"},
		{"environment", "String", "", "environment"},
		{"build", "String", "", "build"},
		{"agent", "String", "", "agent"},
		{"area", "String", "", "area"},
		{"rule", "String", "The rule's or the check's id. Empty if a model found it.", "finding_rules[place]"},
		{"severity", "String", "high, medium or low.", "severity"},
		{"title", "String", "", "title"},
		{"fingerprint", "String", "Within a service, the findings with one fingerprint are one problem.", "fingerprint"},
		{"wasted_usd", "Nullable(Float64)", "What the fault cost in this run, if that is known.",
			"if(mapContains(stake_usd, fingerprint), stake_usd[fingerprint], NULL)"},
	},
	from: func(s scope) store.Condition {
		return store.Format(`records ARRAY JOIN arrayEnumerate(findings.area) AS place, findings.agent AS agent,
				findings.area AS area, findings.severity AS severity, findings.title AS title,
				findings.fingerprint AS fingerprint
			WHERE %s AND %s`, records.Runs(s.workspace, records.RunFilter{}), s.holds("xxh3(session)"))
	},
}
