package checks

import (
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/apitypes"
)

// Set is a workspace's checks, and what it has changed of the built-in rules. The zero value changes nothing.
type Set struct {
	Checks   []*Check
	Settings []apitypes.RuleSetting
	// OptIn is a service that only the checks which name it cover.
	OptIn string
	// Scores has each session's, by its id, and is nil where there are none to be had. See ReadsScores.
	Scores map[string]map[string]any
}

// Empty tells whether the set changes nothing.
func (s Set) Empty() bool { return len(s.Checks)+len(s.Settings) == 0 }

// For gives the part that is in effect for a service. Its settings are one for each rule that is changed.
func (s Set) For(service string) Set {
	part := Set{Checks: make([]*Check, 0, len(s.Checks)), Scores: s.Scores}
	for _, c := range s.Checks {
		if !c.Disabled && (c.Service == "" && (s.OptIn == "" || service != s.OptIn) || c.Service == service) {
			part.Checks = append(part.Checks, c)
		}
	}
	for _, setting := range s.Settings {
		overrides := func(o apitypes.RuleSetting) bool { return o.Rule == setting.Rule && o.Service == service }
		applies := setting.Service == service || setting.Service == "" && !slices.ContainsFunc(s.Settings, overrides)
		if applies && setting.Severity != "default" {
			part.Settings = append(part.Settings, setting)
		}
	}
	return part
}

// ReadsScores tells whether a check needs Scores.
func (s Set) ReadsScores() bool {
	return slices.ContainsFunc(s.Checks, func(c *Check) bool { return c.expression != nil && c.expression.readsScores })
}

// Digest changes with anything that could change a session's record. That of an empty set is 0.
func (s Set) Digest(session string) (sum uint64) {
	for _, c := range s.Checks {
		sum += c.digest
	}
	if len(s.Scores[session]) > 0 && s.ReadsScores() {
		sum += xxh3.HashString(fmt.Sprintf("%#v", s.Scores[session])) // which sorts the keys
	}
	for _, setting := range s.Settings {
		sum += xxh3.HashString(fmt.Sprintln(setting.Rule, setting.Severity))
	}
	return sum
}

// Questions gives the checks that ask a model.
func (s Set) Questions() (asking []*Check) {
	for _, c := range s.Checks {
		if c.Ask != "" {
			asking = append(asking, c)
		}
	}
	return asking
}

// Apply gives the result of each check that has an expression.
func (s Set) Apply(session Session) []Result {
	if len(s.Checks) == 0 {
		return nil
	}
	v := newView(session, s.Scores)
	results := make([]Result, 0, len(s.Checks))
	for _, c := range s.Checks {
		if c.Ask != "" {
			continue
		}
		results = append(results, Result{Check: c})
		result := &results[len(results)-1]
		if c.broken != nil {
			result.Fail(nil, 1, fmt.Sprint("the check is no longer valid: ", c.broken))
			continue
		}
		c.expression.apply(v, result)
	}
	return results
}
