package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/tools"
)

type tasksInput struct {
	Action      string          `json:"action" enum:"create pending get update save_state"`
	TaskID      string          `json:"task_id,omitempty" jsonschema:"For get and update."`
	Title       string          `json:"title,omitempty"`
	Description string          `json:"description,omitempty"`
	Priority    string          `json:"priority,omitempty" enum:"low medium high"`
	Status      string          `json:"status,omitempty" enum:"pending in_progress blocked completed done cancelled" jsonschema:"For update. done means completed."`
	Outcome     string          `json:"outcome,omitempty" jsonschema:"For update: what came of the work."`
	Build       string          `json:"build,omitempty" jsonschema:"For completing a problem's task: the build with the fix, if it keeps the name of one that had the problem."`
	AgentID     string          `json:"agent_id,omitempty" jsonschema:"For save_state: the one that you give session_init."`
	State       json.RawMessage `json:"state,omitempty" jsonschema:"For save_state: text or JSON that says where you stand."`
	tools.Paging
}

func (s *session) tasks() tools.Tool {
	return tools.Define("tasks", "The project's tasks and open problems, shared with the team: create (title), "+
		"pending, get, update (task_id, status, outcome). save_state (agent_id, state) keeps your progress, which "+
		"the next session_init restores after a crash.",
		func(ctx context.Context, in tasksInput) (string, error) {
			if in.Status == "done" {
				in.Status = apitypes.TaskCompleted
			}
			if strings.HasPrefix(in.TaskID, problemTask) && (in.Action == "get" || in.Action == "update") {
				return s.onProblem(ctx, in)
			}
			route := "/tasks/" + apiclient.Segment(in.TaskID)
			switch in.Action {
			case "create":
				firstLine, _, _ := strings.Cut(strings.TrimSpace(in.Description), "\n")
				task := apitypes.NewTask{
					Title: cmp.Or(in.Title, tools.Clip(firstLine, 200)), Description: in.Description,
					Priority: in.Priority,
				}
				if err := need(in.Action, "title", task.Title); err != nil {
					return "", err
				}
				return s.change(ctx, http.MethodPost, "/tasks", task, "Created task_id=%s")
			case "get":
				return in.Whole(func(out *tools.Text) error {
					if err := need(in.Action, "task_id", in.TaskID); err != nil {
						return err
					}
					task, err := tools.Get[apitypes.Task](ctx, s.api, s.path(route))
					writeTask(out, task)
					return err
				})
			case "update":
				change := apitypes.TaskChange{
					Title: in.Title, Description: in.Description, Priority: in.Priority, Status: in.Status,
					Outcome: in.Outcome,
				}
				if err := need(in.Action, "task_id", in.TaskID); err != nil {
					return "", err
				}
				if change == (apitypes.TaskChange{}) {
					return "", errors.New(
						"the action update needs one of status, outcome, title, description and priority")
				}
				return s.change(ctx, http.MethodPatch, route, change,
					strings.TrimSpace("Updated task_id=%s "+tools.Pairs("status", in.Status)))
			case "save_state":
				state := apitypes.NewState{AgentID: in.AgentID}
				if json.Unmarshal(in.State, &state.State) != nil {
					state.State = string(in.State)
				}
				if err := need(in.Action, "agent_id", state.AgentID, "state", state.State); err != nil {
					return "", err
				}
				return s.change(ctx, http.MethodPut, "/handover/state", state, "Saved the state of agent_id=%s")
			}
			return in.Page(func(cursor string, out *tools.Text) (string, error) {
				return s.writePending(ctx, out, "50", cursor, "No pending tasks.", writeTask)
			})
		})
}

func writeTask(out *tools.Text, task apitypes.Task) {
	out.Block(tools.Pairs("task_id", task.ID, "status", task.Status, "priority", task.Priority), task.Title)
	if task.Description != task.Title {
		out.Block("  description", task.Description)
	}
	out.Block("  outcome", task.Outcome)
}
