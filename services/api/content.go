package api

import (
	"context"
	"errors"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
)

// contentRoutes read a session's raw events.
func (s *Server) contentRoutes() {
	route(s, access.Read, op("GET /sessions/{id}/conversation", "getConversation", "Read a session as a conversation"),
		s.getConversation)
	route(s, access.Usage,
		op("GET /sessions/{id}/context", "getContextSizes",
			"Get the size of the prompt of each of a session's model calls"), s.getContextSizes)
	route(s, access.Read, op("GET /sessions/{id}/logs", "listSessionLogs", "List a session's log records, oldest first"),
		s.listSessionLogs)
	route(s, access.Usage,
		op("GET /sessions/{id}/metrics", "listSessionMetrics", "List the totals of a session's metrics"),
		s.listSessionMetrics)
}

type sessionPageInput struct {
	SessionPath
	page.Request
}

// orGone tells a session whose events have expired from one that has none.
func (s *Server) orGone(ctx context.Context, caller access.Caller, path SessionPath, err error) error {
	if !errors.Is(err, sessions.ErrNoEvents) {
		return err
	}
	found, findErr := s.sessions.Find(ctx, caller.Workspace, path.ID)
	if findErr != nil {
		return findErr
	}
	if expired, _ := s.sessions.EventsExpired(ctx, caller.Workspace, found); expired == "all" {
		return huma.Error410Gone("the session's events have expired under the workspace's retention; its summary remains")
	}
	return err
}

func (s *Server) entriesOf(w sessions.Window) []apitypes.Entry {
	return apitypes.EntriesOf(w.Conversation, s.prices, w.Shows)
}

type conversationInput struct {
	SessionPath
	page.Request
	FromTrace string `query:"from_trace" pattern:"^[0-9a-f]{32}$" patternDescription:"32 hex digits" doc:"Leave out what comes before this trace's turn."`
}

func (s *Server) getConversation(
	ctx context.Context, caller access.Caller, in *conversationInput,
) (page.List[apitypes.Entry], error) {
	// A cursor lies at the turn or after it.
	reached := in.FromTrace == "" || in.Cursor != ""
	entriesFrom := func(w sessions.Window) []apitypes.Entry {
		entries := s.entriesOf(w)
		start := slices.IndexFunc(entries, func(e apitypes.Entry) bool { return e.TraceID == in.FromTrace })
		reached = reached || start >= 0
		if !reached {
			return nil
		}
		return entries[max(0, start):]
	}
	list, err := sessions.Page(ctx, s.sessions, s.loader, caller.Workspace, in.ID, in.Request,
		entriesFrom, func(e apitypes.Entry) apitypes.Entry { return e })
	return list, s.orGone(ctx, caller, in.SessionPath, err)
}

func (s *Server) getContextSizes(
	ctx context.Context, caller access.Caller, in *SessionPath,
) (apitypes.ContextSizes, error) {
	found, err := s.sessions.Find(ctx, caller.Workspace, in.ID)
	if err != nil {
		return apitypes.ContextSizes{}, err
	}
	if len(found.Units) == 0 { // a talk with no telemetry
		return apitypes.ContextSizes{}, sessions.ErrNoEvents
	}
	calls, err := s.sessions.ContextSizes(ctx, found)
	if err == nil && len(calls) == 0 {
		// A session whose events expired under the first release has only its summary.
		if gone := s.orGone(ctx, caller, *in, sessions.ErrNoEvents); !errors.Is(gone, sessions.ErrNoEvents) {
			err = gone
		}
	}
	return apitypes.ContextSizes{Calls: calls}, err
}

func (s *Server) listSessionLogs(
	ctx context.Context, caller access.Caller, in *sessionPageInput,
) (page.List[apitypes.LogRecord], error) {
	list, err := sessions.Page(ctx, s.sessions, s.loader, caller.Workspace, in.ID, in.Request,
		sessions.Window.OwnLogs, apitypes.LogOf)
	return list, s.orGone(ctx, caller, in.SessionPath, err)
}

func (s *Server) listSessionMetrics(
	ctx context.Context, caller access.Caller, in *sessionPageInput,
) (list page.List[apitypes.Metric], err error) {
	found, err := s.sessions.Find(ctx, caller.Workspace, in.ID)
	if err != nil {
		return list, err
	}
	metrics, err := sessions.Metrics(ctx, s.Store, caller.Workspace, found.Session)
	if err != nil {
		return list, err
	}
	return page.Cut(metrics, in.Request)
}
