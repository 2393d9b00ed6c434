package api

import (
	"context"
	"fmt"
	"slices"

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
	IDs    []string `json:"ids,omitempty" maxItems:"5000" doc:"Ids or readable names. Give these or query."`
	Query  *string  `json:"query,omitempty" maxLength:"8192" doc:"The filters of GET /sessions, as in state=open&label=x: change all that match, up to 100,000."`
	Except []string `json:"except,omitempty" maxItems:"5000" doc:"With query: ids or names to leave alone."`
	Expect *int     `json:"expect,omitempty" minimum:"0" doc:"With query: change nothing, and answer 409, if more sessions than this would change. delete needs it."`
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
	var selected []*sessions.Whole
	var err error
	switch {
	case batch.Query != nil && len(batch.IDs) == 0:
		selected, err = s.matchingBatch(ctx, caller, batch)
	case batch.Query == nil && len(batch.IDs) > 0 && batch.Except == nil && batch.Expect == nil:
		selected, outcome.NotFound, err = s.namedInBatch(ctx, caller, batch.IDs)
	default:
		err = huma.Error422UnprocessableEntity("give either ids, or query with its except and expect")
	}
	if err != nil || len(selected) == 0 {
		return outcome, err
	}
	outcome.Changed = len(selected)
	if batch.Delete {
		_, err = s.deleteSessions(ctx, caller, page.Map(selected, func(w *sessions.Whole) string { return w.Session })...)
	} else {
		outcome.Undo, err = s.inbox.Apply(ctx, caller.Workspace, selected, batch.Change)
	}
	return outcome, err
}

func (s *Server) namedInBatch(
	ctx context.Context, caller access.Caller, ids []string,
) (selected []*sessions.Whole, notFound []string, err error) {
	found, err := s.sessions.FindAll(ctx, caller.Workspace, ids...)
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("%w in the workspace %s: %.200q", sessions.ErrNotFound, caller.Workspace, ids[:min(3, len(ids))])
	}
	return inbox.Distinct(found), slices.DeleteFunc(ids, func(id string) bool { return found[id] != nil }), err
}

// maxBatch bounds the sessions that one query changes, all of which are held in memory.
const maxBatch = 100_000

func (s *Server) matchingBatch(
	ctx context.Context, caller access.Caller, batch Batch,
) (selected []*sessions.Whole, err error) {
	if batch.Delete && batch.Expect == nil {
		return nil, huma.Error422UnprocessableEntity("to delete by a query, give expect: the most sessions that may go")
	}
	filter, err := parseSessionFilter(ctx, *batch.Query)
	if err == nil {
		err = filter.prepare(ctx, s, caller)
	}
	if err != nil {
		return nil, err
	}
	excepted, err := s.sessions.FindAll(ctx, caller.Workspace, batch.Except...)
	if err != nil {
		return nil, err
	}
	passed := map[string]bool{}
	for _, w := range excepted {
		passed[w.Session] = true
	}
	for request := (page.Request{Limit: 5000}); ; {
		found, next, err := s.sessions.Select(ctx, caller.Workspace, filter.selected, request)
		for _, w := range found {
			if !passed[w.Session] {
				passed[w.Session] = true
				selected = append(selected, w.Bare())
			}
		}
		switch {
		case batch.Expect != nil && len(selected) > *batch.Expect:
			return nil, huma.Error409Conflict(
				fmt.Sprintf("more than the %d sessions that were expected match now; none was changed", *batch.Expect))
		case len(selected) > maxBatch:
			return nil, huma.Error422UnprocessableEntity(
				fmt.Sprintf("over %d sessions match; none was changed. Narrow the query, as by from and to", maxBatch))
		case err != nil || next == "":
			return selected, err
		}
		request.Cursor = next
	}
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
		err = s.auditSessions(ctx, caller, "note.delete", session.Session)
	}
	if err != nil {
		return apitypes.Note{}, err
	}
	return s.inbox.DeleteNote(ctx, caller.Workspace, session, in.Note)
}
