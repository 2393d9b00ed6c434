package sessions

import (
	"context"
	"errors"
	"math"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

// ErrNoEvents says that the store has no event of a session or trace.
var ErrNoEvents = errors.New("no events found")

// UsualSessionBytes, as KeepBytes, spares all but a long session a second unpacking.
const UsualSessionBytes = 8 << 20

// Loader reads timelines from the store. It is safe for concurrent use.
type Loader struct {
	Store   *store.Store
	Parsers parsers.Config
}

// Session loads the session that has the runtime's own id and these units.
func (l Loader) Session(ctx context.Context, workspace, session string, units []store.UnitSummary) (*conversation.Conversation, error) {
	selection := store.Selection{Workspace: workspace, Session: session}
	for _, u := range units {
		selection.Traces = append(selection.Traces, u.Traces...)
	}
	b := conversation.NewBuilder(l.Parsers)
	b.KeepBytes = UsualSessionBytes
	err := l.Store.EachBundle(ctx, selection, b.Add)
	return nonEmpty(b.BuildSession(session), err)
}

// Trace loads a trace by its id, real or derived.
func (l Loader) Trace(ctx context.Context, workspace string, id event.TraceID) (*conversation.Conversation, error) {
	b := conversation.NewBuilder(l.Parsers)
	if err := l.Store.EachBundle(ctx, store.Selection{Workspace: workspace, Traces: []event.TraceID{id}}, b.Add); err != nil {
		return nil, err
	}
	sessions, err := l.sessionsAround(ctx, workspace, id, b)
	if err != nil {
		return nil, err
	}
	for _, session := range sessions {
		if id, err = l.addSession(ctx, workspace, session, id, b); err != nil {
			return nil, err
		}
	}
	return nonEmpty(b.BuildTrace(id), nil)
}

// sessionsAround gives the sessions that are units and hold events of the trace.
func (l Loader) sessionsAround(ctx context.Context, workspace string, id event.TraceID, b *conversation.Builder) (sessions []string, err error) {
	units := b.Units()
	if len(units) == 0 { // no event has this id, so it is derived
		summaries, err := l.Store.TraceUnits(ctx, workspace, id)
		if err != nil {
			return nil, err
		}
		for _, s := range summaries {
			units = append(units, s.Unit)
		}
	}
	for _, unit := range units {
		if session, is := facts.SessionOfUnit(unit); is {
			sessions = append(sessions, session)
		}
	}
	return sessions, nil
}

// addSession adds a session's facts, which say what belongs to the trace, and its events of that time that
// have no trace id. It gives the trace's real id, should one have come since id was derived.
func (l Loader) addSession(ctx context.Context, workspace, session string, id event.TraceID, b *conversation.Builder) (event.TraceID, error) {
	unit := facts.SessionUnit(session)
	var batches []*pb.UnitFacts
	if err := l.Store.LoadSteps(ctx, []store.UnitID{{Workspace: workspace, Unit: unit}}, func(batch *pb.UnitFacts) {
		batches = append(batches, batch)
		b.AddFacts(batch)
	}); err != nil {
		return id, err
	}
	selection := store.Selection{Workspace: workspace, From: math.MaxInt64, To: math.MinInt64}
	for _, part := range resolve.Explain(unit, batches...).Parts {
		if real, replaced := part.RealTraces[id]; replaced {
			id, selection.Traces = real, []event.TraceID{real}
		}
		for _, p := range part.Events {
			if f := p.Facts; p.TraceID == id && len(f.Context.TraceId) == 0 {
				selection.Session, selection.From, selection.To = session, min(selection.From, f.Start), max(selection.To, f.Start+f.Duration)
			}
		}
	}
	return id, l.Store.EachBundle(ctx, selection, b.Add)
}

func nonEmpty(t *conversation.Conversation, err error) (*conversation.Conversation, error) {
	if err != nil {
		return nil, err
	}
	if len(t.Spans) == 0 && len(t.Logs) == 0 {
		return nil, ErrNoEvents
	}
	return t, nil
}
