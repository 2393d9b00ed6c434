package tools

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/checkfiles"
)

type checksInput struct {
	Action   string   `json:"action" enum:"list try save delete backfill list_rules set_rule"`
	ID       string   `json:"id,omitempty" jsonschema:"The check's, such as large-refund; or for set_rule a built-in rule's."`
	Title    string   `json:"title,omitempty"`
	Severity string   `json:"severity,omitempty" enum:"low medium high off default reset" jsonschema:"off, default and reset are for set_rule."`
	Each     string   `json:"each,omitempty" enum:"tool_call model_call session"`
	When     string   `json:"when,omitempty" jsonschema:"CEL that is true of what is wrong. call has agent, tool or model, arguments and result (parsed JSON), text, failed, error, duration_ms, request. before and after are the session's other tool calls. session has its summary's fields, requests and answer."`
	Ask      string   `json:"ask,omitempty" jsonschema:"In place of when, a question for the server's model, where yes is wrong. It costs tokens."`
	Sample   *float64 `json:"sample,omitempty" jsonschema:"With ask, the share of sessions, from 0 to 1."`
	Why      string   `json:"why,omitempty"`
	Fix      string   `json:"fix,omitempty"`
	Disabled bool     `json:"disabled,omitempty"`
	Service  string   `json:"service,omitempty" jsonschema:"Only this service."`
	Period
	Paging
}

const checksDescription = "Manage the team's own checks, whose matches become findings and problems. " +
	"try shows what a saved check, or the one given, matches in recent sessions, and stores nothing: " +
	"do so before save, which replaces the whole check. backfill applies the current checks to past sessions. " +
	"set_rule turns a built-in rule off or sets its severity. " +
	"Example of when: call.tool == 'issue_refund' && call.arguments.amount > 500 && " +
	"!before.exists(c, c.tool == 'request_approval' && !c.failed)"

// Checks is the tool that manages checks.
func Checks(api API) Tool {
	tool := Define("checks", checksDescription, func(ctx context.Context, in checksInput) (string, error) {
		if in.ID == "" && (in.Action == "save" || in.Action == "delete" || in.Action == "set_rule") {
			return "", errors.New(in.Action + " needs an id")
		}
		return in.Page(func(cursor string, out *Text) (next string, err error) {
			switch in.Action {
			case "list":
				err = listChecks(ctx, api, out)
			case "try":
				err = in.try(ctx, api, out)
			case "save":
				err = api.Do(ctx, http.MethodPut, checkfiles.CheckPath(in.ID), in.check(), nil)
				out.Linef("Saved %s. It applies from now on, and with backfill to the past.", in.ID)
			case "delete":
				err = api.Do(ctx, http.MethodDelete, checkfiles.CheckPath(in.ID), nil, nil)
				out.Linef("Removed %s. Its findings stay until their sessions are analysed again.", in.ID)
			case "backfill":
				var done apitypes.CheckBackfill
				path := Path("/checks/backfill", "from", in.From, "to", in.To, "service", in.Service, "cursor", cursor)
				err = api.Do(ctx, http.MethodPost, path, nil, &done)
				out.Linef("%s", done.Verdict())
				next = done.NextCursor
			case "list_rules":
				var rules page.List[apitypes.BuiltinRule]
				rules, err = Get[page.List[apitypes.BuiltinRule]](ctx, api, Path("/builtin-rules"))
				writeRules(out, rules.Items...)
			default:
				var rule apitypes.BuiltinRule
				setting := apitypes.RuleSetting{Rule: in.ID, Service: in.Service, Severity: in.Severity}
				change := checkfiles.SetRule(setting)
				err = api.Do(ctx, change.Method, change.Path, change.Body, &rule)
				writeRules(out, rule)
			}
			return next, err
		})
	})
	tool.Writes, tool.Overwrites = true, true
	return tool
}

func (in checksInput) check() apitypes.Check {
	return apitypes.Check{
		Title: in.Title, Severity: record.Severity(in.Severity), Service: in.Service,
		Each: apitypes.CheckScope(in.Each), When: in.When, Ask: in.Ask, Sample: in.Sample,
		Why: in.Why, Fix: in.Fix, Disabled: in.Disabled,
	}
}

func listChecks(ctx context.Context, api API, out *Text) error {
	list, err := Get[page.List[apitypes.SavedCheck]](ctx, api, Path("/checks"))
	for _, c := range list.Items {
		out.Block(Pairs("id", c.ID, "severity", c.Severity, "each", c.Each, "service", c.Service, "sample", c.Sample,
			"disabled", c.Disabled), c.Title)
		out.Block("  when", c.When)
		out.Block("  ask", c.Ask)
		out.Block("  why", c.Why)
		out.Block("  fix", c.Fix)
		out.Linef("  sessions=%d matched=%d errors=%d", c.Stats.Sessions, c.Stats.Matched, c.Stats.Failed)
		if last := c.Stats.LastError; last != nil {
			out.Block("  last error "+Pairs("session_id", last.SessionID), last.Message)
		}
	}
	if len(list.Items) == 0 {
		out.Linef("The workspace has no checks.")
	}
	return err
}

func (in checksInput) try(ctx context.Context, api API, out *Text) error {
	var body apitypes.Check
	if in.When+in.Ask != "" {
		body = in.check()
	} else if in.ID == "" {
		return errors.New("try needs a saved check's id, or when, or ask")
	}
	var trial apitypes.CheckTrial
	path := "/checks/" + apiclient.Segment(cmp.Or(in.ID, "unsaved")) + "/try"
	err := api.Do(ctx, http.MethodPost, Path(path, "from", in.From, "to", in.To, "service", in.Service), body, &trial)
	out.Linef("%s", trial.Verdict())
	const shown = 10 // a cursor would lead to another trial
	for _, m := range trial.Matches[:min(len(trial.Matches), shown)] {
		out.Block("match "+Pairs("session_id", m.SessionID, "calls", m.Calls)+" "+cite(m.TraceID, m.SpanID), m.What)
	}
	for _, f := range trial.Errors[:min(len(trial.Errors), shown/2)] {
		out.Block("error "+Pairs("session_id", f.SessionID, "calls", f.Calls), f.Message)
	}
	return err
}

func writeRules(out *Text, rules ...apitypes.BuiltinRule) {
	for _, rule := range rules {
		settings := page.Map(rule.Settings, apitypes.RuleSetting.String)
		out.Linef("%s", Pairs("rule", rule.ID, "area", rule.Area, "settings", settings))
	}
}
