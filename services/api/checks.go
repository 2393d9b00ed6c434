package api

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
)

func (s *Server) checkRoutes() {
	route(s, access.Read, op("GET /checks", "listChecks", "List the checks, and how each has fared"), s.listChecks)
	route(s, access.Read, op("GET /checks/{id}", "getCheck", "Get a check"), s.getCheck)
	route(s, access.Write, op("PUT /checks/{id}", "saveCheck", "Add or replace a check"), s.saveCheck)
	route(s, access.Write, op("DELETE /checks/{id}", "deleteCheck", "Remove a check"), s.deleteCheck)
	o := op("POST /checks/{id}/try", "tryCheck", "Apply a check to recent sessions, and store nothing")
	o.Description = "The body is `{}` for the saved check, or an unsaved one. One with `ask` needs the role `write`."
	route(s, access.Read, o, s.tryCheck)
	o = op("POST /checks/backfill", "backfillChecks", "Apply the current checks to past sessions")
	o.Description = "It takes some hundreds, the latest first. Repeat it with `next_cursor` until that is empty."
	route(s, access.Write, o, s.backfillChecks)

	route(s, access.Read, op("GET /builtin-rules", "listBuiltinRules", "List the built-in rules, with their settings"),
		s.listBuiltinRules)
	route(s, access.Write, op("PUT /builtin-rules/{id}", "setBuiltinRule", "Turn a rule off, or set its severity"),
		s.setBuiltinRule)
	route(s, access.Write, op("DELETE /builtin-rules/{id}", "resetBuiltinRule", "Take a rule's setting away"),
		s.resetBuiltinRule)
}

// refusal tells a program where a check's mistake is.
func refusal(m *checks.Mistake) huma.StatusError {
	detail := &huma.ErrorDetail{Location: "body." + m.Field, Message: m.Message}
	if m.Line > 0 {
		detail.Value = map[string]int{"line": m.Line, "column": m.Column}
	}
	return huma.Error422UnprocessableEntity(m.Error(), detail)
}

// CheckPath names a check, or a built-in rule.
type CheckPath struct {
	ID string `path:"id" maxLength:"200"`
}

