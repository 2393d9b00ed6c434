package apitypes

import (
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// CountedRange is the time in which the calls that were added up started.
type CountedRange struct {
	From    time.Time `json:"from,omitzero" doc:"The range as it was counted."`
	To      time.Time `json:"to,omitzero" doc:"Exclusive."`
	Widened bool      `json:"widened,omitempty" doc:"An end was moved out to a whole hour, since only hourly figures remain of a session that runs across it."`
}

// UsageReport is tokens and cost in groups.
type UsageReport struct {
	CountedRange
	GroupBy []string      `json:"group_by"`
	Rows    []UsageRow    `json:"rows" doc:"The costliest first."`
	Total   pricing.Spend `json:"total"`
}

// UsageRow is one group.
type UsageRow struct {
	Group   []string `json:"group" doc:"A value for each of group_by; empty where the events state none."`
	Service string   `json:"service,omitempty" doc:"Given only where it tells apart agents of one name."`
	pricing.Spend
}

// Labels gives a row's group as people should read it.
func (r UsageReport) Labels(row UsageRow) []string {
	labels := slices.Clone(row.Group)
	if at := slices.Index(r.GroupBy, "agent"); at >= 0 {
		labels[at] = AgentLabel(labels[at], row.Service)
	}
	return labels
}

// AgentLabel is an agent's name, with its service unless that is empty.
func AgentLabel(name, service string) string {
	if service == "" {
		return name
	}
	return name + " (" + service + ")"
}

// Namesakes gives the names that agents of several services have.
func Namesakes(agents []resolve.Agent) map[string]bool {
	services, shared := map[string]string{}, map[string]bool{}
	for _, agent := range agents {
		if service, seen := services[agent.Name]; seen && service != agent.Service {
			shared[agent.Name] = true
		}
		services[agent.Name] = agent.Service
	}
	return shared
}

// AgentList is a page of agents.
type AgentList struct {
	page.List[AgentStats]
	CountedRange
}

// ToolList is a page of tools.
type ToolList struct {
	page.List[ToolStats]
	CountedRange
}

// Activity is an agent's runs, or a tool's calls.
type Activity struct {
	Calls       int64   `json:"calls" doc:"An agent's runs or a tool's calls, failures included."`
	Failures    int64   `json:"failures"`
	FailureRate float64 `json:"failure_rate" doc:"From 0 to 1."`
	P50MS       float64 `json:"p50_ms" doc:"Percentiles of duration are within 7%, and 0 without calls."`
	P90MS       float64 `json:"p90_ms"`
	P95MS       float64 `json:"p95_ms"`
	P99MS       float64 `json:"p99_ms"`
}

// AgentStats is one agent's totals, and the same over time.
type AgentStats struct {
	resolve.Agent
	Activity
	pricing.Spend
	Series []AgentPoint `json:"series" doc:"Oldest first, without the intervals in which nothing happened."`
}

// AgentPoint is an agent in the interval that starts at Time.
type AgentPoint struct {
	Time time.Time `json:"time"`
	Activity
	pricing.Spend
}

// ToolStats is one tool's totals, and the same over time.
type ToolStats struct {
	Name   string   `json:"name"`
	Agents []string `json:"agents" doc:"Those that called it."`
	Activity
	Series []ToolPoint `json:"series" doc:"Oldest first, without the intervals in which nothing happened."`
}

// ToolPoint is a tool in the interval that starts at Time.
type ToolPoint struct {
	Time time.Time `json:"time"`
	Activity
}
