// Package checkfiles brings a server's checks in line with the YAML files of a repository.
package checkfiles

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"

	"github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/client/apiclient"
)

// Read gives all that some files have, of which "-" is stdin. Its error tells of every mistake.
func Read(stdin io.Reader, paths ...string) (set checks.Set, err error) {
	for _, path := range paths {
		var content []byte
		var failure error
		if path == "-" {
			content, failure = io.ReadAll(stdin)
		} else {
			content, failure = os.ReadFile(path)
		}
		if failure == nil {
			failure = set.AddFile(path, content)
		}
		err = errors.Join(err, failure)
	}
	return set, err
}

// Saved gives what a server has.
func Saved(
	ctx context.Context, server apiclient.Options,
) (_ []apitypes.Check, settings []apitypes.RuleSetting, _ error) {
	var saved page.List[apitypes.SavedCheck]
	var rules page.List[apitypes.BuiltinRule]
	err := server.Do(ctx, http.MethodGet, "/api/v1/checks", nil, &saved)
	if err == nil {
		err = server.Do(ctx, http.MethodGet, "/api/v1/builtin-rules", nil, &rules)
	}
	for _, rule := range rules.Items {
		settings = append(settings, rule.Settings...)
	}
	return page.Map(saved.Items, func(c apitypes.SavedCheck) apitypes.Check { return c.Check }), settings, err
}

// Change is what becomes of one check or setting.
type Change struct {
	// Action is added, changed, unchanged or removed. Kind is check or rule.
	Action  string `json:"action"`
	Kind    string `json:"kind"`
	ID      string `json:"id"`
	Service string `json:"service,omitempty"`

	// These are the request that makes it.
	Method string `json:"-"`
	Path   string `json:"-"`
	Body   any    `json:"-"`
}

// Unchanged is the Action that takes no request.
const Unchanged = "unchanged"

// CheckPath is a check's address.
func CheckPath(id string) string { return "/api/v1/checks/" + apiclient.Segment(id) }

// SetRule gives the change that makes a setting, or with the severity "reset" takes it away.
func SetRule(s apitypes.RuleSetting) Change {
	path := "/api/v1/builtin-rules/" + apiclient.Segment(s.Rule)
	change := Change{Kind: "rule", ID: s.Rule, Service: s.Service, Method: http.MethodPut, Path: path, Body: s}
	if s.Severity == "reset" {
		change.Action, change.Method, change.Body = "removed", http.MethodDelete, nil
		change.Path += "?service=" + url.QueryEscape(s.Service)
	}
	return change
}

// Plan gives the changes after which a server has what is wanted, and with prune nothing else.
func Plan(ctx context.Context, server apiclient.Options, wanted checks.Set, prune bool) ([]Change, error) {
	saved, settings, err := Saved(ctx, server)
	if err != nil {
		return nil, err
	}
	var changes, removals []Change
	count := len(wanted.Checks)
	for _, c := range wanted.Checks {
		change := Change{Kind: "check", ID: c.ID, Method: http.MethodPut, Path: CheckPath(c.ID), Body: c.Check}
		change.Action, saved = take(saved, func(held apitypes.Check) bool { return held.ID == c.ID }, c.Same)
		changes = append(changes, change)
	}
	for _, s := range wanted.Settings {
		change := SetRule(s)
		change.Action, settings = take(settings, s.Replaces, func(held apitypes.RuleSetting) bool { return held == s })
		changes = append(changes, change)
	}
	if !prune {
		if count+len(saved) > checks.MaxChecks {
			return nil, fmt.Errorf("the workspace would have %d checks, and may have %d",
				count+len(saved), checks.MaxChecks)
		}
		return changes, nil
	}
	for _, c := range saved {
		removals = append(removals,
			Change{Action: "removed", Kind: "check", ID: c.ID, Method: http.MethodDelete, Path: CheckPath(c.ID)})
	}
	for _, s := range settings {
		s.Severity = "reset"
		removals = append(removals, SetRule(s))
	}
	if count+len(saved) > checks.MaxChecks { // to make room
		return append(removals, changes...), nil
	}
	return append(changes, removals...), nil
}

// take removes from what the server has the item that a wanted one replaces, and says what that changes.
func take[T any](held []T, replaced, same func(T) bool) (action string, left []T) {
	at := slices.IndexFunc(held, replaced)
	if at < 0 {
		return "added", held
	}
	action = "changed"
	if same(held[at]) {
		action = Unchanged
	}
	return action, slices.Delete(held, at, at+1)
}

// Make sends the change's request.
func (c Change) Make(ctx context.Context, server apiclient.Options) error {
	if c.Action == Unchanged {
		return nil
	}
	if err := server.Do(ctx, c.Method, c.Path, c.Body, nil); err != nil {
		return fmt.Errorf("%s %s: %w", c.Kind, c.ID, err)
	}
	return nil
}
