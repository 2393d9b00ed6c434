package findings

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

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
	Quiet     time.Duration `name:"analyze-after" default:"30s" help:"Analyse a session once nothing has come for it for this long. 0 turns that off."`
	MaxEvents int64         `name:"analyze-max-events" default:"20000" help:"Of a larger session, analyse only the latest events. 0 sets no limit."`
	Share     float64       `name:"analyze-share" default:"0.25" help:"Share of the time that automatic analysis may work, on one core; it pauses for the rest."`
	WithModel bool          `name:"analyze-with-model" help:"Let automatic analysis use the model too, and not only analysis on request."`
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
}

// Service is safe for concurrent use.
type Service struct {
	Deps
	cfg      Config
	reviewer review.Reviewer
	hooks    []Hook
	// slots bound how many analyses on request hold a session in memory.
	slots chan struct{}
}

// New reaches no store.
func New(cfg Config, deps Deps) (*Service, error) {
	switch {
	case cfg.Quiet < 0 || cfg.MaxEvents < 0:
		return nil, errors.New("--analyze-after and --analyze-max-events must not be negative")
	case cfg.Share < 0 || cfg.Share > 1 || cfg.Share == 0 && cfg.Quiet > 0:
		return nil, errors.New("--analyze-share must be above 0 and at most 1")
	case cfg.WithModel && deps.Model == nil:
		return nil, errors.New("--analyze-with-model needs --model")
	}
	reviewer, err := review.New(cfg.Review, deps.Model, ledger{deps.Store}, deps.Prices)
	deps.Log = cmp.Or(deps.Log, slog.Default())
	return &Service{Deps: deps, cfg: cfg, reviewer: reviewer, slots: make(chan struct{}, 4)}, err
}

// Hook is told of records that were just stored, all of one workspace, and must not change them. After an
// error it is called again a few times, so it must be safe to repeat. A crash right after the insert skips it.
type Hook func(ctx context.Context, workspace string, stored []*Record) error

// OnStored adds a hook. Call it before the Service is used.
func (s *Service) OnStored(hook Hook) { s.hooks = append(s.hooks, hook) }

func (s *Service) announce(ctx context.Context, stored []*Record) {
	if len(stored) == 0 {
		return
	}
	// The records are there, whether or not their caller still is.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	for _, hook := range s.hooks {
		call := func() (any, error) { return nil, hook(ctx, stored[0].Workspace, stored) }
		if _, err := backoff.Retry(ctx, call, backoff.WithMaxTries(4)); err != nil {
			s.Log.Error("new records could not be followed up", "records", len(stored), "error", err)
		}
	}
}

// AnalyzeSession makes and stores a record of a session, by its id or readable name.
func (s *Service) AnalyzeSession(ctx context.Context, workspace, idOrName string, withModel bool) (*Record, error) {
	w, err := s.Sessions.Find(ctx, workspace, idOrName)
	if err != nil {
		return nil, err
	}
	r := &Record{Workspace: workspace, sessionEvents: w.Events}
	r.SessionID = w.Session
	return s.onRequest(ctx, r, withModel, func() (*conversation.Conversation, error) { return s.loadOne(ctx, r, whereaboutsOf(w)) })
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
