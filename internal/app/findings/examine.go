package findings

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/review"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// Examine analyses some units of a session under the workspace's checks, except some, and stores nothing. Every
// question is asked. It refuses what it cannot read whole. The Conversation is valid only during the visit.
func (s *Service) Examine(
	ctx context.Context, workspace string, w *sessions.Whole, withModel bool, except []string,
	visit func(*Record, *conversation.Conversation),
) error {
	set, err := s.checksOf(ctx, workspace)
	if err != nil {
		return err
	}
	set.Checks = slices.DeleteFunc(slices.Clone(set.Checks), func(c *checks.Check) bool {
		return slices.Contains(except, c.ID)
	})
	load := s.Loader.Begin()
	defer load.Close()
	r := &Record{Workspace: workspace, sessionEvents: w.Events}
	r.SessionID, r.Automatic = w.Session, true
	err = s.loadLatest(ctx, load, r, w.Location())
	switch {
	case err != nil:
		return err
	case r.partial:
		return sessions.ErrTooLarge
	case r.isPart(load):
		return ErrIncomplete
	}
	s.readUsual(ctx, workspace, w.Service)
	s.analyze(ctx, r, load, review.Options{WithModel: withModel, Checks: set, Ask: review.AskAll})
	visit(r, load.Conversation)
	return ctx.Err()
}

// LookedFor tells whether the record would have a rule's finding, were there one.
func (r *Record) LookedFor(rule string, area record.Area) bool {
	rules, _ := json.Marshal(r.Rules) // plain values always encode
	coverage := Coverage{Rules: string(rules), PromptVersion: r.Provenance.PromptVersion, Checked: r.Summary().Checked}
	return new(RuleReader).Version(coverage, rule, area) != ""
}

// EachConversation visits those of some sessions whose events can all be read, one at a time and with few queries.
func (s *Service) EachConversation(
	ctx context.Context, workspace string, found []*sessions.Whole,
	visit func(*sessions.Whole, *conversation.Conversation),
) error {
	byID := make(map[string]*sessions.Whole, len(found))
	for _, w := range found {
		byID[w.Session] = w
	}
	var mu sync.Mutex // work that is given up may still be running
	err := s.onRequestInBulk(ctx, jobsOf(workspace, found), checks.Set{},
		func(ctx context.Context, j job, _ *Record, load *sessions.Load) draft {
			c := load.Read()
			mu.Lock()
			defer mu.Unlock()
			if ctx.Err() == nil {
				visit(byID[j.ID], c)
			}
			return draft{}
		})
	mu.Lock()
	defer mu.Unlock()
	return err
}
