package apitypes

import (
	"cmp"
	"slices"

	"github.com/synapsee/synapsee/internal/run/resolve"
)

// Figures are what a session's agents did. Lists are sorted, and agents go by name alone.
type Figures struct {
	Agents           []string     `json:"agents"`
	Tools            []ToolUse    `json:"tools"`
	Delegations      []Delegation `json:"delegations"`
	ModelCalls       int64        `json:"model_calls" doc:"Model calls that succeeded."`
	FailedModelCalls int64        `json:"failed_model_calls"`
	Retrievals       int64        `json:"retrievals" doc:"Failed ones included."`
	FailedRetrievals int64        `json:"failed_retrievals"`
	InputTokens      int64        `json:"input_tokens" doc:"Cached tokens included."`
	OutputTokens     int64        `json:"output_tokens" doc:"Reasoning tokens included."`
	// Tokens splits the two counts above into disjoint buckets.
	Tokens resolve.Tokens `json:"tokens"`
	Errors int64          `json:"errors" doc:"Failed runs, model calls, tool calls, retrievals and guardrails, and crashes of a workflow around them."`
	Events int64          `json:"events" doc:"Distinct spans and log records."`
}

// ToolUse counts one agent's calls of one tool. Calls includes Failures.
type ToolUse struct {
	Agent    string `json:"agent"`
	Tool     string `json:"tool"`
	Calls    int64  `json:"calls"`
	Failures int64  `json:"failures"`
}

// Delegation counts how often one agent gave work to another.
type Delegation struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Count int64  `json:"count"`
}

// FiguresOf reads the summary of a unit, or the resolve.Sum of several.
func FiguresOf(s *resolve.Summary) Figures {
	f := Figures{Agents: []string{}, Events: s.Events, Errors: s.Crashes + s.Operations.Failures()}
	f.Retrievals, f.FailedRetrievals = s.Operations.Retrievals, s.Operations.FailedRetrievals
	for _, a := range s.Agents {
		f.Agents, f.Errors = append(f.Agents, a.Agent.Name), f.Errors+a.Failures
	}
	f.Agents = slices.Compact(f.Agents)
	for _, m := range s.Models {
		f.ModelCalls += m.Count - m.Failures
		f.FailedModelCalls += m.Failures
		f.Tokens.Add(m.Tokens)
	}
	f.InputTokens, f.OutputTokens, f.Errors = f.Tokens.Input(), f.Tokens.Generated(), f.Errors+f.FailedModelCalls

	tools := pairs[ToolUse]{}
	for _, t := range s.Tools {
		use := tools.at(t.Agent.Name, t.Tool)
		*use = ToolUse{t.Agent.Name, t.Tool, use.Calls + t.Count, use.Failures + t.Failures}
		f.Errors += t.Failures
	}
	delegations := pairs[Delegation]{}
	for _, d := range s.Delegations {
		use := delegations.at(d.From.Name, d.To.Name)
		*use = Delegation{d.From.Name, d.To.Name, use.Count + d.Count}
	}
	f.Tools, f.Delegations = tools.sorted(), delegations.sorted()
	return f
}

// pairs holds a value for each pair of names.
type pairs[T any] map[[2]string]*T

func (p pairs[T]) at(first, second string) *T {
	key := [2]string{first, second}
	if p[key] == nil {
		p[key] = new(T)
	}
	return p[key]
}

func (p pairs[T]) sorted() []T {
	keys := make([][2]string, 0, len(p))
	for key := range p {
		keys = append(keys, key)
	}
	slices.SortFunc(keys, func(a, b [2]string) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	values := make([]T, len(keys))
	for i, key := range keys {
		values[i] = *p[key]
	}
	return values
}
