package findings

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	// loadBytes is how many bytes of packed events one query should give. At three times as many, it is split.
	loadBytes = 16 << 20
	// A load's records are saved early if they hold this much evidence, or have waited this long for a model.
	saveBytes, saveAfter = 8 << 20, 15 * time.Second
	// eventsTrail is how long the events are waited for, which another consumer writes than the summary.
	eventsTrail = 10 * time.Minute
)

var errShort = errors.New("some of the session's events were not among those read")

func (w *Watcher) analyzeBatch(ctx context.Context, now time.Time, batch []candidate) error {
	byWorkspace := map[string][]candidate{}
	for _, c := range batch {
		byWorkspace[c.workspace] = append(byWorkspace[c.workspace], c)
	}
	for workspace, candidates := range byWorkspace {
		if err := w.analyzeWorkspace(ctx, now, workspace, candidates); err != nil {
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

func (w *Watcher) analyzeWorkspace(ctx context.Context, now time.Time, workspace string, candidates []candidate) error {
	var jobs []job
	for len(candidates) > 0 {
		var some []candidate
		some, candidates = cut(candidates, w.lookup)
		if err := w.work(ctx, func() error {
			due, err := w.due(ctx, now, workspace, some)
			jobs = append(jobs, due...)
			return err
		}); err != nil {
			return err
		}
	}
	slices.SortFunc(jobs, w.asStored)
	for len(jobs) > 0 {
		n, events := 1, jobs[0].events
		for ; n < len(jobs) && events+jobs[n].events <= w.load.size; n++ {
			events += jobs[n].events
		}
		if err := w.work(ctx, func() error { return w.analyzeJobs(ctx, now, jobs[:n], true) }); err != nil {
			return err
		}
		jobs = jobs[n:]
	}
	return nil
}

// asStored is about the order of the events table, so that one load's rows lie together and no other load reads them too.
func (w *Watcher) asStored(a, b job) int {
	first := func(j job) []byte {
		if len(j.traces) == 0 {
			return nil
		}
		return j.traces[0][:]
	}
	return cmp.Or(cmp.Compare(w.senders[a.service], w.senders[b.service]), cmp.Compare(a.service, b.service), bytes.Compare(first(a), first(b)), cmp.Compare(a.id, b.id))
}

// noteSenders learns where the table has each service, which follows from more than a summary holds.
func (w *Watcher) noteSenders(jobs []job, loaded map[string][]*pb.Bundle) {
	const mostServices = 10_000
	if len(w.senders) > mostServices {
		clear(w.senders)
	}
	for _, j := range jobs {
		if bundles := loaded[j.id]; len(bundles) > 0 {
			w.senders[j.service] = slices.MaxFunc(bundles, func(a, b *pb.Bundle) int { return len(a.Text) - len(b.Text) }).Sender
		}
	}
}

// analyzeJobs reads the jobs' events with one query if it can. With recent, it first tries without the older parts of the table.
func (w *Watcher) analyzeJobs(ctx context.Context, now time.Time, jobs []job, recent bool) error {
	if len(jobs) == 0 {
		return nil
	}
	fitting := slices.DeleteFunc(page.Map(jobs, func(j job) whereabouts { return j.whereabouts }), w.tooLong)
	l, err := w.loadMany(ctx, jobs[0].workspace, fitting, recent, 3*loadBytes)
	if l.events > 0 {
		w.load.learn(l.events, l.bytes)
	}
	switch tooLarge := errors.Is(err, errTooLarge); {
	case tooLarge && len(jobs) > 1:
		if err := w.analyzeJobs(ctx, now, jobs[:len(jobs)/2], recent); err != nil {
			return err
		}
		return w.analyzeJobs(ctx, now, jobs[len(jobs)/2:], recent)
	case err != nil && !tooLarge:
		return err
	}
	w.noteSenders(jobs, l.bundles)
	short, err := w.analyzeLoad(ctx, now, jobs, l.bundles, recent)
	if err != nil {
		return err
	}
	return w.analyzeJobs(ctx, now, short, false)
}

// analyzeLoad saves the jobs' records with one insert. With nothing loaded, it reads each session by itself.
// It gives back the jobs that have more than their recent events.
func (w *Watcher) analyzeLoad(ctx context.Context, now time.Time, jobs []job, loaded map[string][]*pb.Bundle, recent bool) (short []job, err error) {
	var drafts []draft
	builder, size, saved := newBuilder(w.Parsers), 0, time.Now()
	for _, j := range jobs {
		// The id follows from what was analysed, so that even a process that stalled past its turn adds no second record.
		r := &Record{Record: apitypes.Record{Automatic: true}, Workspace: j.workspace, sessionEvents: j.events}
		r.SessionID, r.ID = j.id, fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprintln(j.workspace, j.id, j.events, j.written.UnixMilli())))
		d, err := w.analyzeSafely(ctx, r, func() (*conversation.Conversation, error) {
			if loaded == nil || w.tooLong(j.whereabouts) {
				return w.loadOne(ctx, r, j.whereabouts)
			}
			if packedEvents(loaded[j.id]) < j.events && (recent || now.Sub(j.written) < eventsTrail) {
				return nil, errShort
			}
			t, err := layOut(builder, j.id, loaded[j.id])
			if err == nil && recent && distinctEvents(t, j.id) < j.events { // repeats made up the number
				return nil, errShort
			}
			return t, err
		})
		switch err = cmp.Or(ctx.Err(), err); {
		case err == nil:
			drafts, size = append(drafts, d), size+len(d.evidence)
		case errors.Is(err, errShort) && recent:
			short = append(short, j)
		case errors.Is(err, errShort):
			w.putOff(j.candidate, now.Add(w.cfg.Quiet))
		case errors.Is(err, errUnreadable):
			w.Log.Error("a session cannot be analysed", "workspace", j.workspace, "session", j.id, "error", err)
		case !errors.Is(err, sessions.ErrNoEvents): // which is deleted, or expired
			return nil, err
		}
		if size > saveBytes || time.Since(saved) > saveAfter {
			if err := w.save(ctx, drafts...); err != nil {
				return nil, err
			}
			drafts, size, saved = nil, 0, time.Now()
		}
	}
	return short, w.save(ctx, drafts...)
}

func packedEvents(bundles []*pb.Bundle) (n int64) {
	for _, b := range bundles {
		n += int64(b.Events)
	}
	return n
}

func distinctEvents(t *conversation.Conversation, session string) (n int64) {
	for _, unit := range t.Units {
		if unit.Summary.Session == session {
			n += unit.Summary.Events
		}
	}
	return n
}

// analyzeSafely keeps one odd session from ending the process, again after each restart.
func (w *Watcher) analyzeSafely(ctx context.Context, r *Record, load func() (*conversation.Conversation, error)) (d draft, err error) {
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
