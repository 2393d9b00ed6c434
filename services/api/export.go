package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/app/sessions"
)

// exportRoutes give a session whole, or many.
func (s *Server) exportRoutes() {
	o := op("GET /sessions/{id}/export", "exportSession",
		"Export a session as JSON Lines: a header with its summary, then a line for each message")
	o.Responses = map[string]*huma.Response{"200": {
		Description: http.StatusText(http.StatusOK), Content: map[string]*huma.MediaType{
			transcript.MediaType: {Schema: &huma.Schema{Type: huma.TypeString}},
		},
	}}
	rawRoute(s, access.Read, o, s.exportSession)
	route(s, access.Read, op("GET /sessions/{id}/reopen", "reopenSession",
		"Get the files that a session refers to, and the command that resumes it"), s.reopenSession)
	s.bulkExportRoute()
}

func (s *Server) messagesOf(
	ctx context.Context, workspace string, found *sessions.Whole,
) ([]transcript.Message, error) {
	if found.Talk != nil {
		read, err := s.heart.Log(workspace).Read(ctx, found.Session, 0)
		return read.Messages, err
	}
	var messages []transcript.Message
	err := s.loader.EachWindow(ctx, workspace, found, func(w sessions.Window) {
		messages = append(messages, transcript.Messages(s.entriesOf(w))...)
	})
	return messages, err
}

func (s *Server) reopenSession(
	ctx context.Context, caller access.Caller, in *SessionPath,
) (transcript.Reopened, error) {
	found, err := s.sessions.Find(ctx, caller.Workspace, in.ID)
	if err != nil {
		return transcript.Reopened{}, err
	}
	messages, err := s.messagesOf(ctx, caller.Workspace, found)
	return transcript.Reopen(found.Runtime, found.Session, found.Placeholder, messages), err
}

func (s *Server) exportSession(
	ctx context.Context, caller access.Caller, in *SessionPath,
) (*huma.StreamResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	found, err := s.sessions.Find(ctx, caller.Workspace, in.ID)
	if err == nil {
		err = s.auditSessions(ctx, caller, "session.export", found.Session)
	}
	if err != nil {
		return nil, err
	}
	summaries, err := s.sessions.Describe(ctx, caller.Workspace, found)
	if err != nil {
		return nil, err
	}
	messages, err := s.messagesOf(ctx, caller.Workspace, found)
	return &huma.StreamResponse{Body: func(answer huma.Context) {
		answer.SetHeader("Content-Type", transcript.MediaType)
		answer.SetHeader("Content-Disposition", `attachment; filename="`+summaries[0].Name+`.jsonl"`)
		_ = transcript.Write(answer.BodyWriter(), summaries[0], messages...) // it fails only if the caller has gone
	}}, err
}
