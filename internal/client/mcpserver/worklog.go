package mcpserver

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/tools"
)

func writeList[Item any](out *tools.Text, list page.List[Item], none string, write func(*tools.Text, Item)) {
	for _, item := range list.Items {
		write(out, item)
	}
	if len(list.Items) == 0 {
		out.Linef("%s", none)
	}
}

// list gives a page of one of the project's lists.
func list[Item any](
	ctx context.Context, s *session, paging tools.Paging, none string, write func(*tools.Text, Item), route string,
	query ...string,
) (string, error) {
	return paging.Page(func(cursor string, out *tools.Text) (string, error) {
		found, err := tools.Get[page.List[Item]](ctx, s.api, s.path(route, append(query, "cursor", cursor)...))
		writeList(out, found, none, write)
		return found.NextCursor, err
	})
}

// change sends a write, and fills in done with the id of what was written.
func (s *session) change(ctx context.Context, method, route string, body any, done string) (string, error) {
	var item apitypes.Stamp
	if err := s.api.Do(ctx, method, s.path(route), body, &item); err != nil {
		return "", err
	}
	return fmt.Sprintf(done, item.ID), nil
}

// need takes the names and values of the arguments that an action cannot do without.
func need(action string, pairs ...string) error {
	for i := 0; i < len(pairs); i += 2 {
		if strings.TrimSpace(pairs[i+1]) == "" {
			return fmt.Errorf("the action %s needs %s", action, pairs[i])
		}
	}
	return nil
}

type memoryInput struct {
	Action      string   `json:"action" enum:"save recall forget"`
	EpisodeType string   `json:"episode_type,omitempty" jsonschema:"Such as decision, failure, pattern or note."`
	Content     string   `json:"content,omitempty" jsonschema:"What to save; for recall, the words to look for."`
	Tags        []string `json:"tags,omitempty" jsonschema:"Such as names of files and functions. recall gives those that have them all."`
	MemoryID    string   `json:"memory_id,omitempty" jsonschema:"For forget."`
	tools.Paging
}

func (s *session) memory() tools.Tool {
	return tools.Define("memory", "Save and recall what is worth knowing about this project next time: decisions and "+
		"their reasons, failures, patterns. Shared with the team.",
		func(ctx context.Context, in memoryInput) (string, error) {
			switch in.Action {
			case "save":
				if err := need(in.Action, "content", in.Content); err != nil {
					return "", err
				}
				return s.change(ctx, http.MethodPost, "/memories", apitypes.NewMemory{
					EpisodeType: in.EpisodeType, Content: in.Content, Tags: in.Tags,
				}, "Saved memory_id=%s")
			case "forget":
				if err := need(in.Action, "memory_id", in.MemoryID); err != nil {
					return "", err
				}
				return s.change(ctx, http.MethodDelete, "/memories/"+apiclient.Segment(in.MemoryID), nil,
					"Forgot memory_id=%s")
			}
			query := []string{"q", in.Content, "episode_type", in.EpisodeType}
			for _, tag := range in.Tags {
				query = append(query, "tag", tag)
			}
			return list(ctx, s, in.Paging, "No memory matches.", writeMemory, "/memories", query...)
		})
}

func writeMemory(out *tools.Text, m apitypes.Memory) {
	out.Block(tools.Pairs("memory_id", m.ID, "episode_type", m.EpisodeType, "tags", m.Tags, "saved", m.Created),
		m.Content)
}

type rulesInput struct {
	Action  string `json:"action" enum:"list add remove"`
	Content string `json:"content,omitempty" jsonschema:"For add: the constraint, in a sentence or two."`
	Scope   string `json:"scope,omitempty" jsonschema:"For add: the file, folder or glob that it holds for, unless it is the whole project."`
	RuleID  string `json:"rule_id,omitempty" jsonschema:"For remove."`
	tools.Paging
}

func (s *session) rules() tools.Tool {
	return tools.Define("rules", "The architectural constraints in effect in this project: list, add (content, "+
		"scope) or remove (rule_id). Change them only when the user says so.",
		func(ctx context.Context, in rulesInput) (string, error) {
			switch in.Action {
			case "add":
				if err := need(in.Action, "content", in.Content); err != nil {
					return "", err
				}
				return s.change(ctx, http.MethodPost, "/rules",
					apitypes.NewRule{Content: in.Content, Scope: in.Scope}, "Added rule_id=%s")
			case "remove":
				if err := need(in.Action, "rule_id", in.RuleID); err != nil {
					return "", err
				}
				return s.change(ctx, http.MethodDelete, "/rules/"+apiclient.Segment(in.RuleID),
					nil, "Removed rule_id=%s")
			}
			return list(ctx, s, in.Paging, "No rules are in effect.", writeRule, "/rules")
		})
}

func writeRule(out *tools.Text, r apitypes.Rule) {
	out.Block(tools.Pairs("rule_id", r.ID, "scope", r.Scope), r.Content)
}
