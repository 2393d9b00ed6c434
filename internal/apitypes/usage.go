package apitypes

import (
	"time"

	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// UsageReport is tokens and cost in groups.
type UsageReport struct {
	From    time.Time     `json:"from,omitzero" doc:"The range as it was counted: in whole hours."`
	To      time.Time     `json:"to,omitzero"`
	GroupBy []string      `json:"group_by"`
	Rows    []UsageRow    `json:"rows" doc:"The costliest first."`
	Total   pricing.Spend `json:"total"`
}

// UsageRow is one group.
type UsageRow struct {
	Group []string `json:"group" doc:"A value for each of group_by; empty where the events state none."`
	pricing.Spend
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
