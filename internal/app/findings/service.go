package findings

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"math"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/review"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/telemetry/event"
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
	Loader   sessions.Loader
	Prices   *pricing.Table
	Model    llm.Model // may be nil
	Log      *slog.Logger
	// FollowUp, if set, does what follows from new records of one workspace, and must not change them. It runs just
	// before they are stored, so that no crash leaves a record without it. It must therefore be safe to repeat.
	FollowUp func(ctx context.Context, workspace string, records []*Record) error
	// Checks, if set, gives a workspace's own checks as they are now.
	Checks func(ctx context.Context, workspace string) (checks.Set, error)
}

// Service is safe for concurrent use.
type Service struct {
	Deps
	cfg      Config
	reviewer review.Reviewer
	// slots bound how many analyses on request are under way.
	slots chan struct{}
	usual *lru.Cache[serviceKey, usualRuns]
}

// New reaches no store.
func New(cfg Config, deps Deps) (*Service, error) {
	if cfg.MaxEvents < 0 {
		return nil, errors.New("--analyze-max-events must not be negative")
	}
	reviewer, err := review.New(cfg.Review, deps.Model, tokenLedger{deps.Store}, deps.Prices)
	deps.Log = cmp.Or(deps.Log, slog.Default())
	usual, _ := lru.New[serviceKey, usualRuns](rememberedAtMost) // fails only on a size of 0
	return &Service{Deps: deps, cfg: cfg, reviewer: reviewer, slots: make(chan struct{}, 4), usual: usual}, err
}

// Request says who reviews a run, beside the rules.
type Request struct {
	WithModel bool
	// Outside takes the model's place. Events, unless it is 0, is the size of the session that it is about.
	Outside *review.Submission
	Events  int64

	earlier *apitypes.ReviewedRecord
}

// AnalyzeSession makes and stores a record of a session, by its id or readable name.
func (s *Service) AnalyzeSession(ctx context.Context, workspace, idOrName string, request Request) (*Record, error) {
	w, err := s.Sessions.Find(ctx, workspace, idOrName)
	if err != nil {
		return nil, err
	}
	if request.Events != 0 && request.Events != w.Events {
		return nil, ErrChanged
	}
	if request.Outside != nil { // so that the answers to checks are kept
		request.earlier, err = s.earlier(ctx, workspace, w)
		if err != nil {
			return nil, err
		}
	}
	r := &Record{Workspace: workspace, sessionEvents: w.Events}
	r.SessionID = w.Session
	return s.onRequest(ctx, r, request, func() (*sessions.Load, error) {
		load := s.Loader.Begin()
		return load, s.loadLatest(ctx, load, r, w.Location())
	})
}

func (s *Service) maxEvents() int64 { return cmp.Or(s.cfg.MaxEvents, math.MaxInt64) }

// loadLatest reads a session, or as much of its end as the limits allow, which it then notes in the record.
func (s *Service) loadLatest(ctx context.Context, load *sessions.Load, r *Record, at sessions.Location) error {
	whole, err := load.Latest(ctx, r.Workspace, at, s.maxEvents())
	if err != nil {
		return fmt.Errorf("session %.200q: %w", at.Session, err)
	}
	if !whole {
		r.partial = true
		r.Notes = append(r.Notes, fmt.Sprintf("The session is too large to analyse whole: this record covers the "+
			"latest %d of its %d events. Analyse an earlier trace by itself.", len(load.Events()), at.Events))
	}
	return nil
}

// AnalyzeTrace makes and stores a record of one trace, real or derived.
func (s *Service) AnalyzeTrace(
	ctx context.Context, workspace string, id event.TraceID, request Request,
) (*Record, error) {
	r := &Record{Workspace: workspace}
	return s.onRequest(ctx, r, request, func() (*sessions.Load, error) {
		load, err := s.Loader.Trace(ctx, workspace, id)
		r.TraceID = id.String()
		if err == nil && len(load.Spans) > 0 {
			r.TraceID = load.Spans[0].TraceID.String() // the real one, if id is derived
		}
		return load, err
	})
}

func (s *Service) onRequest(
	ctx context.Context, r *Record, request Request, read func() (*sessions.Load, error),
) (*Record, error) {
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	load, err := read()
	if load != nil {
		defer load.Close()
	}
	if err != nil {
		return nil, err
	}
	set, err := s.checksOnRequest(ctx, r, load)
	if err != nil {
		return nil, err
	}
	s.readUsual(ctx, r.Workspace, load.Conversation.Summary().Service)
	var id [8]byte
	rand.Read(id[:])
	r.ID = hex.EncodeToString(id[:])
	options := onRequestOptions(set, request.WithModel && request.Outside == nil)
	options.Outside, options.Earlier = request.Outside, request.earlier
	if err := s.save(ctx, s.analyze(ctx, r, load, options)); err != nil {
		return nil, err
	}
	return r, s.joinOutcome(ctx, r)
}

// analyze completes a record that has its ids, and gathers its evidence.
func (s *Service) analyze(ctx context.Context, r *Record, load *sessions.Load, o review.Options) draft {
	t := load.Read()
	o.Partial = r.isPart(load)
	service := t.Summary().Service
	o.Usual = s.usualOf(r.Workspace, service)
	if s.Model != nil && (o.WithModel || o.Ask != review.AskNone && len(o.Checks.Questions()) > 0) {
		load.Close() // which may take minutes, and other readers are not to wait for it
	}
	found := s.reviewer.Analyze(ctx, t, o)
	found.ID, found.SessionID, found.TraceID = r.ID, cmp.Or(r.SessionID, found.SessionID), r.TraceID
	found.Notes = append(r.Notes, found.Notes...)
	r.ReviewedRecord = found
	r.noteRun(t)
	if !o.Checks.Empty() {
		r.checks = o.Checks.For(service)
	}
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
