package findings

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// comparedColumns spare comparisons and problems from reading the records' bodies.
const comparedColumns = "goal, model_calls, cost_usd, models, trims, rules, analysis_version, prompt_version, " +
	"crashed, busy_ms, tool_calls, tool_failures, finding_rules, " +
	"`consequences.fingerprint`, `consequences.area`, `consequences.severity`, `consequences.agent`, " +
	"`consequences.title`, `consequences.rule`, stake_usd, stake_tokens, stake_ms"

// Occurred gives expressions for the records table: for each field, its values in the findings and consequences.
func Occurred(fields ...string) string {
	return strings.Join(page.Map(fields, func(field string) string {
		if field == "rule" {
			return "arrayConcat(finding_rules, consequences.rule)"
		}
		return "arrayConcat(findings." + field + ", consequences." + field + ")"
	}), ", ")
}

// consequencesOf gives the findings that are shown within others.
func consequencesOf(findings []record.Finding) (all []record.Finding) {
	for _, f := range findings {
		all = append(all, f.Consequences...)
	}
	return all
}

// compared gives the values of comparedColumns.
func (r *Record) compared() []any {
	told := &r.Reconstruction
	trims := map[string]int64{}
	for _, f := range r.Findings {
		if f.Trim != nil {
			trims[f.Fingerprint] = f.Trim.TokensSaved
		}
	}
	calls, failures := map[string]int64{}, map[string]int64{}
	for _, use := range told.Tools {
		if use.Calls > 0 {
			calls[use.Tool] += int64(use.Calls)
		}
		if use.Failures > 0 {
			failures[use.Tool] += int64(use.Failures)
		}
	}
	rules, _ := json.Marshal(r.Rules) // plain values always encode, and with sorted keys
	rule := func(f record.Finding) string { return f.Rule }
	consequences := consequencesOf(r.Findings)
	usd, tokens, ms := stakesOf(slices.Concat(r.Findings, consequences))
	return []any{
		told.Goal, int64(told.ModelCalls), told.CostUSD, r.Provenance.Models, trims,
		string(rules), r.Provenance.AnalysisVersion, r.Provenance.PromptVersion,
		told.Outcome.Crashed, r.busy.Milliseconds(), calls, failures, page.Map(r.Findings, rule),
		page.Map(consequences, func(f record.Finding) string { return f.Fingerprint }),
		page.Map(consequences, func(f record.Finding) string { return string(f.Area) }),
		page.Map(consequences, func(f record.Finding) string { return string(f.Severity) }),
		page.Map(consequences, func(f record.Finding) string { return f.Agent }),
		page.Map(consequences, func(f record.Finding) string { return f.Title }),
		page.Map(consequences, rule), usd, tokens, ms,
	}
}

// stakesOf gives the figures that are known, by fingerprint.
func stakesOf(findings []record.Finding) (usd map[string]float64, tokens, ms map[string]int64) {
	usd, tokens, ms = map[string]float64{}, map[string]int64{}, map[string]int64{}
	for _, f := range findings {
		if f.Stake == nil {
			continue
		}
		if f.Stake.CostUSD != nil {
			usd[f.Fingerprint] += *f.Stake.CostUSD
		}
		tokens[f.Fingerprint] += f.Stake.Tokens
		ms[f.Fingerprint] += f.Stake.DurationMS
	}
	return usd, tokens, ms
}

// noteRun keeps what the table needs of a run, and its record does not tell.
func (r *Record) noteRun(c *conversation.Conversation) {
	r.busy = busyTime(c)
	r.agents = map[string]bool{}
	for _, s := range c.Spans {
		if s.Run != nil {
			r.agents[s.Run.Agent.Name] = true
		}
	}
}

// listed gives the record as the table has it, with the agents that ran in place of those that have a step. A crash is
// a step, which a supervisor or a workflow would otherwise have only in the runs in which it crashed.
func (r *Record) listed() apitypes.RecordSummary {
	s := r.Summary()
	s.Agents = slices.Sorted(maps.Keys(r.agents))
	return s
}

// busyTime is how long any span was open. That leaves out the wait for a user between turns.
func busyTime(c *conversation.Conversation) time.Duration {
	spans := slices.DeleteFunc(slices.Clone(c.Spans), func(s *conversation.Span) bool {
		// These two are made up, and reach over the gaps between what they hold.
		return s.Placeholder || s.Derived && s.Kind == conversation.AgentKind || s.Start <= 0
	})
	slices.SortFunc(spans, func(a, b *conversation.Span) int { return cmp.Compare(a.Start, b.Start) })
	var busy, reached int64
	for _, s := range spans {
		busy += max(0, s.End-max(s.Start, reached))
		reached = max(reached, s.End)
	}
	return time.Duration(busy)
}
