package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/page"
	"github.com/synapsee/synapsee/internal/session"
	"github.com/synapsee/synapsee/internal/timeline"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	// eventsPerLoad is how many events are read with one query, unless one session has more.
	eventsPerLoad = 10_000
	// A load's records are saved early if they hold this much evidence, or have waited this long for a model.
	saveBytes, saveAfter = 32 << 20, 15 * time.Second

	// A session of more than smallSession events that has grown by less than half must be quiet longQuiet times as long.
	// So all its analyses together cost about three of the last, and one more for each long pause.
	smallSession, longQuiet = 500, 20
	// eventsTrail is how long the events are waited for, which another consumer writes than the summary.
	eventsTrail = 10 * time.Minute
)

// job is a session that is due.
type job struct {
	candidate
	*session.Whole
}

func (w *Watcher) analyzeBatch(ctx context.Context, now time.Time, batch []candidate) error {
	byWorkspace := map[string]map[string]candidate{}
	for _, c := range batch {
		if byWorkspace[c.workspace] == nil {
			byWorkspace[c.workspace] = map[string]candidate{}
		}
		byWorkspace[c.workspace][c.id] = c
	}
	for workspace, candidates := range byWorkspace {
		due, err := w.due(ctx, now, workspace, candidates)
		for err == nil && len(due) > 0 {
			n, events := 1, due[0].Events
			for ; n < len(due) && events+due[n].Events <= eventsPerLoad; n++ {
				events += due[n].Events
			}
			if w.worked > 100*time.Millisecond {
				if err := w.makeWay(ctx); err != nil {
					return err
				}
			}
			begun := time.Now()
			err, due = w.analyzeLoad(ctx, now, due[:n]), due[n:]
			w.worked += min(time.Since(begun), 10*time.Second) // any more was a wait for a server
		}
		if err != nil {
			return err
		}
	}
	for _, c := range batch {
		if !w.later[c.sessionKey].notBefore.After(now) {
			delete(w.later, c.sessionKey)
		}
	}
	return nil
}

// due leaves out the sessions that are gone, that have a record of all their events, or that must wait longer.
func (w *Watcher) due(ctx context.Context, now time.Time, workspace string, candidates map[string]candidate) (due []job, err error) {
	found, err := w.Sessions.Load(ctx, workspace, slices.Collect(maps.Keys(candidates))...)
	if err != nil {
		return nil, err
	}
	latest, err := w.Analyses(ctx, workspace, found)
	for _, whole := range found {
		c := candidates[whole.Session]
		last, has := latest[c.id]
		switch settled := c.written.Add(longQuiet * w.cfg.Quiet); {
		case last.State == session.Analysed:
		case has && whole.Events > smallSession && whole.Events*2 < last.Events*3 && now.Before(settled):
			w.putOff(c, settled)
		default:
			due = append(due, job{c, whole})
		}
	}
	return due, err
}

func (w *Watcher) putOff(c candidate, until time.Time) {
	c.notBefore = until
	w.later[c.sessionKey] = c
}

// analyzeLoad reads the jobs' events with one query, and saves their records with one insert.
func (w *Watcher) analyzeLoad(ctx context.Context, now time.Time, jobs []job) (err error) {
	var loaded map[string][]*pb.Bundle
	fitting := slices.DeleteFunc(page.Map(jobs, func(j job) *session.Whole { return j.Whole }), w.tooLong)
	if len(fitting) > 0 {
		loaded, err = w.loadMany(ctx, jobs[0].workspace, fitting)
	}
	singly := errors.Is(err, errTooLarge)
	if singly {
		loaded = nil
	} else if err != nil {
		return err
	}
	var drafts []draft
	builder, size, saved := newBuilder(w.Parsers), 0, time.Now()
	for _, j := range jobs {
		// The id follows from what was analysed, so that even a process that stalled past its turn adds no second record.
		r := &Record{Workspace: j.workspace, Automatic: true, sessionEvents: j.Events}
		r.SessionID, r.ID = j.id, fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprintln(j.workspace, j.id, j.Events, j.written.UnixMilli())))
		load := func() (*timeline.Timeline, error) { return layOut(builder, j.id, loaded[j.id]) }
		if singly || w.tooLong(j.Whole) {
			load = func() (*timeline.Timeline, error) { return w.loadOne(ctx, r, j.Whole) }
		} else if packedEvents(loaded[j.id]) < j.Events && now.Sub(j.written) < eventsTrail {
			w.putOff(j.candidate, now.Add(w.cfg.Quiet))
			continue
		}
		d, err := w.analyzeSafely(ctx, r, load)
		if err = cmp.Or(ctx.Err(), err); errors.Is(err, timeline.ErrNotFound) { // deleted, or expired
			continue
		} else if errors.Is(err, errUnreadable) {
			w.Log.Error("a session cannot be analysed", "workspace", j.workspace, "session", j.id, "error", err)
			continue
		} else if err != nil {
			return err
		}
		if drafts, size = append(drafts, d), size+len(d.evidence); size > saveBytes || time.Since(saved) > saveAfter {
			if err := w.save(ctx, drafts...); err != nil {
				return err
			}
			drafts, size, saved = nil, 0, time.Now()
		}
	}
	return w.save(ctx, drafts...)
}

func packedEvents(bundles []*pb.Bundle) (n int64) {
	for _, b := range bundles {
		n += int64(b.Events)
	}
	return n
}

// analyzeSafely keeps one odd session from ending the process, again after each restart.
func (w *Watcher) analyzeSafely(ctx context.Context, r *Record, load func() (*timeline.Timeline, error)) (d draft, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", errUnreadable, cause, debug.Stack())
		}
	}()
	t, err := load()
	if err != nil {
		return d, err
	}
	return w.analyze(ctx, r, t, w.cfg.WithModel), nil
}
