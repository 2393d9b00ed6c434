// Package app puts together the parts of the read side that the api and the analyzer both work with.
package app

import (
	"context"
	"log/slog"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/checks"
	"github.com/synapsee/synapsee/internal/app/costs"
	"github.com/synapsee/synapsee/internal/app/details"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/inbox"
	"github.com/synapsee/synapsee/internal/app/learning"
	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/parsers"
)

// Config holds the settings that the api and the analyzer should agree on.
type Config struct {
	Pricing pricing.Config  `embed:""`
	Model   llm.Config      `embed:""`
	Records findings.Config `embed:""`
}

// App is safe for concurrent use. A process needs only one.
type App struct {
	Store    *store.Store
	Prices   *pricing.Table
	Model    llm.Model // nil unless one is configured
	Sessions *sessions.Reader
	Loader   sessions.Loader
	Inbox    *inbox.Inbox
	Records  *findings.Service
	Checks   *checks.Service
	Learner  *learning.Learner
	Costs    *costs.Book
	Details  *details.Index
}

// New checks the settings. It reaches no store.
func New(cfg Config, tables *store.Store, parsing parsers.Config, log *slog.Logger) (*App, error) {
	prices, err := pricing.Load(cfg.Pricing)
	if err != nil {
		return nil, err
	}
	model, err := llm.New(cfg.Model)
	if err != nil {
		return nil, err
	}
	a := &App{Store: tables, Prices: prices, Model: model, Costs: costs.NewBook(tables, prices)}
	a.Sessions = &sessions.Reader{Store: tables, Names: sessions.NewNames(tables), Prices: prices, Costs: a.Costs}
	a.Sessions.Scores = func(
		ctx context.Context, workspace string, found []*sessions.Whole,
	) (map[string]apitypes.Scored, error) {
		return scores.Table{Store: tables, Workspace: workspace}.Summaries(ctx, found)
	}
	a.Loader = sessions.Loader{Store: tables, Parsers: parsing}
	a.Details = details.NewIndex(a.Loader, log)
	a.Sessions.Details = a.Details.OfSessions
	a.Inbox = inbox.New(a.Sessions)
	a.Checks = checks.New(tables)
	a.Records, err = findings.New(cfg.Records, findings.Deps{
		Store: tables, Sessions: a.Sessions, Loader: a.Loader, Prices: prices, Model: model, Log: log,
		FollowUp: a.Inbox.NoteFindings, Checks: a.Checks.Current,
	})
	if err != nil {
		return nil, err
	}
	a.Checks.Records = a.Records
	a.Learner = learning.New(a.Records)
	a.Sessions.Risks = a.Learner.Risks
	a.Sessions.Analyses = a.Records.Analyses
	return a, nil
}
