package sqlviews

import (
	"fmt"
	"strings"

	scoring "github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/engine/store"
)

var sessions = View{
	Name: "sessions",
	Doc:  "A row for each session.",
	Columns: []Column{
		{"session_id", "String", "", "summed.session"},
		{"name", "String", "The readable name. Empty until the session has been shown or analysed.", "readable"},
		{"title", "String", "The first request, cut short.", "its_title"},
		{"runtime", "String", "", "its_runtime"},
		{"service", "String", "", "its_service"},
		{"user", "String", "", "its_user"},
		{"environment", "String", "", "its_environment"},
		{"build", "String", "", "its_build"},
		{"attributes", "Map(String, String)", "As in attributes['team'].", "mapUpdate(its_found, its_attributes)"},
		{"started", Time, "", timeOf("first")},
		{"ended", Time, "", timeOf("last")},
		{"duration_ms", "Float64", "", "greatest(0, last - first) / 1e6"},
		{"agents", "Array(String)", "", "its_agents"},
		{"models", "Array(String)", "", "its_models"},
		{"tools", "Array(String)", "", "its_tools"},
		{"model_calls", "Int64", "Those that succeeded.", "model_calls"},
		{"tool_calls", "Int64", "Failed ones included.", "tool_calls"},
		{"errors", "Int64", "Failed runs and calls, and crashes.", "errors"},
		{"input_tokens", "Int64", "Cached tokens included.", "input_tokens"},
		{"output_tokens", "Int64", "Reasoning tokens included.", "output_tokens"},
		{"cost_usd", "Nullable(Float64)", "Of the calls that could be priced; NULL if none could.",
			"if(priced = 0 AND unpriced > 0, NULL, nano_usd / 1e9)"},
		{"unpriced_calls", "Int64", "Model calls that cost_usd leaves out.", "unpriced"},
		{"outcome", "String", "completed, failed or unknown: the real outcome, else the analysis's guess.",
			"coalesce(nullIf(real_outcome, ''), nullIf(guess, ''), 'unknown')"},
		{"real_outcome", "String", "completed or failed if a score says so, else empty.", "real_outcome"},
		{"findings", "Nullable(Int64)", "How many its latest record has; NULL if it has no record.", "found"},
		{"risk", "Nullable(Float64)", "From 0 to 1; NULL unless the service's model is ready.", "risk"},
	},
	from: func(s scope) store.Condition {
		names := store.Format("SELECT xxh3(session) AS session_key, name AS readable FROM names FINAL WHERE %s AND %s",
			s.own(), s.holds("session_key"))
		records := store.Format(`SELECT run_key AS session_key, argMax(toString(outcome), run_rank) AS guess,
				toNullable(argMax(length(findings.area), run_rank)) AS found
			FROM records WHERE %s AND trace_id = '' AND %s GROUP BY run_key`, s.own(), s.holds("run_key"))
		risks := store.Format(`SELECT session_key, toNullable(value) AS risk FROM risks FINAL
			WHERE %s AND value >= 0 AND service IN (SELECT service FROM learning_models FINAL WHERE %s AND useful)`,
			s.own(), s.own())
		outcomes := scoring.Table{Workspace: s.workspace}.OutcomesBy("terms.outcome")
		return store.Format(`(%s) AS summed
			LEFT JOIN (%s) AS named USING session_key
			LEFT JOIN (%s) AS analysed USING session_key
			LEFT JOIN (%s) AS judged USING session_key
			LEFT JOIN (SELECT session_key, real_outcome FROM (%s)) AS scored USING session_key`,
			summedUnits(s), names, records, risks, outcomes)
	},
}

// summedUnits adds up each session's units, as resolve.Sum does.
func summedUnits(s scope) store.Condition {
	var stated []string
	for _, field := range []string{"runtime", "service", "user", "environment", "build"} {
		stated = append(stated, "argMinIf(toString("+field+"), place, "+field+" != '') AS its_"+field)
	}
	return store.Format(`WITH (NOT active, started, unit) AS place,
			evaluated = 0 OR evaluated != ended AS works -- else the unit is only an evaluation
		SELECT session_key, any(session) AS session, `+strings.Join(stated, ", ")+`,
			argMinIf(title, (started, unit), title != '') AS its_title,
			`+merged("attributes", "place")+` AS its_attributes, `+merged("found", "(started, unit)")+` AS its_found,
			if(max(works), minIf(started, works), min(started)) AS first,
			if(max(works), maxIf(ended, works), max(ended)) AS last,
			arraySort(groupUniqArrayArray(agents)) AS its_agents,
			arraySort(groupUniqArrayArray(tools)) AS its_tools,
			arraySort(arrayFilter(model -> model != '', groupUniqArrayArray(models))) AS its_models,
			sum(arraySum((count, failures, kind) -> (count - failures) * (kind = 'model'),
				uses.count, uses.failures, uses.kind)) AS model_calls,
			sum(arraySum((count, kind) -> count * (kind = 'tool'), uses.count, uses.kind)) AS tool_calls,
			sum(arraySum(uses.failures)) AS errors,
			sum(tokens - generated_tokens) AS input_tokens, sum(generated_tokens) AS output_tokens,
			sum(`+nanoUSDOfUnit+`) AS nano_usd, sum(`+pricedOfUnit+`) AS priced, sum(`+unpricedOfUnit+`) AS unpriced
		FROM units FINAL
		LEFT JOIN (SELECT unit_key, title, attributes AS found FROM unit_details FINAL PREWHERE %s) AS details USING unit_key
		PREWHERE %s WHERE session_key != xxh3('') AND NOT suite_run AND %s
		GROUP BY session_key HAVING max(active)`, s.units(), s.units(), s.holds("session_key"))
}

// merged adds up a column of maps. Of a key's values it keeps that of the first row in some order.
func merged(column, order string) string {
	return fmt.Sprintf(`arrayFold((earlier, next) -> mapUpdate(next.2, earlier),
		arraySort(pair -> pair.1, groupArrayIf((%s, CAST(%s AS Map(String, String))), notEmpty(%[2]s))),
		CAST(map() AS Map(String, String)))`, order, column)
}
