package worklog

import (
	"context"
	"slices"
)

// NewRule is an architectural constraint.
type NewRule struct {
	Content string `json:"content" minLength:"1" maxLength:"4000" pattern:"\\S" patternDescription:"some text"`
	Scope   string `json:"scope,omitempty" maxLength:"500" doc:"The file, folder or glob that it holds for. The whole project unless given."`
}

// Rule is a NewRule in effect.
type Rule struct {
	Stamp
	NewRule
}

func (l Log) rules() shelf[Rule] { return shared[Rule](l, "rule") }

// AddRule puts a rule into effect.
func (l Log) AddRule(ctx context.Context, rule NewRule) (Rule, error) {
	return l.rules().create(ctx, l.rules().newID(), rule)
}

// RemoveRule ends a rule.
func (l Log) RemoveRule(ctx context.Context, id string) (Rule, error) {
	return l.rules().remove(ctx, id, "content")
}

// Rules gives those in effect, oldest first.
func (l Log) Rules(ctx context.Context) ([]Rule, error) {
	rules, err := l.rules().list(ctx, 0, "true")
	slices.Reverse(rules)
	return rules, err
}
