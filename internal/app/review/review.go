// Package review adds to the rules' analysis what outside services can: an audit by a model or an outside reviewer,
// and TypeSafe's assessment of each finding.
//
// Neither can fail a record. What they could not do is told in notes.
package review

import (
	"context"
	"errors"
	"fmt"

	"github.com/synapsee/synapsee/internal/analysis"
	"github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/analysis/rules"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/pricing"
)

// Config caps what a model may cost. The caps are in tokens, which hold for a model of unknown price too.
type Config struct {
	RecordTokens int64              `name:"analyze-record-tokens" default:"100000" help:"Most tokens of the model for one record."`
	DailyTokens  int64              `name:"analyze-daily-tokens" default:"2000000" help:"Most tokens of the model for all records of one day in UTC."`
	TypeSafe     llm.TypeSafeConfig `embed:""`
}

// Ledger counts the tokens that all processes have used today.
type Ledger interface {
	// Add adds tokens, which may be fewer than none, and gives the day's total with them.
	Add(ctx context.Context, tokens int64) (total int64, err error)
}

// Reviewer is safe for concurrent use. Its zero value uses the rules alone.
type Reviewer struct {
	cfg      Config
	model    llm.Model
	typesafe *llm.TypeSafe
	ledger   Ledger
	prices   *pricing.Table
}

// New takes a model and a ledger that may each be nil. Without a ledger there is no daily cap.
func New(cfg Config, m llm.Model, ledger Ledger, prices *pricing.Table) (Reviewer, error) {
	if cfg.RecordTokens < 0 || cfg.DailyTokens < 0 {
		return Reviewer{}, errors.New("--analyze-record-tokens and --analyze-daily-tokens must not be negative")
	}
	client, err := llm.NewTypeSafe(cfg.TypeSafe)
	return Reviewer{cfg, m, client, ledger, prices}, err
}

// Options say what an analysis does beside the rules.
type Options struct {
	// WithModel has the model, if there is one, audit the run.
	WithModel bool
	// Outside, if set, is taken in place of the model's audit.
	Outside *Submission
	// Checks are those of the workspace, for any service.
	Checks checks.Set
	Ask    Asking
	// Usual is what the runs of the service cost and take, if that is known.
	Usual *rules.Usual
	// Partial says that the Conversation is only some of its session.
	Partial bool
	// Earlier, if set, is a record of the same events. What a model found for it is kept, and not paid for again.
	Earlier *apitypes.ReviewedRecord
}

// Analyze runs the rules and the checks, then the model, and then TypeSafe if that is configured.
func (r Reviewer) Analyze(
	ctx context.Context, t *conversation.Conversation, o Options,
) (result apitypes.ReviewedRecord) {
	draft, done := analysis.ExamineWith(t, rules.Context{Prices: r.prices, Usual: o.Usual}), new(reading)
	asked := !o.Checks.Empty() && r.applyChecks(ctx, done, draft, o)
	var audited *audit
	switch {
	case o.Outside != nil:
		audited = o.Outside.audit(draft.Conversation, o.Partial)
	case o.WithModel && r.model != nil:
		audited, asked = r.audit(ctx, done, draft.Conversation, o.Partial), true
	}
	switch {
	case audited != nil:
		draft.AddAudit(audited.support())
		result.Record = *draft.Settle(audited.candidates...)
		audited.conclude(&result)
	case o.Earlier != nil:
		result = settleWithEarlier(draft, o.Earlier)
	default:
		result.Record = *draft.Settle()
	}
	result.Notes = done.notes
	if asked {
		result.Model = r.account(done)
	}
	if r.typesafe != nil {
		result.Notes = append(result.Notes, r.assess(ctx, draft.Conversation, result.Findings)...)
	}
	return result
}

// applyChecks tells whether it has asked the model.
func (r Reviewer) applyChecks(ctx context.Context, done *reading, draft *analysis.Draft, o Options) (asked bool) {
	session := checks.Session{Conversation: draft.Conversation, Prices: r.prices, Partial: o.Partial}
	summary := draft.Conversation.Summary()
	set := o.Checks.For(summary.Service)
	draft.ChangeRules(set.Settings)
	draft.AddChecks(set.Apply(session)...)
	unasked := 0
	for _, question := range set.Questions() {
		result, known := answered(o.Earlier, draft.Conversation, question)
		switch {
		case known:
			draft.AddChecks(result)
		case o.Ask.Includes(question, summary.Session):
			draft.AddChecks(r.answer(ctx, done, session, question))
			asked = r.model != nil
		default:
			unasked++
		}
	}
	if unasked > 0 {
		done.notes = append(done.notes, fmt.Sprintf("Checks whose question was not put to the model: %d.", unasked))
	}
	return asked
}

// settleWithEarlier keeps what a reviewer said for an earlier record of the same events.
func settleWithEarlier(draft *analysis.Draft, earlier *apitypes.ReviewedRecord) (r apitypes.ReviewedRecord) {
	var candidates []record.Finding
	for _, f := range withConsequences(earlier.Findings) {
		if f.Source == record.FromModel && f.Area != record.Checks {
			f.Consequences = nil
			candidates = append(candidates, f)
		}
	}
	if earlier.Audit != nil {
		area := earlier.Areas[record.Instructions]
		draft.AddAudit(area.Reason, area.Limit)
	}
	r.Record = *draft.Settle(candidates...)
	r.Audit, r.Provenance.PromptVersion = earlier.Audit, earlier.Provenance.PromptVersion
	if r.Audit != nil {
		applyVerdict(&r, draft.Conversation)
	}
	return r
}
