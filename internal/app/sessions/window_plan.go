package sessions

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// Windows grow, so that a first page is cheap and all of a session takes few queries.
// They do not depend on the size of a page, and so neither does what the pages show.
const (
	firstTurns, mostTurns   = 32, 2048
	firstEvents, mostEvents = 4000, 32_000
	windowGrowth            = 4
)

// windowStart is where a window begins. It is part of cursors.
type windowStart struct {
	// Index counts the windows before it. Continues says that one of them had events.
	Index     uint32 `json:",omitempty"`
	Continues bool   `json:",omitempty"`
	// From is the position of its first turn, and Before that of the turn before, if that is to be loaded too.
	From   store.Position  `json:",omitzero"`
	Before *store.Position `json:",omitempty"`
	// Since passes over the turns whose events have expired.
	Since time.Time `json:",omitzero"`
}

func (s windowStart) limits() (turns int, events int64) {
	turns, events = firstTurns, firstEvents
	for range min(s.Index, 8) {
		turns, events = min(turns*windowGrowth, mostTurns), min(events*windowGrowth, mostEvents)
	}
	return turns, events
}

// windowPlan says what a window loads, and what of that it shows.
type windowPlan struct {
	workspace, session string
	where              store.Condition
	start              windowStart
	// next is nil for the last.
	next *windowStart

	isWhole bool
	traces  map[event.TraceID]bool
	// from and to bound its own events among those of a unit that is the session. to is exclusive.
	from, to int64
}

// turn is a piece of a session that can be resolved by itself.
type turn struct {
	at     store.Position
	end    int64
	events int64
	traces []event.TraceID
}

// planOfShort spares a query where the summaries are at hand. It gives nil for a session of several windows.
func planOfShort(workspace string, session *Whole) *windowPlan {
	if len(session.Units) > firstTurns || session.Events > firstEvents {
		return nil
	}
	return &windowPlan{
		workspace: workspace, session: session.Session, isWhole: true, from: math.MinInt64, to: math.MaxInt64,
		where: store.InTracesOrSessions(session.Location().Traces, []string{session.Session}),
	}
}

// plan gives nil if there is no such session.
func (l Loader) plan(ctx context.Context, workspace, session string, start windowStart) (*windowPlan, error) {
	if session == "" {
		return nil, nil
	}
	limit, room := start.limits()
	from := store.Position{Start: math.MinInt64}
	if start.Index > 0 {
		from = *cmp.Or(start.Before, &start.From)
	}
	found, err := l.turns(ctx, store.UnitRange{
		Workspace: workspace, Session: session, From: from, Limit: limit, ReceivedSince: start.Since,
	})
	if err != nil || start.Index == 0 && !found.active && found.next == nil {
		return nil, err
	}
	p := &windowPlan{
		workspace: workspace, session: session, start: start,
		traces: map[event.TraceID]bool{}, from: math.MinInt64, to: math.MaxInt64,
	}
	var traces []event.TraceID
	turns, next := found.turns, found.next
	if start.Index > 0 {
		p.from = start.From.Start
	}
	for i, t := range turns {
		own := start.Index == 0 || t.at.Compare(start.From) >= 0
		if own && t.events > room && len(p.traces) > 0 {
			turns, next = turns[:i], &t.at
			break
		}
		traces = append(traces, t.traces...)
		for _, id := range t.traces {
			if own {
				p.traces[id] = true
			}
		}
		room -= t.events
	}
	if next != nil {
		p.to = next.Start
		p.next = &windowStart{Index: start.Index + 1, Continues: start.Continues, From: *next, Since: start.Since}
		if n := len(turns); n > 0 && turns[n-1].events <= firstEvents {
			p.next.Before = &turns[n-1].at
		}
	}
	p.isWhole = start.Index == 0 && next == nil
	p.where = store.InTracesOrSessions(traces, nil)
	if p.isWhole {
		p.where = store.InTracesOrSessions(traces, []string{session})
	} else if found.withoutTraces {
		from, to := p.from, p.to
		for _, t := range turns {
			from, to = min(from, t.at.Start), max(to, t.end)
		}
		p.where.SQL += " OR session = ? AND last_time >= ? AND first_time <= ?"
		p.where.Args = append(p.where.Args, session, from, to)
	}
	return p, nil
}

// turnList is some of a session's turns, in order.
type turnList struct {
	turns []turn
	// next is nil if there are no more.
	next *store.Position
	// active says that a parser knew some of their events, and withoutTraces that the session has some with no trace id.
	active, withoutTraces bool
}

func (l Loader) turns(ctx context.Context, r store.UnitRange) (list turnList, err error) {
	units, whole, next, err := l.Store.UnitsInRange(ctx, r)
	if err != nil {
		return list, err
	}
	if whole != nil {
		list.withoutTraces, list.active = true, whole.Active
		if list.turns, err = l.turnsWithin(ctx, whole, r); err != nil {
			return list, err
		}
		// An application's spans may share a trace with a session that is a unit.
		units = slices.DeleteFunc(units, func(u store.UnitSummary) bool {
			return len(u.Traces) > 0 && slices.Contains(whole.Traces, u.Traces[0])
		})
	}
	for _, u := range units {
		list.active = list.active || u.Active
		list.turns = append(list.turns, turn{u.Position(), u.End, u.Events, u.Traces})
	}
	list.turns = slices.DeleteFunc(list.turns, func(t turn) bool { return next != nil && t.at.Compare(*next) >= 0 })
	slices.SortFunc(list.turns, func(a, b turn) int { return a.at.Compare(b.at) })
	list.next = next
	if len(list.turns) > r.Limit {
		list.turns, list.next = list.turns[:r.Limit], &list.turns[r.Limit].at
	}
	return list, nil
}

// turnsWithin divides a unit that is a session, unless it is short. It gives one more than the limit, if there is one.
func (l Loader) turnsWithin(ctx context.Context, whole *store.UnitSummary, r store.UnitRange) ([]turn, error) {
	if whole.Events <= firstEvents {
		if whole.Position().Compare(r.From) < 0 {
			return nil, nil
		}
		return []turn{{whole.Position(), whole.End, whole.Events, whole.Traces}}, nil
	}
	extents, err := l.Store.Turns(ctx, *whole, r.From, r.Limit+1)
	return page.Map(extents, func(x resolve.Extent) turn {
		return turn{store.Position{Start: x.Start, Key: x.ID}, x.End, x.Events, x.Traces}
	}), err
}

// skipExpired has the windows from next on pass over what came before the oldest event that is left.
func (l Loader) skipExpired(ctx context.Context, workspace string, next *windowStart) error {
	if next == nil || !next.Since.IsZero() {
		return nil
	}
	// With no event left, that is all.
	const oldest = "SELECT ifNull(minOrNull(received), now64(3, 'UTC')) FROM events WHERE workspace = ?"
	return l.Store.Conn().QueryRow(ctx, oldest, workspace).Scan(&next.Since)
}
