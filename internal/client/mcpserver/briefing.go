package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/client/tools"
)

// briefingTimeout keeps a server that hangs from holding up the start of a session.
const briefingTimeout = 5 * time.Second

// briefed is what an agent has been told on this connection.
type briefed struct {
	// sections has those that it was sent to their end.
	sections map[string]string
	// reply is the last briefing, and read those of its pages that were asked for.
	reply []section
	read  string
}

type sessionInitInput struct {
	AgentID string `json:"agent_id,omitempty" jsonschema:"A name that you keep through restarts. It restores your saved state, and later calls leave out what has not changed."`
	tools.Paging
}

func (s *session) sessionInit() tools.Tool {
	return tools.Define("session_init", "Start here. Gives the project, how to use these tools at its scale, the "+
		"state of git, pending tasks, rules, the last session's summary and any saved state.",
		func(ctx context.Context, in sessionInitInput) (string, error) {
			var sections []section
			if in.Cursor == "" {
				var err error
				sections, err = s.briefing(ctx, in.AgentID)
				if err != nil {
					return "", err
				}
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.agents[in.AgentID] == nil || in.AgentID == "" && in.Cursor == "" {
				s.agents[in.AgentID] = &briefed{sections: map[string]string{}}
			}
			return s.agents[in.AgentID].tell(sections, in.Paging)
		})
}

func (b *briefed) tell(sections []section, paging tools.Paging) (string, error) {
	if sections != nil {
		var changed []section
		var unchanged []string
		for _, s := range sections {
			if s.err == nil && b.sections[s.title] == s.text {
				unchanged = append(unchanged, strings.ToLower(s.title))
			} else if s.err == nil {
				changed = append(changed, s)
			}
		}
		notes := missing(sections)
		if unchanged != nil {
			notes += "Unchanged since your last call: " + strings.Join(unchanged, ", ") + ".\n"
		}
		b.reply, b.read = append([]section{{text: notes}}, changed...), ""
	}
	reply, err := paging.Whole(func(out *tools.Text) error {
		for _, s := range b.reply {
			if s.title != "" {
				out.Linef("## %s", s.title)
			}
			out.WriteString(s.text)
		}
		return nil
	})
	b.read += tools.WithoutCursor(reply)
	for _, s := range b.reply {
		if strings.Contains(b.read, "## "+s.title+"\n"+strings.TrimSpace(s.text)) {
			b.sections[s.title] = s.text
		}
	}
	return reply, err
}

func (s *session) briefing(ctx context.Context, agentID string) ([]section, error) {
	handover := sync.OnceValues(func() (apitypes.Handover, error) {
		ctx, cancel := context.WithTimeout(ctx, briefingTimeout)
		defer cancel()
		return tools.Get[apitypes.Handover](ctx, s.api, s.path("/handover", "agent_id", agentID))
	})
	others := []section{
		{title: "Working state", write: s.writeWorkingState},
		{title: "Pending tasks", write: s.writePendingTasks},
		{title: "Rules", write: s.writeRules},
		{title: "Last session", write: func(_ context.Context, out *tools.Text) error {
			h, err := handover()
			if h.Summary == nil {
				out.Linef("None.")
			} else {
				out.Block(tools.Pairs("agent_id", h.Summary.AgentID, "ended", h.Summary.Created), h.Summary.Summary)
			}
			return err
		}},
		{title: "Saved state", write: func(_ context.Context, out *tools.Text) error {
			h, err := handover()
			for _, state := range h.States {
				out.Block(tools.Pairs("agent_id", state.AgentID, "saved", state.Created), state.State)
			}
			if len(h.States) == 0 {
				out.Linef("None.")
			}
			return err
		}},
	}
	var gathered sync.WaitGroup
	gathered.Go(func() { gather(ctx, briefingTimeout, others) })
	snapshot, err := s.index.Snapshot(ctx)
	gathered.Wait()
	if err != nil {
		return nil, err
	}
	id := snapshot.Identity()
	var project tools.Text
	project.Block("name", cmp.Or(id.Name, filepath.Base(string(s.checkout))))
	project.Block("language", cmp.Or(strings.Join(id.Languages, ", "), "none"))
	project.Block("framework", cmp.Or(strings.Join(id.Frameworks, ", "), "none known"))
	// The exact size would make this section new after every edit.
	project.Block("scale", id.Scale)
	project.Block("root", string(s.checkout))
	project.Block("on the server as", s.project)
	project.WriteString(partialNote(snapshot))
	return append([]section{
		{title: "Project", text: project.String()}, {title: "Guidance", text: guidance(id.Scale)},
	}, others...), nil
}

func guidance(scale string) string {
	return map[string]string{
		"micro": "Under 2,000 lines: read the files directly. Use get_context for the memories and rules that bear " +
			"on a change.",
		"small": "Under 20,000 lines: use search to find a name, then read its file. " +
			"Use get_context for callers before you change a signature.",
		"medium": `Under 200,000 lines: start each task with get_context(mode="intent"), and read only the line ranges that it gives. Check callers before an edit.`,
		"large":  `Over 200,000 lines: do not browse. Start with get_context(mode="intent"), narrow search by kind and Owner.name, and split the work into tasks.`,
	}[scale] + "\n" +
		`For a failure use get_context(intent="debug"). Save decisions and dead ends with memory, and progress with tasks(action="save_state"). Finish with end_session.` + "\n"
}

func (s *session) writeWorkingState(ctx context.Context, out *tools.Text) error {
	const shown = 30
	state, ok := s.checkout.State(ctx)
	if !ok {
		out.Linef("git knows no repository here.")
		return nil
	}
	out.Block("branch", state.Branch)
	for _, commit := range state.Commits {
		out.Block("commit", tools.Clip(commit, 160))
	}
	out.Linef("modified files: %d", len(state.Modified))
	for _, line := range state.Modified[:min(len(state.Modified), shown)] {
		out.Linef("  %s", line)
	}
	if len(state.Modified) > shown {
		out.Linef("  and more: see git status")
	}
	return nil
}

func (s *session) writePendingTasks(ctx context.Context, out *tools.Text) error {
	next, err := s.writePending(ctx, out, "10", "", "None.", func(out *tools.Text, task apitypes.Task) {
		task.Description, task.Outcome = tools.Clip(task.Description, 200), tools.Clip(task.Outcome, 200)
		writeTask(out, task)
	})
	if next != "" {
		out.Linef(`There are more: tasks(action="pending").`)
	}
	return err
}

func (s *session) writeRules(ctx context.Context, out *tools.Text) error {
	list, err := tools.Get[page.List[apitypes.Rule]](ctx, s.api, s.path("/rules", "limit", "50"))
	writeList(out, list, "None.", writeRule)
	if list.NextCursor != "" {
		out.Linef(`There are more: rules(action="list").`)
	}
	return err
}

type endSessionInput struct {
	AgentID string `json:"agent_id"`
	Summary string `json:"summary" jsonschema:"What was done and what is left, for whoever goes on."`
}

func (s *session) endSession() tools.Tool {
	return tools.Define("end_session", "End the working session. Saves a summary for this person's next session_init "+
		"in this project, and drops the agent's saved state.",
		func(ctx context.Context, in endSessionInput) (string, error) {
			if err := s.api.Do(ctx, http.MethodPost, s.path("/handover/summaries"),
				apitypes.NewWorkSummary(in), nil); err != nil {
				return "", errors.Join(errors.New("the summary was not saved"), err)
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.agents, in.AgentID)
			return "Session ended. The summary will be in your next session_init.", nil
		})
}
