package tools

import (
	"fmt"
	"strings"
)

// Filters select sessions, in the same way in every tool. Only list_sessions explains them, which saves tokens.
type Filters struct {
	Period
	Agent         string  `json:"agent,omitempty"`
	Tool          string  `json:"tool,omitempty"`
	Model         string  `json:"model,omitempty"`
	Runtime       string  `json:"runtime,omitempty"`
	Service       string  `json:"service,omitempty"`
	User          string  `json:"user,omitempty"`
	Environment   string  `json:"environment,omitempty"`
	Build         string  `json:"build,omitempty"`
	Attribute     string  `json:"attribute,omitempty" jsonschema:"As KEY=VALUE."`
	Outcome       string  `json:"outcome,omitempty" enum:"completed failed unknown"`
	HasErrors     *bool   `json:"has_errors,omitempty"`
	MinCostUSD    float64 `json:"min_cost_usd,omitempty"`
	MinDurationMS float64 `json:"min_duration_ms,omitempty"`
	MinTokens     int64   `json:"min_tokens,omitempty"`
	Score         string  `json:"score,omitempty"`
}

// Path is the function Path, with the filters added.
func (f Filters) Path(route string, pairs ...string) string {
	pairs = append(pairs, "from", f.From, "to", f.To, "agent", f.Agent, "tool", f.Tool, "model", f.Model,
		"runtime", f.Runtime, "service", f.Service, "user", f.User, "environment", f.Environment, "build", f.Build,
		"outcome", f.Outcome, "min_cost_usd", unlessZero(f.MinCostUSD), "min_duration_ms", unlessZero(f.MinDurationMS),
		"min_tokens", unlessZero(f.MinTokens))
	if f.HasErrors != nil {
		pairs = append(pairs, "has_errors", fmt.Sprint(*f.HasErrors))
	}
	for attribute := range strings.SplitSeq(f.Attribute, "\n") {
		pairs = append(pairs, "attribute", attribute)
	}
	for score := range strings.SplitSeq(f.Score, "\n") {
		pairs = append(pairs, "score", score)
	}
	return Path(route, pairs...)
}

func unlessZero[N int64 | float64](n N) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(n)
}
