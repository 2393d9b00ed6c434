package mcpserver

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/tools"
)

// problemTask starts the id of a problem's task. That task is only a view of the problem, so the two cannot disagree.
const problemTask = "problem-"

var marksByTaskStatus = map[string]apitypes.ProblemStatus{
	apitypes.TaskPending: apitypes.ProblemOpen, apitypes.TaskInProgress: apitypes.ProblemAcknowledged,
	apitypes.TaskBlocked:   apitypes.ProblemAcknowledged,
	apitypes.TaskCompleted: apitypes.ProblemFixed, apitypes.TaskCancelled: apitypes.ProblemDismissed,
}

// writeProblems adds the most pressing of the problems that wait for a fix, or those closest to some words.
// It reports whether there are any.
func (s *session) writeProblems(ctx context.Context, out *tools.Text, limit, words string) (bool, error) {
	list, err := tools.Get[page.List[apitypes.Problem]](ctx, s.api,
		tools.Path("/problems", "status", string(apitypes.ProblemOpen), "status", string(apitypes.ProblemAcknowledged),
			"service", s.service, "limit", limit, "q", words))
	for _, p := range list.Items {
		status := apitypes.TaskPending
		if p.Status == apitypes.ProblemAcknowledged {
			status = apitypes.TaskInProgress
		}
		out.Block(tools.Pairs("task_id", problemTask+p.ID, "status", status, "priority", p.Severity, "reopened",
			p.Reopened(), "sessions", p.Sessions, "service", p.Service), p.Title)
	}
	if len(list.Items) > 0 {
		out.Linef(`Those are problems seen in runs. tasks(action="get") gives one's brief, and completing its task marks it fixed.`)
	}
	if list.NextCursor != "" {
		out.Linef("The tool problems lists more.")
	}
	return len(list.Items) > 0, err
}

// onProblem does what tasks is asked of a problem's task.
func (s *session) onProblem(ctx context.Context, in tasksInput) (string, error) {
	id := strings.TrimPrefix(in.TaskID, problemTask)
	if in.Action == "get" {
		return tools.Brief(ctx, s.api, id, s.service, in.Paging)
	}
	if in.Status == "" || in.Title+in.Description+in.Priority != "" {
		return "", errors.New(
			"a problem's task takes a status, with an outcome and a build if you have them, and nothing else")
	}
	var p apitypes.Problem
	mark := apitypes.NewMark{Status: marksByTaskStatus[in.Status], Note: in.Outcome, Build: in.Build}
	path := tools.Path("/problems/"+apiclient.Segment(id), "service", s.service)
	if err := s.api.Do(ctx, http.MethodPatch, path, mark, &p); err != nil {
		return "", err
	}
	var out tools.Text
	out.Linef("Updated %s. The problem is %s.", tools.Pairs("task_id", in.TaskID, "status", in.Status), p.Status)
	if p.Verification != nil {
		out.Linef("%s", p.Verification.Explanation)
	}
	if len(p.Namesakes) > 0 {
		out.Block("In other services", p.NamesakeList())
	}
	return strings.TrimSpace(out.String()), nil
}

// writePending gives a page of the project's tasks. The first page has the problems too.
func (s *session) writePending(
	ctx context.Context, out *tools.Text, limit, cursor, none string, write func(*tools.Text, apitypes.Task),
) (next string, err error) {
	list, err := tools.Get[page.List[apitypes.Task]](ctx, s.api, s.path("/tasks", "limit", limit, "cursor", cursor))
	for _, task := range list.Items {
		write(out, task)
	}
	someProblem := false
	if err == nil && cursor == "" {
		someProblem, err = s.writeProblems(ctx, out, limit, "")
	}
	if len(list.Items) == 0 && !someProblem {
		out.Linef("%s", none)
	}
	return list.NextCursor, err
}
