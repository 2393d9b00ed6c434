package findings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/review"
	"github.com/synapsee/synapsee/internal/app/sessions"
)

var (
	// ErrChanged says that a reviewer's findings are about a session as it no longer is.
	ErrChanged = errors.New("the session has changed since it was read for the review: read it again")
	// ErrNotAudited says that the model gave no answer that was of use.
	ErrNotAudited = errors.New("the run was not audited")
)

// Brief gives a part of a session, counted from 1, for an outside reviewer to read.
func (s *Service) Brief(ctx context.Context, workspace, idOrName string, part int) (apitypes.ReviewBrief, error) {
	var brief apitypes.ReviewBrief
	w, err := s.Sessions.Find(ctx, workspace, idOrName)
	if err != nil {
		return brief, err
	}
	r := &Record{Workspace: workspace, sessionEvents: w.Events}
	r.SessionID = w.Session
	load := s.Loader.Begin()
	defer load.Close()
	if err := s.loadLatest(ctx, load, r, w.Location()); err != nil {
		return brief, err
	}
	brief = review.Brief(load.Read(), r.isPart(load), part)
	brief.SessionID, brief.Events = w.Session, w.Events
	switch {
	case brief.Parts == 0:
		return brief, fmt.Errorf("a model call or a tool call to review: %w", ErrNotFound)
	case brief.Run == "":
		return brief, fmt.Errorf("part %d of %d: %w", part, brief.Parts, ErrNotFound)
	}
	return brief, nil
}

// earlier gives a session's latest record, if that has seen the same events.
func (s *Service) earlier(ctx context.Context, workspace string, w *sessions.Whole) (*apitypes.ReviewedRecord, error) {
	latest, err := s.standings(ctx, workspace, []*sessions.Whole{w}, true)
	if err != nil || latest[w.Session].events != w.Events {
		return nil, err
	}
	return latest[w.Session].record, nil
}

// automaticShare is how much of the day's tokens automatic audits may bring the total to. The rest is for requests.
const automaticShare = 0.8

// MayAudit tells whether the day's budget allows another automatic audit. It is given out through the day, an hour
// ahead, so that the first runs do not use up what riskier ones will need.
func (s *Service) MayAudit(ctx context.Context, now time.Time) (bool, error) {
	const day = 24 * time.Hour
	elapsed := min(day, now.Sub(now.Truncate(day))+time.Hour)
	spent, err := tokenLedger{s.Store}.today(ctx)
	allowed := float64(s.cfg.Review.DailyTokens) * automaticShare * elapsed.Hours() / day.Hours()
	return err == nil && float64(spent) < allowed, err
}

// Audit has the model read a session that has its automatic record, and stores a second one. It stores none if the
// model gave no reply, or if the session has grown or gone meanwhile.
func (s *Service) Audit(ctx context.Context, workspace, id string) error {
	_, err := recovering(func() (any, error) { return nil, s.audit(ctx, workspace, id) })
	return err
}

func (s *Service) audit(ctx context.Context, workspace, id string) error {
	w, err := s.Sessions.Find(ctx, workspace, id)
	if err != nil {
		return err
	}
	options := review.Options{WithModel: true, Ask: review.AskSampled}
	options.Checks, err = s.checksOf(ctx, workspace, w.Session)
	if err != nil {
		return err
	}
	options.Earlier, err = s.earlier(ctx, workspace, w)
	if err != nil || options.Earlier == nil || options.Earlier.Audit != nil {
		return cmp.Or(err, ErrChanged)
	}
	r := &Record{Record: apitypes.Record{Automatic: true}, Workspace: workspace, sessionEvents: w.Events}
	r.SessionID, r.ID = w.Session, nextID(options.Earlier.ID, "audit")
	load := s.Loader.Begin()
	defer load.Close()
	if err := s.loadLatest(ctx, load, r, w.Location()); err != nil {
		return err
	}
	s.readUsual(ctx, workspace, w.Service)
	audited := s.analyze(ctx, r, load, options)
	var failure error
	if r.Audit == nil {
		failure = fmt.Errorf("%w: %s", ErrNotAudited, strings.Join(r.Notes, " "))
		if r.Model.InputTokens+r.Model.OutputTokens == 0 {
			return failure
		}
	}
	now, err := s.Sessions.Load(ctx, workspace, w.Session)
	if err != nil || len(now) == 0 || now[0].Events != w.Events {
		return err
	}
	return errors.Join(s.save(ctx, audited), failure)
}
