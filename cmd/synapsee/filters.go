package main

import (
	"maps"
	"net/url"
	"slices"
)

// filterFlags narrow by time, and by who and where.
type filterFlags struct {
	From        string   `placeholder:"TIME" help:"Earliest time: RFC 3339, or a date in UTC."`
	To          string   `placeholder:"TIME" help:"Time before which to stop."`
	Runtime     string   `help:"Only this runtime."`
	Agent       string   `help:"Only this agent."`
	User        string   `help:"Only this user."`
	Service     string   `help:"Only this service."`
	Environment string   `help:"Only this environment."`
	Build       string   `help:"Only this build."`
	Attribute   []string `sep:"none" placeholder:"KEY=VALUE" help:"Only this value of a session attribute. Repeatable."`
}

// query joins the flags with further parameters, and leaves out those that are empty.
func (f filterFlags) query(more url.Values) string {
	maps.Copy(more, url.Values{
		"from": {f.From}, "to": {f.To}, "runtime": {f.Runtime}, "agent": {f.Agent}, "user": {f.User},
		"service": {f.Service}, "environment": {f.Environment}, "build": {f.Build}, "attribute": f.Attribute,
	})
	maps.DeleteFunc(more, func(_ string, values []string) bool { return slices.Equal(values, []string{""}) })
	return "?" + more.Encode()
}

// sessionFilterFlags are all the filters of the list of sessions.
type sessionFilterFlags struct {
	Filter   filterFlags `embed:""`
	Tool     string      `help:"Only sessions that called this tool."`
	Errors   bool        `help:"Only sessions in which something failed."`
	State    string      `help:"Only open or closed sessions."`
	Status   []string    `help:"Only these statuses."`
	Label    []string    `sep:"none" help:"Only sessions with this label. Repeatable."`
	Flagged  bool        `help:"Only flagged sessions."`
	Assignee string      `help:"Only this assignee's sessions."`
	Area     string      `help:"Only sessions with a finding in this area."`
	Severity string      `help:"Only sessions with a finding of this severity."`
	Kind     string      `help:"Only observed sessions, or only talks: observed or talk."`
	Score    []string    `sep:"none" placeholder:"CONDITION" help:"Only sessions whose score meets this, such as passed=false or 'helpfulness<0.5'. Repeatable."`
	Sort     string      `placeholder:"BY" help:"risk or score.NAME: the sessions that have one, the least first. --sort=-risk puts the greatest first."`
}

// query lays the flags that are set over other parameters.
func (f sessionFilterFlags) query(under url.Values) string {
	only := map[bool][]string{true: {"true"}}
	set, _ := url.ParseQuery(f.Filter.query(url.Values{ // it was just encoded
		"tool": {f.Tool}, "has_errors": only[f.Errors], "state": {f.State}, "status": f.Status, "label": f.Label,
		"flagged":  only[f.Flagged],
		"assignee": {f.Assignee}, "area": {f.Area}, "severity": {f.Severity}, "kind": {f.Kind},
		"score": f.Score, "sort": {f.Sort},
	})[1:])
	maps.Copy(under, set)
	return "?" + under.Encode()
}
