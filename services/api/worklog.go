package api

import (
	"context"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/worklog"
	"github.com/synapsee/synapsee/internal/base/page"
)

// worklogRoutes serve the MCP server's working session.
func (s *Server) worklogRoutes() {
	route(s, access.Read, op("GET /tasks", "listTasks", "List a project's tasks, the most pressing first"), s.listTasks)
	route(s, access.Read, op("GET /tasks/{id}", "getTask", "Get a task"), withID(s, worklog.Log.Task))
	route(s, access.Write, op("POST /tasks", "createTask", "Create a task"), withBody(s, worklog.Log.CreateTask))
	route(s, access.Write, op("PATCH /tasks/{id}", "updateTask", "Change the given fields of a task"), s.updateTask)

	route(s, access.Read, op("GET /memories", "listMemories", "Recall a project's memories"), s.listMemories)
	route(s, access.Write, op("POST /memories", "createMemory", "Save a memory"), withBody(s, worklog.Log.Remember))
	route(s, access.Write, op("DELETE /memories/{id}", "deleteMemory", "Forget a memory"),
		audited(s, "memory.delete", withID(s, worklog.Log.Forget)))

	route(s, access.Read, op("GET /rules", "listRules", "List the rules in effect in a project"), s.listRules)
	route(s, access.Write, op("POST /rules", "createRule", "Put a rule into effect"), withBody(s, worklog.Log.AddRule))
	route(s, access.Write, op("DELETE /rules/{id}", "deleteRule", "End a rule"),
		audited(s, "rule.delete", withID(s, worklog.Log.RemoveRule)))

	route(s, access.Read, op("GET /handover", "getHandover",
		"Get the caller's last summary and saved state in a project"), s.getHandover)
	route(s, access.Write, op("PUT /handover/state", "saveState", "Save a coding agent's state"),
		withBody(s, worklog.Log.SaveState))
	route(s, access.Write,
		op("POST /handover/summaries", "endWorkSession", "Save a session's summary and drop its state"),
		withBody(s, worklog.Log.EndSession))
}

// InProject names a project within the caller's workspace.
type InProject struct {
	Project string `query:"project" required:"true" minLength:"1" maxLength:"500" example:"github.com/acme/support" doc:"A project exists from its first use."`
	Person  string `query:"person" maxLength:"320" doc:"Tells apart people who have the same key, or none."`
}

// ProjectItem names a task, a memory or a rule.
type ProjectItem struct {
	InProject
	ID string `path:"id" maxLength:"200"`
}

type projectBody[Body any] struct {
	InProject
	Body Body
}

func (s *Server) worklog(caller access.Caller, in InProject) worklog.Log {
	return worklog.Log{
		Store: s.Store, Masker: s.Masker, Workspace: caller.Workspace, Project: in.Project,
		Key: caller.Name, Person: in.Person,
	}
}

func withID[Out any](
	s *Server, do func(worklog.Log, context.Context, string) (Out, error),
) func(context.Context, access.Caller, *ProjectItem) (Out, error) {
	return func(ctx context.Context, caller access.Caller, in *ProjectItem) (Out, error) {
		return do(s.worklog(caller, in.InProject), ctx, in.ID)
	}
}

func audited[Out any](
	s *Server, action string, do func(context.Context, access.Caller, *ProjectItem) (Out, error),
) func(context.Context, access.Caller, *ProjectItem) (Out, error) {
	return func(ctx context.Context, caller access.Caller, in *ProjectItem) (none Out, err error) {
		if err := s.audit(ctx, caller, action, in.ID); err != nil {
			return none, err
		}
		return do(ctx, caller, in)
	}
}

func withBody[Body, Out any](
	s *Server, do func(worklog.Log, context.Context, Body) (Out, error),
) func(context.Context, access.Caller, *projectBody[Body]) (Out, error) {
	return func(ctx context.Context, caller access.Caller, in *projectBody[Body]) (Out, error) {
		return do(s.worklog(caller, in.InProject), ctx, in.Body)
	}
}

type listTasksInput struct {
	InProject
	page.Request
	State string `query:"state" enum:"open,closed" default:"open" doc:"Closed tasks are the completed and the cancelled."`
}

func (s *Server) listTasks(
	ctx context.Context, caller access.Caller, in *listTasksInput,
) (page.List[apitypes.Task], error) {
	list := s.worklog(caller, in.InProject).OpenTasks
	if in.State == "closed" {
		list = s.worklog(caller, in.InProject).ClosedTasks
	}
	tasks, err := list(ctx)
	if err != nil {
		return page.List[apitypes.Task]{}, err
	}
	return page.Cut(tasks, in.Request)
}

type updateTaskInput struct {
	ProjectItem
	Body apitypes.TaskChange
}

func (s *Server) updateTask(ctx context.Context, caller access.Caller, in *updateTaskInput) (apitypes.Task, error) {
	return s.worklog(caller, in.InProject).UpdateTask(ctx, in.ID, in.Body)
}

type listMemoriesInput struct {
	InProject
	page.Request
	worklog.Recall
}

func (s *Server) listMemories(
	ctx context.Context, caller access.Caller, in *listMemoriesInput,
) (page.List[apitypes.Memory], error) {
	memories, err := s.worklog(caller, in.InProject).Recall(ctx, in.Recall)
	if err != nil {
		return page.List[apitypes.Memory]{}, err
	}
	return page.Cut(memories, in.Request)
}

type listRulesInput struct {
	InProject
	page.Request
}

func (s *Server) listRules(
	ctx context.Context, caller access.Caller, in *listRulesInput,
) (page.List[apitypes.Rule], error) {
	rules, err := s.worklog(caller, in.InProject).Rules(ctx)
	if err != nil {
		return page.List[apitypes.Rule]{}, err
	}
	return page.Cut(rules, in.Request)
}

type getHandoverInput struct {
	InProject
	AgentID string `query:"agent_id" maxLength:"200" doc:"Only this agent's state."`
}

func (s *Server) getHandover(
	ctx context.Context, caller access.Caller, in *getHandoverInput,
) (apitypes.Handover, error) {
	return s.worklog(caller, in.InProject).Handover(ctx, in.AgentID)
}
