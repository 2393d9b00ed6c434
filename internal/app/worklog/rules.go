package worklog

import (
	"context"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
)

func (l Log) rules() shelf[apitypes.Rule] { return shared[apitypes.Rule](l, "rule") }

// AddRule puts a rule into effect.
func (l Log) AddRule(ctx context.Context, rule apitypes.NewRule) (apitypes.Rule, error) {
	return l.rules().create(ctx, l.rules().newID(), rule)
}

// RemoveRule ends a rule.
func (l Log) RemoveRule(ctx context.Context, id string) (apitypes.Rule, error) {
	return l.rules().remove(ctx, id, "content")
}

// Rules gives those in effect, oldest first.
func (l Log) Rules(ctx context.Context) ([]apitypes.Rule, error) {
	rules, err := l.rules().list(ctx, 0, "true")
	slices.Reverse(rules)
	return rules, err
}
