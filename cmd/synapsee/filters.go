package main

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
)

// commonFilterFlags select sessions in the same way on every command.
// --model takes no variable, since SYNAPSEE_MODEL names the server's own model.
type commonFilterFlags struct {
	From        string   `placeholder:"TIME" help:"Earliest time: RFC 3339, or a date in UTC."`
	To          string   `placeholder:"TIME" help:"Time before which to stop."`
	Runtime     string   `help:"Only this runtime."`
	User        string   `help:"Only this user."`
	Environment string   `help:"Only this environment."`
	Attribute   []string `sep:"none" placeholder:"KEY=VALUE" help:"Only this value of an attribute, or of a key of metadata. Repeatable."`

	Tool          string   `help:"Only sessions that called this tool."`
	Model         string   `env:"-" help:"Only sessions that called this model."`
	Outcome       string   `help:"Only sessions whose outcome is completed, failed or unknown."`
	Errors        bool     `help:"Only sessions in which something failed."`
	MinCostUSD    string   `name:"min-cost-usd" placeholder:"N" help:"Only sessions that cost at least this."`
	MinDurationMS string   `name:"min-duration-ms" placeholder:"N" help:"Only sessions that took at least this long."`
	MinTokens     string   `placeholder:"N" help:"Only sessions with at least so many tokens."`
	Score         []string `sep:"none" placeholder:"CONDITION" help:"Only sessions whose score meets this, such as passed=false or 'helpfulness<0.5'. Repeatable."`

	State    string   `help:"Only open or closed sessions."`
	Label    []string `sep:"none" help:"Only sessions with this label. Repeatable."`
	Flagged  bool     `help:"Only flagged sessions."`
	Assignee string   `help:"Only this assignee's sessions."`
}

// query joins the flags with further parameters, and leaves out those that are empty.
func (f commonFilterFlags) query(more url.Values) string {
	only := map[bool][]string{true: {"true"}}
	maps.Copy(more, url.Values{
		"from": {f.From}, "to": {f.To}, "runtime": {f.Runtime}, "user": {f.User}, "environment": {f.Environment},
		"attribute": f.Attribute, "tool": {f.Tool}, "model": {f.Model}, "outcome": {f.Outcome},
		"has_errors": only[f.Errors], "min_cost_usd": {f.MinCostUSD}, "min_duration_ms": {f.MinDurationMS},
		"min_tokens": {f.MinTokens}, "score": f.Score,
		"state": {f.State}, "label": f.Label, "flagged": only[f.Flagged], "assignee": {f.Assignee},
	})
	maps.DeleteFunc(more, func(_ string, values []string) bool { return slices.Equal(values, []string{""}) })
	return "?" + more.Encode()
}

// filterFlags add those that `problems` has in a sense of its own.
type filterFlags struct {
	commonFilterFlags `embed:""`
	Agent             string `help:"Only this agent."`
	Service           string `help:"Only this service."`
	Build             string `help:"Only this build."`
}

func (f filterFlags) query(more url.Values) string {
	maps.Copy(more, url.Values{"agent": {f.Agent}, "service": {f.Service}, "build": {f.Build}})
	return f.commonFilterFlags.query(more)
}

// sessionFilterFlags are all the filters of the list of sessions.
type sessionFilterFlags struct {
	Filter   filterFlags `embed:""`
	Q        string      `name:"q" env:"-" placeholder:"TEXT" help:"Only sessions with this in their name or id, or these words in their title."`
	Status   []string    `help:"Only these statuses."`
	Area     string      `help:"Only sessions with a finding in this area."`
	Severity string      `help:"Only sessions with a finding of this severity."`
	Kind     string      `help:"Only observed sessions, or only talks: observed or talk."`
	Sort     string      `placeholder:"BY" help:"started, cost_usd, duration_ms, tokens, risk or score.NAME, the least first. --sort=-cost_usd puts the greatest first."`
	View     string      `help:"Start from the filters of this saved view."`
}

// resolve lays the flags that are set over the saved view's parameters.
func (f sessionFilterFlags) resolve(ctx context.Context, server apiclient.Options) (url.Values, error) {
	query := url.Values{}
	if f.View != "" {
		var overview apitypes.InboxOverview
		if err := server.Do(ctx, http.MethodGet, inboxPath, nil, &overview); err != nil {
			return nil, err
		}
		i := slices.IndexFunc(overview.Views, func(v apitypes.SavedView) bool { return v.ID == f.View })
		if i < 0 {
			return nil, fmt.Errorf("no view %q: `synapsee inbox views` lists them", f.View)
		}
		query, _ = url.ParseQuery(overview.Views[i].Query) // the server has checked it
	}
	set, _ := url.ParseQuery(f.Filter.query(url.Values{ // it was just encoded
		"q": {f.Q}, "status": f.Status, "area": {f.Area}, "severity": {f.Severity}, "kind": {f.Kind}, "sort": {f.Sort},
	})[1:])
	maps.Copy(query, set)
	return query, nil
}

type filtersCommand struct {
	Attribute string            `arg:"" optional:"" help:"A key: list its values."`
	Client    apiclient.Options `embed:""`
}

func (c *filtersCommand) Run(ctx context.Context) error {
	path := "/api/v1/filters?" + url.Values{"attribute": {c.Attribute}}.Encode()
	if c.Attribute != "" {
		return show(ctx, c.Client, path, cli.AttributeValues)
	}
	return show(ctx, c.Client, path, cli.FilterValues)
}
