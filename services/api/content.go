package api

import (
	"context"
	"errors"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// contentRoutes read a session's raw events.
func (s *Server) contentRoutes() {
	route(s, access.Read, op("GET /sessions/{id}/conversation", "getConversation", "Read a session as a conversation"), s.getConversation)
	route(s, access.Usage, op("GET /sessions/{id}/context", "getContextSizes", "Get the size of the prompt of each of a session's model calls"), s.getContextSizes)
	route(s, access.Read, op("GET /sessions/{id}/logs", "listSessionLogs", "List a session's log records, oldest first"), s.listSessionLogs)
	route(s, access.Usage, op("GET /sessions/{id}/metrics", "listSessionMetrics", "List the totals of a session's metrics"), s.listSessionMetrics)
}

type sessionPageInput struct {
	SessionPath
	page.Request
}

func (s *Server) loadSession(ctx context.Context, caller access.Caller, path SessionPath) (*conversation.Conversation, error) {
	found, err := s.sessions.Find(ctx, caller.Workspace, path.ID)
	if err != nil {
		return nil, err
	}
	t, err := s.timelines.Session(ctx, caller.Workspace, found.Session, found.Units)
	if errors.Is(err, sessions.ErrNoEvents) {
		if expired, _ := s.sessions.EventsExpired(ctx, caller.Workspace, found); expired == "all" {
			return nil, huma.Error410Gone("the session's events have expired under the workspace's retention; its summary remains")
		}
	}
	return t, err
}

func (s *Server) getConversation(ctx context.Context, caller access.Caller, in *sessionPageInput) (page.List[apitypes.Entry], error) {
	t, err := s.loadSession(ctx, caller, in.SessionPath)
	if err != nil {
		return page.List[apitypes.Entry]{}, err
	}
	return page.Cut(apitypes.EntriesOf(t, s.prices, nil), in.Request)
}

func (s *Server) getContextSizes(ctx context.Context, caller access.Caller, in *SessionPath) (apitypes.ContextSizes, error) {
	t, err := s.loadSession(ctx, caller, *in)
	if err != nil {
		return apitypes.ContextSizes{}, err
	}
	return apitypes.SizesOf(t), nil
}

func (s *Server) listSessionLogs(ctx context.Context, caller access.Caller, in *sessionPageInput) (page.List[apitypes.LogRecord], error) {
	t, err := s.loadSession(ctx, caller, in.SessionPath)
	if err != nil {
		return page.List[apitypes.LogRecord]{}, err
	}
	return page.Slice(t.Logs, in.Request, apitypes.LogOf)
}

func (s *Server) listSessionMetrics(ctx context.Context, caller access.Caller, in *sessionPageInput) (list page.List[apitypes.Metric], err error) {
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
