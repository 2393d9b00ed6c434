// Package analysis turns a timeline into a performance record, with no model and no I/O.
//
// The same events always give the same record. docs/analysis.md has each rule and its limits.
package analysis

import (
	"github.com/synapsee/synapsee/internal/analysis/blame"
	"github.com/synapsee/synapsee/internal/analysis/rules"
	"github.com/synapsee/synapsee/internal/analysis/story"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// Version changes whenever the same events could give a different record.
const Version = "1"

// Analyze gives the record of the rules alone.
func Analyze(t *conversation.Conversation) *record.Record { return Examine(t).Settle() }

// Draft is an analysis whose findings are not yet settled. It is not safe for concurrent use.
type Draft struct {
	// Story is the run step by step, with its content. A further finding may cite a step by its number.
	Story *story.Story

	timeline *conversation.Conversation
	results  map[record.Area]rules.Result
}

// Examine runs the detectors.
func Examine(t *conversation.Conversation) *Draft {
	s := story.Tell(t)
	return &Draft{Story: s, timeline: t, results: rules.All(s)}
}

// Settle makes a record of the detectors' findings and any further candidates, such as a model's. It may be called again.
//
// A candidate needs an Area, a Severity, What, Fix and a citation that resolves. One about prompt redundancy
// also needs a Trim whose Remove is text of the cited agent's prompt; its token counts are worked out here.
func (d *Draft) Settle(further ...record.Finding) *record.Record {
	r := &record.Record{Links: map[string]string{}}
	r.SessionID, r.Provenance = provenance(d.timeline)
	r.Findings, r.Dropped = d.settle(further)
	r.Areas, r.Score = d.score(r.Findings)
	r.Reconstruction = reconstruct(d.Story)
	r.Reconstruction.Outcome = outcome(d.Story, r.Findings)
	if r.Reconstruction.Outcome.Status == record.Failed {
		r.Fault = blame.Find(d.Story, r.Findings)
	}
	return r
}
