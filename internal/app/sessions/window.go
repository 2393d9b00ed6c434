package sessions

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// Window is a Conversation of some of a session's turns. It may hold parts of others too, such as the turn before,
// which tells what their prompts repeat.
//
// A session is read a window at a time, so that a page costs the same however long the session is.
type Window struct {
	*conversation.Conversation
	plan *windowPlan
	load *Load
}

// Release gives the window's share of memory back early. A reader calls it before it waits for its own caller.
func (w Window) Release() { w.load.Close() }

// Shows tells whether a trace, real or derived, is one of the window's own.
func (w Window) Shows(trace event.TraceID) bool { return w.plan.isWhole || w.plan.traces[trace] }

// OwnLogs gives the log records that no other window has.
func (w Window) OwnLogs() []*conversation.Event {
	return slices.DeleteFunc(slices.Clone(w.Logs), func(e *conversation.Event) bool {
		if !e.Facts.Context.SessionIsUnit {
			return !w.Shows(e.TraceID)
		}
		return e.Time() < w.plan.from || e.Time() >= w.plan.to
	})
}

// EachWindow visits a session in order. A Window is void once visit returns.
func (l Loader) EachWindow(ctx context.Context, workspace string, session *Whole, visit func(Window)) (err error) {
	plan := planOfShort(workspace, session)
	if plan == nil {
		plan, err = l.plan(ctx, workspace, session.Session, windowStart{})
	}
	if err != nil || plan == nil {
		return cmp.Or(err, ErrNoEvents)
	}
	return l.walk(ctx, plan, func(w Window) bool {
		visit(w)
		return true
	})
}

// walk visits the windows that have events until visit gives false.
func (l Loader) walk(ctx context.Context, plan *windowPlan, visit func(Window) bool) error {
	outcome := ErrNoEvents
	for plan != nil {
		goOn, next := true, plan.next
		err := l.loadWindow(ctx, plan, func(w Window) { outcome, goOn = nil, visit(w) })
		if errors.Is(err, ErrNoEvents) {
			err = l.skipExpired(ctx, plan.workspace, next)
		}
		if err != nil {
			return err
		}
		if !goOn || next == nil {
			break
		}
		if plan, err = l.plan(ctx, plan.workspace, plan.session, *next); err != nil {
			return err
		}
	}
	return outcome
}

func (l Loader) loadWindow(ctx context.Context, plan *windowPlan, visit func(Window)) error {
	d := l.Begin()
	defer d.Close()
	where := store.All(spansAndLogs(plan.workspace), plan.where)
	bundles, err := d.Fetch(ctx, maxLoadBytes, func(visit func(*pb.Bundle) error) error {
		return l.Store.EachBundleWhere(ctx, "PREWHERE "+where.SQL, where.Args, visit)
	})
	if err != nil {
		return err
	}
	if err := d.BuildSession(ctx, plan.session, bundles); err != nil {
		return err
	}
	d.Continues = plan.start.Continues
	if plan.next != nil {
		plan.next.Continues = true
	}
	visit(Window{d.Conversation, plan, d})
	return nil
}

// cursor is a place among the items that a session's windows give.
type cursor struct {
	windowStart
	Skip uint32 `json:",omitempty"`
}

// Page gives one page of what the windows of a session hold. It finds the session as Reader.Find does.
func Page[Item, Shown any](
	ctx context.Context, r *Reader, l Loader, workspace, idOrName string, request page.Request,
	itemsOf func(Window) []Item, show func(Item) Shown,
) (list page.List[Shown], err error) {
	after, err := page.After[cursor](request)
	if err != nil {
		return list, err
	}
	at := *cmp.Or(after, &cursor{})
	found, err := findAll(ctx, r, workspace, []string{idOrName}, func(ids []string) (map[string]*windowPlan, error) {
		plan, err := l.plan(ctx, workspace, ids[0], at.windowStart)
		return map[string]*windowPlan{ids[0]: plan}, err
	})
	if err != nil || found[idOrName] == nil {
		return list, cmp.Or(err, notFound(workspace, idOrName))
	}
	var shown []Shown
	var next *cursor
	err = l.walk(ctx, found[idOrName], func(w Window) bool {
		items := itemsOf(w)
		first := min(int(at.Skip), len(items))
		end := min(first+request.Limit-len(shown), len(items))
		shown, at.Skip = append(shown, page.Map(items[first:end], show)...), at.Skip-uint32(first)
		if end < len(items) {
			next = &cursor{w.plan.start, uint32(end)}
		} else if len(shown) == request.Limit && w.plan.next != nil {
			next = &cursor{windowStart: *w.plan.next}
		}
		return next == nil
	})
	if after != nil && errors.Is(err, ErrNoEvents) { // the rest has expired meanwhile
		err = nil
	}
	if next == nil {
		return page.Of(shown, ""), err
	}
	return page.Of(shown, page.Cursor(next)), err
}
