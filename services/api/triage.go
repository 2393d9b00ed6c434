package api

import (
	"context"
	"fmt"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/inbox"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
)

// triageRoutes change sessions.
func (s *Server) triageRoutes() {
	route(s, access.Write, op("POST /sessions/batch", "changeSessions", "Change or delete sessions"), s.changeSessions)
	route(s, access.Write, op("POST /inbox/undo", "undoChange", "Take back a batch change"), s.undoChange)
	route(s, access.Read, op("GET /sessions/{id}/notes", "listNotes", "List a session's notes, oldest first"),
		s.listNotes)
	route(s, access.Write, op("POST /sessions/{id}/notes", "addNote", "Write a note on a session"), s.addNote)
	route(s, access.Write, op("DELETE /sessions/{id}/notes/{note}", "deleteNote", "Delete a note"), s.deleteNote)
}

// Batch is a change of some sessions.
type Batch struct {
	IDs []string `json:"ids" minItems:"1" maxItems:"5000" doc:"Ids or readable names."`
	apitypes.Change
	Delete bool `json:"delete,omitempty" doc:"Delete the sessions for good. It cannot be undone, and goes with no other change."`
}

// BatchOutcome is what a batch did.
type BatchOutcome struct {
	Changed  int      `json:"changed" doc:"How many sessions were changed or deleted."`
	NotFound []string `json:"not_found" doc:"The ids that lead to no session. The rest are changed all the same."`
	Undo     string   `json:"undo,omitempty" doc:"For POST /inbox/undo, within a week."`
}

func (s *Server) changeSessions(
	ctx context.Context, caller access.Caller, in *struct{ Body Batch },
) (BatchOutcome, error) {
	batch, outcome := in.Body, BatchOutcome{NotFound: []string{}}
	if batch.IsEmpty() != batch.Delete {
		return outcome, huma.Error422UnprocessableEntity("give either delete, or any of status, add_labels, " +
			"remove_labels, flagged, archived and assignee")
	}
	found, err := s.sessions.FindAll(ctx, caller.Workspace, batch.IDs...)
	if err != nil {
		return outcome, err
	}
	if len(found) == 0 {
		return outcome, fmt.Errorf("%w in the workspace %s: %.200q", sessions.ErrNotFound, caller.Workspace,
			batch.IDs[:min(3, len(batch.IDs))])
	}
	for _, id := range batch.IDs {
		if found[id] == nil {
			outcome.NotFound = append(outcome.NotFound, id)
		}
	}
	selected := inbox.Distinct(found)
	outcome.Changed = len(selected)
	if batch.Delete {
		_, err = s.deleteSessions(ctx, caller, page.Map(selected, func(w *sessions.Whole) string { return w.Session })...)
	} else {
		outcome.Undo, err = s.inbox.Apply(ctx, caller.Workspace, selected, batch.Change)
	}
	return outcome, err
}

type undoInput struct {
	Body struct {
		Undo string `json:"undo" maxLength:"64" doc:"From the answer to the batch change."`
	}
}

func (s *Server) undoChange(ctx context.Context, caller access.Caller, in *undoInput) (apitypes.Undone, error) {
	return s.inbox.Undo(ctx, caller.Workspace, in.Body.Undo)
}

func (s *Server) listNotes(
	ctx context.Context, caller access.Caller, in *sessionPageInput,
) (list page.List[apitypes.Note], err error) {
	session, err := s.sessions.Find(ctx, caller.Workspace, in.ID)
	if err != nil {
		return list, err
	}
	notes, err := s.inbox.Notes(ctx, caller.Workspace, session)
	if err != nil {
		return list, err
	}
	return page.Cut(notes, in.Request)
}

type addNoteInput struct {
	SessionPath
	Body struct {
		Text string `json:"text" minLength:"1" maxLength:"20000"`
	}
}

func (s *Server) addNote(ctx context.Context, caller access.Caller, in *addNoteInput) (apitypes.Note, error) {
	session, err := s.sessions.Find(ctx, caller.Workspace, in.ID)
	if err != nil {
		return apitypes.Note{}, err
	}
	return s.inbox.AddNote(ctx, caller.Workspace, session, caller.Name, s.Masker.Text(in.Body.Text))
}

type notePath struct {
	SessionPath
	Note string `path:"note" maxLength:"64"`
}

func (s *Server) deleteNote(ctx context.Context, caller access.Caller, in *notePath) (apitypes.Note, error) {
	session, err := s.sessions.Find(ctx, caller.Workspace, in.ID)
	if err == nil {
		err = s.audit(ctx, caller, "note.delete", session.Session)
	}
	if err != nil {
		return apitypes.Note{}, err
	}
	return s.inbox.DeleteNote(ctx, caller.Workspace, session, in.Note)
}
