// Package checks keeps each workspace's checks and its settings of built-in rules, and tries them on stored sessions.
package checks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	lru "github.com/hashicorp/golang-lru/v2"

	engine "github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/analysis/rules"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/heart"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
)

var (
	ErrNotFound = errors.New("no such check")
	ErrTooMany  = errors.New("the workspace has as many as it may")
)

// The kinds of row.
const checkKind, ruleKind = "check", "rule"

const (
	maxSettings = 1000
	// compiledAtMost bounds the checks of all workspaces that a process keeps compiled.
	compiledAtMost = 5000
)

// Service is safe for concurrent use.
type Service struct {
	store *store.Store
	// Records must be set before anything but Current is used.
	Records *findings.Service
	// compiled holds checks by their stored JSON.
	compiled *lru.Cache[string, *engine.Check]
}

// New reaches no store.
func New(tables *store.Store) *Service {
	compiled, _ := lru.New[string, *engine.Check](compiledAtMost) // fails only on a size of 0
	return &Service{store: tables, compiled: compiled}
}

// stored is all that a workspace has, by id.
type stored struct {
	engine.Set
	updated map[string]time.Time
}

func (s *Service) read(ctx context.Context, workspace string) (stored, error) {
	// Heart's runs are not those of the workspace's agents.
	all := stored{Set: engine.Set{OptIn: heart.Service}, updated: map[string]time.Time{}}
	const query = "SELECT kind, body, written FROM checks FINAL WHERE workspace = ? AND body != '' ORDER BY kind, id"
	err := s.store.Each(ctx, query, []any{workspace}, func(rows driver.Rows) error {
		var kind, body string
		var written time.Time
		if err := rows.Scan(&kind, &body, &written); err != nil {
			return err
		}
		if kind == ruleKind {
			all.Settings = append(all.Settings, apitypes.RuleSetting{})
			return json.Unmarshal([]byte(body), &all.Settings[len(all.Settings)-1])
		}
		check, known := s.compiled.Get(body)
		if !known {
			var given apitypes.Check
			if err := json.Unmarshal([]byte(body), &given); err != nil {
				return err
			}
			check = engine.Restore(given)
			s.compiled.Add(body, check)
		}
		all.Checks = append(all.Checks, check)
		all.updated[check.ID] = written
		return nil
	})
	return all, err
}

// write stores a value, or with nil deletes it.
func (s *Service) write(ctx context.Context, workspace, kind, id string, value any) (err error) {
	var body []byte
	if value != nil {
		body, err = json.Marshal(value)
	}
	if err != nil {
		return err
	}
	return s.store.InsertRows(store.NoRepeat(ctx), "checks (workspace, kind, id, body)",
		[]any{workspace, kind, id, string(body)})
}

// Current gives a workspace's checks and settings as they are now, with one small query.
func (s *Service) Current(ctx context.Context, workspace string) (engine.Set, error) {
	all, err := s.read(ctx, workspace)
	return all.Set, err
}

func (all stored) find(id string) *engine.Check {
	if at := slices.IndexFunc(all.Checks, func(c *engine.Check) bool { return c.ID == id }); at >= 0 {
		return all.Checks[at]
	}
	return nil
}

// Get gives one check.
func (s *Service) Get(ctx context.Context, workspace, id string) (apitypes.SavedCheck, error) {
	all, err := s.read(ctx, workspace)
	if err != nil {
		return apitypes.SavedCheck{}, err
	}
	check := all.find(id)
	if check == nil {
		return apitypes.SavedCheck{}, fmt.Errorf("%w in the workspace %s: %.200q", ErrNotFound, workspace, id)
	}
	return apitypes.SavedCheck{Check: check.Check, Updated: all.updated[id]}, nil
}

// Compile is that of the engine, and also refuses a question that no model could answer.
func (s *Service) Compile(given apitypes.Check) (*engine.Check, error) {
	check, err := engine.Compile(given)
	if err == nil && check.Ask != "" && !check.Disabled && s.Records.Model == nil {
		return nil, &engine.Mistake{Field: "ask", Message: "the server has no model to ask: start it with --model"}
	}
	return check, err
}

// Put adds a check or replaces it. One that is saved as it is keeps its time.
func (s *Service) Put(ctx context.Context, workspace string, check *engine.Check) (apitypes.SavedCheck, error) {
	all, err := s.read(ctx, workspace)
	held := all.find(check.ID)
	switch {
	case err != nil:
	case held == nil && len(all.Checks) >= engine.MaxChecks:
		err = fmt.Errorf("%w: %d checks", ErrTooMany, engine.MaxChecks)
	case held == nil || !held.Same(check.Check):
		err = s.write(ctx, workspace, checkKind, check.ID, check.Check)
	}
	if err != nil {
		return apitypes.SavedCheck{}, err
	}
	return s.Get(ctx, workspace, check.ID)
}

// Delete ends a check. Its findings stay in their records.
func (s *Service) Delete(ctx context.Context, workspace, id string) error {
	return s.write(ctx, workspace, checkKind, id, nil)
}

// Rules lists the built-in rules, with a workspace's settings.
func (s *Service) Rules(ctx context.Context, workspace string) ([]apitypes.BuiltinRule, error) {
	all, err := s.read(ctx, workspace)
	return page.Map(rules.All, func(rule rules.Rule) apitypes.BuiltinRule {
		others := func(setting apitypes.RuleSetting) bool { return setting.Rule != rule.ID }
		own := slices.DeleteFunc(slices.Clone(all.Settings), others)
		return apitypes.BuiltinRule{ID: rule.ID, Area: rule.Area, Heuristic: rule.Heuristic, Settings: page.NotNil(own)}
	}), err
}

// SetRule stores a valid setting, or with an empty severity takes it away.
func (s *Service) SetRule(ctx context.Context, workspace string, setting apitypes.RuleSetting) error {
	id := setting.Rule + " " + setting.Service
	if setting.Severity == "" {
		return s.write(ctx, workspace, ruleKind, id, nil)
	}
	all, err := s.read(ctx, workspace)
	if len(all.Settings) >= maxSettings && !slices.ContainsFunc(all.Settings, setting.Replaces) {
		err = cmp.Or(err, fmt.Errorf("%w: %d settings of rules", ErrTooMany, maxSettings))
	}
	if err != nil {
		return err
	}
	return s.write(ctx, workspace, ruleKind, id, setting)
}
