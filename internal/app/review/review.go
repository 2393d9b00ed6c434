// Package review adds to the rules' analysis what outside services can: a model's findings, and TypeSafe's assessment
// of each finding.
//
// Neither can fail a record. What they could not do is told in notes.
package review

import (
	"context"
	"errors"

	"github.com/synapsee/synapsee/internal/analysis"
	"github.com/synapsee/synapsee/internal/apitypes"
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

// Analyze runs the rules, then the model if there is one and withModel is set, and then TypeSafe if that is configured.
func (r Reviewer) Analyze(
	ctx context.Context, t *conversation.Conversation, withModel bool,
) (result apitypes.ReviewedRecord) {
	draft := analysis.Examine(t)
	if r.model == nil || !withModel {
		result.Record = *draft.Settle()
	} else {
		reading := r.read(ctx, draft.Conversation)
		result = apitypes.ReviewedRecord{
			Record: *draft.Settle(reading.candidates...), Model: &reading.ModelReview, Notes: reading.notes,
		}
		if reading.WindowsRead > 0 {
			result.Provenance.PromptVersion = PromptVersion
		}
		if reading.unquoted > 0 {
			result.Dropped[droppedUnquoted] = reading.unquoted
		}
	}
	if r.typesafe != nil {
		result.Notes = append(result.Notes, r.assess(ctx, draft.Conversation, result.Findings)...)
	}
	return result
}
