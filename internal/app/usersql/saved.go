package usersql

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// The overview runs each pinned query whenever it is opened.
const maxSaved, maxPinned = 200, 12

var (
	// ErrNotFound says that a workspace has no saved query with some id.
	ErrNotFound = errors.New("no such saved query")
	// ErrTooMany says that a workspace has as many saved or pinned queries as it may.
	ErrTooMany = errors.New("too many queries")
)

// Saved is one workspace's saved queries.
type Saved struct {
	Store     *store.Store
	Workspace string
}

// List gives them in order of name.
func (s Saved) List(ctx context.Context) ([]apitypes.SavedQuery, error) {
	const query = "SELECT body FROM saved_queries FINAL WHERE workspace = ? AND body != ''"
	bodies, err := store.Column[string](ctx, s.Store, query, s.Workspace)
	all := make([]apitypes.SavedQuery, len(bodies))
	for i, body := range bodies {
		err = errors.Join(err, json.Unmarshal([]byte(body), &all[i]))
	}
	slices.SortFunc(all, func(a, b apitypes.SavedQuery) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), cmp.Compare(a.ID, b.ID))
	})
	return all, err
}

// Get finds one.
func (s Saved) Get(ctx context.Context, id string) (apitypes.SavedQuery, error) {
	all, err := s.List(ctx)
	at := slices.IndexFunc(all, func(q apitypes.SavedQuery) bool { return q.ID == id })
	if at < 0 {
		return apitypes.SavedQuery{}, cmp.Or(err, fmt.Errorf("%w: %q", ErrNotFound, id))
	}
	return all[at], err
}

// Put adds or replaces one.
func (s Saved) Put(ctx context.Context, q apitypes.SavedQuery) (apitypes.SavedQuery, error) {
	others, err := s.List(ctx)
	if err != nil {
		return q, err
	}
	others = slices.DeleteFunc(others, func(other apitypes.SavedQuery) bool { return other.ID == q.ID })
	if len(others) >= maxSaved {
		return q, fmt.Errorf("%w: a workspace can save %d, so delete one", ErrTooMany, maxSaved)
	}
	pinned := slices.DeleteFunc(others, func(other apitypes.SavedQuery) bool { return !other.Pinned })
	if q.Pinned && len(pinned) >= maxPinned {
		return q, fmt.Errorf("%w: a workspace can pin %d, so unpin one", ErrTooMany, maxPinned)
	}
	q.Changed = time.Now().UTC()
	body, err := json.Marshal(q)
	if err != nil {
		return q, err
	}
	return q, s.write(ctx, q.ID, string(body))
}

// Delete removes one.
func (s Saved) Delete(ctx context.Context, id string) error { return s.write(ctx, id, "") }

func (s Saved) write(ctx context.Context, id, body string) error {
	return s.Store.InsertRows(ctx, "saved_queries (workspace, id, body)", []any{s.Workspace, id, body})
}
