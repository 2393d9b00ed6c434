// Package analysis turns a Conversation into a performance record, with no model and no I/O.
//
// The same events and rules.Context always give the same record. docs/analysis.md has each rule and its limits.
package analysis

import (
	"slices"

	"github.com/synapsee/synapsee/internal/analysis/blame"
	"github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/analysis/rules"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// Version changes whenever the same events could give a different record.
const Version = "2"

// Analyze gives the record of the rules alone.
func Analyze(t *conversation.Conversation) *record.Record { return Examine(t).Settle() }

// Draft is an analysis whose findings are not yet settled. It is not safe for concurrent use.
type Draft struct {
	// Conversation has been read. A further finding may cite one of its steps by its number.
	Conversation *conversation.Conversation

	known   rules.Context
	results map[record.Area]rules.Result
	applied map[string]int
	checked []checks.Result
	// endings are the findings of a crash, as they were before a workspace changed their rules. It stays a crash.
	endings []record.Finding
}

// Examine applies the rules that need nothing beside the run.
func Examine(t *conversation.Conversation) *Draft { return ExamineWith(t, rules.Context{}) }

// ExamineWith applies the rules.
func ExamineWith(t *conversation.Conversation, known rules.Context) *Draft {
	results, applied := rules.Apply(t, known)
	return &Draft{Conversation: t, known: known, results: results, applied: applied}
}

// AddAudit gives the record the area instructions, in which no rule looks.
func (d *Draft) AddAudit(notChecked, limit string) {
	d.results[record.Instructions] = rules.Result{NotChecked: notChecked, Limit: limit}
}

// Settle makes a record of the rules' findings and any further candidates, such as a model's. It may be called again.
//
// A candidate needs an Area, a Severity, What, Fix and a citation that resolves. One about prompt redundancy
// also needs a Trim whose Remove is text of the cited agent's prompt; its token counts are worked out here.
func (d *Draft) Settle(further ...record.Finding) *record.Record {
	r := &record.Record{Links: map[string]string{}, Rules: d.applied, CheckErrors: d.checkErrors()}
	r.SessionID, r.Provenance = provenance(d.Conversation)
	r.Findings, r.Dropped = d.settle(further)
	r.Areas, r.Score = d.score(r.Findings)
	r.Reconstruction = reconstruct(d.Conversation)
	r.Reconstruction.Outcome = outcome(d.Conversation, slices.Concat(r.Findings, d.endings))
	if r.Reconstruction.Outcome.Status == record.Failed {
		r.Fault = blame.Find(d.Conversation, r.Findings)
	}
	return r
}
