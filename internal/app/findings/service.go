package findings

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/review"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers"
)

// Config holds the settings of analysis.
type Config struct {
	MaxEvents int64         `name:"analyze-max-events" default:"20000" help:"Of a larger session, analyse only the latest events. 0 sets no limit."`
	Review    review.Config `embed:""`
}

// Deps are what a Service works with.
type Deps struct {
	Store    *store.Store
	Sessions *sessions.Reader
	Parsers  parsers.Config
	Prices   *pricing.Table
	Model    llm.Model // may be nil
	Log      *slog.Logger
	// FollowUp, if set, does what follows from new records of one workspace, and must not change them. It runs just
	// before they are stored, so that no crash leaves a record without it. It must therefore be safe to repeat.
	FollowUp func(ctx context.Context, workspace string, records []*Record) error
}

// Service is safe for concurrent use.
type Service struct {
	Deps
	cfg      Config
	reviewer review.Reviewer
	// slots bound how many analyses on request hold a session in memory.
	slots chan struct{}
}

// New reaches no store.
func New(cfg Config, deps Deps) (*Service, error) {
	if cfg.MaxEvents < 0 {
		return nil, errors.New("--analyze-max-events must not be negative")
	}
	reviewer, err := review.New(cfg.Review, deps.Model, tokenLedger{deps.Store}, deps.Prices)
	deps.Log = cmp.Or(deps.Log, slog.Default())
	return &Service{Deps: deps, cfg: cfg, reviewer: reviewer, slots: make(chan struct{}, 4)}, err
}

// AnalyzeSession makes and stores a record of a session, by its id or readable name.
func (s *Service) AnalyzeSession(ctx context.Context, workspace, idOrName string, withModel bool) (*Record, error) {
	w, err := s.Sessions.Find(ctx, workspace, idOrName)
	if err != nil {
		return nil, err
	}
	r := &Record{Workspace: workspace, sessionEvents: w.Events}
	r.SessionID = w.Session
	return s.onRequest(ctx, r, withModel, func() (*conversation.Conversation, error) { return s.loadOne(ctx, r, locationOf(w)) })
}

// AnalyzeTrace makes and stores a record of one trace, real or derived.
func (s *Service) AnalyzeTrace(ctx context.Context, workspace string, id event.TraceID, withModel bool) (*Record, error) {
	r := &Record{Workspace: workspace}
	return s.onRequest(ctx, r, withModel, func() (*conversation.Conversation, error) {
		if id.IsZero() { // under which the store keeps all events that have no trace
			return nil, sessions.ErrNoEvents
		}
		t, err := sessions.Loader{Store: s.Store, Parsers: s.Parsers}.Trace(ctx, workspace, id)
		if err != nil {
			return nil, fmt.Errorf("trace %s in the workspace %s: %w", id, workspace, err)
		}
		if r.TraceID = id.String(); len(t.Spans) > 0 {
			r.TraceID = t.Spans[0].TraceID.String() // the real one, if id is derived
		}
		return t, nil
	})
}

func (s *Service) onRequest(ctx context.Context, r *Record, withModel bool, load func() (*conversation.Conversation, error)) (*Record, error) {
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	t, err := load()
	if err != nil {
		return nil, err
	}
	var id [8]byte
	rand.Read(id[:])
	r.ID = hex.EncodeToString(id[:])
	if err := s.save(ctx, s.analyze(ctx, r, t, withModel)); err != nil {
		return nil, err
	}
	return r, nil
}

// analyze completes a record that has its ids, and gathers its evidence.
func (s *Service) analyze(ctx context.Context, r *Record, t *conversation.Conversation, withModel bool) draft {
	found := s.reviewer.Analyze(ctx, t, withModel)
	found.ID, found.SessionID, found.TraceID = r.ID, cmp.Or(r.SessionID, found.SessionID), r.TraceID
	found.Notes = append(r.Notes, found.Notes...)
	r.ReviewedRecord = found
	switch {
	case !r.Automatic:
		r.Evidence = apitypes.FullEvidence
	case len(r.Findings) > 0:
		r.Evidence = apitypes.CitedEvidence
	default:
		// Most records are of this kind, and the decisions, which quote the run, are the bulk of one.
		r.Evidence, r.Reconstruction.Decisions = apitypes.NoEvidence, r.Reconstruction.Decisions[:0]
		return draft{Record: r}
	}
	encoded, err := gather(r, t, s.Prices).encode()
	if err != nil {
		s.Log.Error("evidence could not be encoded", "record", r.ID, "error", err)
		r.loseEvidence()
	}
	return draft{r, encoded}
}