// CheckPage holds all that a workspace may have, unless the caller asks for less.
type CheckPage struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"1000"`
	Cursor string `query:"cursor" doc:"The next_cursor of the page before."`
}

func (s *Server) listChecks(
	ctx context.Context, caller access.Caller, in *CheckPage,
) (list page.List[apitypes.SavedCheck], err error) {
	all, err := s.app.Checks.List(ctx, caller.Workspace)
	if err != nil {
		return list, err
	}
	return page.Cut(all, page.Request(*in))
}

func (s *Server) getCheck(ctx context.Context, caller access.Caller, in *CheckPath) (apitypes.SavedCheck, error) {
	return s.app.Checks.Get(ctx, caller.Workspace, in.ID)
}

type saveCheckInput struct {
	CheckPath
	Body apitypes.SavedCheck
}

func (s *Server) saveCheck(
	ctx context.Context, caller access.Caller, in *saveCheckInput,
) (saved apitypes.SavedCheck, err error) {
	if cmp.Or(in.Body.ID, in.ID) != in.ID {
		return saved, &checks.Mistake{Field: "id", Message: "it differs from the one in the path"}
	}
	in.Body.ID = in.ID
	check, err := s.app.Checks.Compile(in.Body.Check)
	if err == nil {
		err = s.audit(ctx, caller, "check.save", in.ID)
	}
	if err != nil {
		return saved, err
	}
	return s.app.Checks.Put(ctx, caller.Workspace, check)
}

func (s *Server) deleteCheck(ctx context.Context, caller access.Caller, in *CheckPath) (apitypes.SavedCheck, error) {
	check, err := s.app.Checks.Get(ctx, caller.Workspace, in.ID)
	if err == nil {
		err = s.audit(ctx, caller, "check.delete", in.ID)
	}
	if err == nil {
		err = s.app.Checks.Delete(ctx, caller.Workspace, in.ID)
	}
	return check, err
}

// CheckedSessions narrows the sessions that checks are applied to.
type CheckedSessions struct {
	TimeRange
	AllFilters
}

func (in CheckedSessions) filter() sessions.Filter {
	filter := in.selected
	filter.From, filter.To = in.from, in.to
	return filter
}

type tryCheckInput struct {
	CheckPath
	CheckedSessions
	Limit int `query:"limit" minimum:"1" maximum:"1000" doc:"How many of the latest sessions. Default: 1,000, or with ask 5 of at most 20."`
	Body  *apitypes.SavedCheck
}

func (s *Server) tryCheck(
	ctx context.Context, caller access.Caller, in *tryCheckInput,
) (trial apitypes.CheckTrial, err error) {
	given := *cmp.Or(in.Body, new(apitypes.SavedCheck))
	if given.Check == (apitypes.Check{ID: given.ID}) {
		given, err = s.app.Checks.Get(ctx, caller.Workspace, in.ID)
	}
	if err == nil && given.Ask != "" {
		err = caller.Role.Require(access.Write) // it spends tokens
	}
	if err != nil {
		return trial, err
	}
	given.ID, given.Disabled = in.ID, false
	check, err := s.app.Checks.Compile(given.Check)
	if err != nil {
		return trial, err
	}
	return s.app.Checks.Try(ctx, caller.Workspace, check, in.filter(), in.Limit)
}

type backfillChecksInput struct {
	CheckedSessions
	Cursor string `query:"cursor" doc:"The next_cursor of the answer before."`
}

func (s *Server) backfillChecks(
	ctx context.Context, caller access.Caller, in *backfillChecksInput,
) (apitypes.CheckBackfill, error) {
	if in.Cursor == "" {
		if err := s.audit(ctx, caller, "check.backfill", caller.Workspace); err != nil {
			return apitypes.CheckBackfill{}, err
		}
	}
	return s.app.Checks.Backfill(ctx, caller.Workspace, in.filter(), in.Cursor)
}

func (s *Server) listBuiltinRules(
	ctx context.Context, caller access.Caller, in *CheckPage,
) (list page.List[apitypes.BuiltinRule], err error) {
	all, err := s.app.Checks.Rules(ctx, caller.Workspace)
	if err != nil {
		return list, err
	}
	return page.Cut(all, page.Request(*in))
}

type setBuiltinRuleInput struct {
	CheckPath
	Body apitypes.RuleSetting
}

func (s *Server) setBuiltinRule(
	ctx context.Context, caller access.Caller, in *setBuiltinRuleInput,
) (apitypes.BuiltinRule, error) {
	in.Body.Rule = in.ID
	if err := checks.ValidateSetting(in.Body); err != nil {
		return apitypes.BuiltinRule{}, err
	}
	return s.changeRule(ctx, caller, in.Body)
}

type resetBuiltinRuleInput struct {
	CheckPath
	Service string `query:"service" doc:"The setting for this service. Default: that for the workspace."`
}

func (s *Server) resetBuiltinRule(
	ctx context.Context, caller access.Caller, in *resetBuiltinRuleInput,
) (apitypes.BuiltinRule, error) {
	setting := apitypes.RuleSetting{Rule: in.ID, Service: in.Service}
	if err := checks.ValidateSetting(setting); errors.Is(err, checks.ErrNoRule) {
		return apitypes.BuiltinRule{}, err
	}
	return s.changeRule(ctx, caller, setting)
}

func (s *Server) changeRule(
	ctx context.Context, caller access.Caller, setting apitypes.RuleSetting,
) (rule apitypes.BuiltinRule, err error) {
	action := "builtin_rule." + cmp.Or(setting.Severity, "reset")
	err = s.audit(ctx, caller, action, strings.TrimSpace(setting.Rule+" "+setting.Service))
	if err == nil {
		err = s.app.Checks.SetRule(ctx, caller.Workspace, setting)
	}
	if err != nil {
		return rule, err
	}
	all, err := s.app.Checks.Rules(ctx, caller.Workspace)
	return all[slices.IndexFunc(all, func(r apitypes.BuiltinRule) bool { return r.ID == setting.Rule })], err
}
