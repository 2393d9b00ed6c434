package sessions

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// position is a session's place in a list.
type position struct {
	Start int64  `json:"t"`
	Key   uint64 `json:"k"`
	// Rank comes before Start in a list with an Order, and Order is its name.
	Rank  float64 `json:"r,omitempty"`
	Order string  `json:"o,omitempty"`
	// Shown holds the keys of the sessions that were listed last. A running session's start moves back when its
	// outer spans end, which may take it past this position.
	Shown []byte `json:"h"`
}

const hashSize, maxShown = 8, 64

// show adds a session to Shown, unless it is there.
func (p *position) show(key uint64) (isNew bool) {
	hash := binary.BigEndian.AppendUint64(nil, key)
	for shown := range slices.Chunk(p.Shown, hashSize) {
		if bytes.Equal(shown, hash) {
			return false
		}
	}
	p.Shown = append(p.Shown, hash...)
	return true
}

// List gives a page of sessions.
func (r *Reader) List(
	ctx context.Context, workspace string, filter Filter, request page.Request,
) (page.List[apitypes.Session], error) {
	found, next, err := r.Select(ctx, workspace, filter, request)
	if err != nil {
		return page.List[apitypes.Session]{}, err
	}
	sessions, err := r.Describe(ctx, workspace, found...)
	return page.Of(sessions, next), err
}

// Select is List for sessions that are not to be shown, and so need no names.
func (r *Reader) Select(
	ctx context.Context, workspace string, filter Filter, request page.Request,
) (found []*Whole, next string, err error) {
	after, err := page.After[position](request)
	if err != nil {
		return nil, "", err
	}
	last := position{Order: filter.Order.Name}
	if after != nil {
		last = *after
	}
	if last.Order != filter.Order.Name {
		return nil, "", page.ErrCursor
	}
	selected, err := r.selection(ctx, workspace, filter, filter.Order.By == Cost)
	if err != nil {
		return nil, "", err
	}
	matches, err := search{selected, after, request.Limit + 1 + len(last.Shown)/hashSize}.matches(ctx)
	if err != nil {
		return nil, "", err
	}
	var keys, units []uint64
	for _, m := range matches {
		at := position{m.start, m.key, m.rank, last.Order, last.Shown}
		if !at.show(m.key) {
			continue
		}
		if len(keys) == request.Limit {
			last.Shown = last.Shown[max(0, len(last.Shown)-maxShown*hashSize):]
			next = page.Cursor(last)
			break
		}
		keys, units, last = append(keys, m.key), append(units, m.units...), at
	}
	found, err = r.assemble(ctx, workspace, keys, func() ([]store.UnitSummary, error) {
		if len(units) == 0 {
			return r.Store.SummariesWhere(ctx, workspace, "session_key IN ?", keys)
		}
		if filter.Order.By != "" || filter.Order.Values.SQL != "" {
			return r.Store.Summaries(ctx, workspace, units)
		}
		return r.Store.SummariesFrom(ctx, workspace, units, last.Start)
	})
	return found, next, err
}
