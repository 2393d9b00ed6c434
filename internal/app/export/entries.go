package export

import (
	"cmp"
	"context"
	"errors"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	// longEvents is the size above which a session is read by itself, a window at a time.
	longEvents = 4000
	// batchBytes bounds the packed events of the short sessions that are read together.
	batchBytes = 48 << 20
)

// stretch is some turns of a session, or all of them. Its text is valid only until it has been written.
type stretch struct {
	entries []apitypes.Entry
	// tools were on offer to its agents.
	tools []*conversation.Tool
	// transfers names the calls by which a model handed work on, where they count as no tool call, by their span ids.
	transfers map[string]string
}

// sessionWriter takes sessions one after another.
type sessionWriter interface {
	write(w *sessions.Whole, s stretch) error
	// end follows a session's last stretch, and gives the reason, if any, why it has not been written in full.
	end(w *sessions.Whole) (gap string, err error)
}

// entryReader gives a sessionWriter the conversations of sessions, in their order.
type entryReader struct {
	*job
	to sessionWriter
	// batch is how many short sessions are read together. It follows their size.
	batch int
	load  *sessions.Load
}

func newEntryReader(j *job, to sessionWriter) *entryReader {
	// An export waits for its caller, so it takes no share of the memory that pages wait for.
	load := j.Loader.Begin()
	load.Close()
	return &entryReader{job: j, to: to, batch: pageSessions, load: load}
}

func (r *entryReader) add(ctx context.Context, found []*sessions.Whole) error {
	for len(found) > 0 {
		count := min(r.batch, len(found))
		packed, err := r.fetch(ctx, found[:count])
		if errors.Is(err, sessions.ErrTooLarge) && count > 1 {
			r.batch = count / 2
			continue
		}
		if err != nil && !errors.Is(err, sessions.ErrTooLarge) {
			return err
		}
		if err := r.writeBatch(ctx, found[:count], packed); err != nil {
			return err
		}
		found = found[count:]
	}
	return nil
}

// fetch gives the bundles of those sessions that are short, each with only that session's events.
func (r *entryReader) fetch(
	ctx context.Context, found []*sessions.Whole,
) (map[*sessions.Whole][]*pb.Bundle, error) {
	packed := map[*sessions.Whole][]*pb.Bundle{}
	var short []*sessions.Whole
	for _, w := range found {
		if w.Talk == nil && w.Events <= longEvents {
			short, packed[w] = append(short, w), nil
		}
	}
	owners, err := r.ownersOf(ctx, short)
	if err != nil {
		return nil, err
	}
	size := 0
	err = owners.eachBundle(ctx, store.Where("signal != ?", uint8(event.Point)), func(b *pb.Bundle) error {
		owners.split(b, func(w *sessions.Whole, own *pb.Bundle) {
			packed[w] = append(packed[w], own)
			size += own.SizeVT()
		})
		if size > batchBytes {
			return sessions.ErrTooLarge
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if size < batchBytes/4 {
		r.batch = min(2*r.batch, pageSessions)
	}
	return packed, nil
}

func (r *entryReader) writeBatch(
	ctx context.Context, found []*sessions.Whole, packed map[*sessions.Whole][]*pb.Bundle,
) error {
	for _, w := range found {
		var err error
		bundles, isShort := packed[w]
		switch {
		case w.Talk != nil:
			err = r.writeTalk(ctx, w)
		case isShort:
			err = r.writeShort(ctx, w, bundles)
		default:
			err = r.writeLong(ctx, w)
		}
		if err := r.endSession(w, err); err != nil {
			return err
		}
		delete(packed, w)
	}
	return nil
}

// endSession notes what kept one session from being read. Any other error ends the export.
func (r *entryReader) endSession(w *sessions.Whole, failure error) error {
	gap := ""
	switch {
	case errors.Is(failure, sessions.ErrNoEvents):
		gap = gapExpired
	case errors.Is(failure, sessions.ErrUnreadable):
		gap = gapUnreadable
	case errors.Is(failure, sessions.ErrTooLarge):
		gap = gapTooLarge
	case failure != nil:
		return failure
	}
	lacks, err := r.to.end(w)
	r.noteGap(w.Session, cmp.Or(gap, lacks))
	return err
}

// writeShort gives ErrNoEvents after it has written a session that lacks some.
func (r *entryReader) writeShort(ctx context.Context, w *sessions.Whole, bundles []*pb.Bundle) error {
	if err := r.load.BuildSession(ctx, "", bundles); err != nil { // they are all its own
		return err
	}
	if err := r.to.write(w, r.stretchOf(r.load.Conversation, nil)); err != nil {
		return err
	}
	var events int64
	for _, unit := range r.load.Units {
		events += unit.Summary.Events
	}
	if events < w.Events {
		return sessions.ErrNoEvents
	}
	return nil
}

// writeLong is writeShort for a session of any length.
func (r *entryReader) writeLong(ctx context.Context, w *sessions.Whole) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err := r.Loader.EachWindow(ctx, r.Workspace, w, func(window sessions.Window) {
		s := r.stretchOf(window.Conversation, window.Shows)
		window.Release()
		if err := r.to.write(w, s); err != nil {
			stop(err)
		}
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return err
	}
	expired, err := r.Sessions.EventsExpired(ctx, r.Workspace, w)
	if err == nil && expired != "none" {
		return sessions.ErrNoEvents
	}
	return err
}

func (r *entryReader) writeTalk(ctx context.Context, w *sessions.Whole) error {
	messages, err := r.Talk(ctx, w.Session)
	if err != nil {
		return err
	}
	var s stretch
	for _, m := range messages {
		e := apitypes.Entry{
			Kind: m.Role, Time: m.Time, Agent: m.Agent, Model: m.Model, Text: m.Text, Reasoning: m.Reasoning,
			Tool: m.Tool, Arguments: m.Arguments, Result: m.Result, Error: m.Error, Status: string(conversation.OK),
			TraceID: m.TraceID, SpanID: m.SpanID,
		}
		if m.Role == transcript.Tool {
			e.Kind = apitypes.KindToolCall
		}
		if m.Failed {
			e.Status = string(conversation.Error)
		}
		s.entries = append(s.entries, e)
	}
	return r.to.write(w, s)
}

func (r *entryReader) stretchOf(c *conversation.Conversation, shows func(event.TraceID) bool) stretch {
	s := stretch{entries: apitypes.EntriesOf(c, r.Sessions.Prices, shows), transfers: map[string]string{}}
	for _, agent := range c.Agents {
		s.tools = append(s.tools, agent.Tools...)
	}
	for _, step := range c.Steps {
		if step.Kind == conversation.Transfer && step.AskedBy != nil && !step.Inferred {
			s.transfers[step.Span.ID.String()] = step.Name
		}
	}
	return s
}
