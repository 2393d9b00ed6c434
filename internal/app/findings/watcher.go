package findings

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/engine/kafka"
)

// sessionsPerPass bounds what is held in memory.
const sessionsPerPass = 20_000

// Watcher analyses sessions once they go quiet. Each process may have one: they take turns. It is not safe for concurrent use.
//
// Whether a session is due follows from its summary and its latest record alone, so looking at one twice does no harm.
type Watcher struct {
	*Service
	progress func(context.Context) (kafka.Progress, error)
	turn     turn
	// cursor is in Unix milliseconds. Each session that was last written by then is done or in later.
	cursor int64
	later  map[sessionKey]candidate
	// restingAt is the pipeline's count of records when it last was idle, with no session waiting to go quiet.
	restingAt int64
	// worked is the time spent since the last pause.
	worked time.Duration
	// batch is in sessions, by the time that they take; lookup in sessions, by their units; and load in events, by their bytes.
	batch, lookup, load portion
	// senders holds, by service, the events table's sender.
	senders map[string]uint32
}

type sessionKey struct{ workspace, id string }

type candidate struct {
	sessionKey
	written, notBefore time.Time
}

// Watch takes the pipeline's progress, to make way for ingest and to know when nothing has come.
func (s *Service) Watch(progress func(context.Context) (kafka.Progress, error)) *Watcher {
	return &Watcher{
		Service: s, progress: progress, turn: turn{store: s.Store, holder: rand.Text()}, later: map[sessionKey]candidate{}, restingAt: -1,
		senders: map[string]uint32{},
		batch:   portion{size: s.firstBatch(), most: sessionsPerPass, budget: (2 * time.Minute).Milliseconds()},
		lookup:  portion{size: 250, most: 2000, budget: 6000},
		load:    portion{size: 10_000, most: 50_000, budget: loadBytes},
	}
}

// firstBatch is a small part of a pass, since a batch that ingest cuts short is looked through again, and a slow one goes stale.
func (s *Service) firstBatch() int64 {
	if s.cfg.WithModel {
		return 100
	}
	return 2000
}

// Pass analyses what is due at a time. While nothing arrives and nothing waits, it does not reach ClickHouse.
func (w *Watcher) Pass(ctx context.Context, now time.Time) error {
	progress, err := w.progress(ctx)
	if err != nil {
		return err
	}
	var records int64
	for _, stage := range progress.Stages {
		records += stage.End
	}
	if records == w.restingAt && len(w.overdue(now)) == 0 {
		return nil
	}
	w.restingAt = -1
	more, err := w.pass(ctx, now)
	if errors.Is(err, errBacklog) || errors.Is(err, errTurnLost) {
		return nil
	}
	if err == nil && !more && progress.Idle {
		w.restingAt = records
	}
	return err
}

func (w *Watcher) pass(ctx context.Context, now time.Time) (more bool, err error) {
	if err := w.makeWay(ctx); err != nil {
		return true, err
	}
	if holder, held, err := w.turn.read(ctx); err != nil || held && holder != w.turn.holder {
		return true, err
	}
	w.cursor = max(w.cursor, w.turn.reached.Load())
	quiet, more, err := w.findQuiet(ctx, now)
	if quiet = append(w.overdue(now), quiet...); err != nil || len(quiet) == 0 {
		return more, err
	}
	return more, w.turn.during(ctx, func(ctx context.Context) error {
		for rest := quiet; len(rest) > 0; {
			var batch []candidate
			batch, rest = cut(rest, w.batch)
			begun := time.Now()
			if err := w.analyzeBatch(ctx, now, batch); err != nil {
				w.batch.size = min(w.batch.size, w.firstBatch())
				return err
			}
			w.batch.learn(int64(len(batch)), time.Since(begun).Milliseconds())
			w.advance(batch[len(batch)-1].written.UnixMilli() - 1) // the next batch may start in the same millisecond
		}
		w.advance(quiet[len(quiet)-1].written.UnixMilli())
		return nil
	})
}

// findQuiet gives the sessions past the cursor that are quiet, in order, and tells whether there are others.
func (w *Watcher) findQuiet(ctx context.Context, now time.Time) (quiet []candidate, more bool, err error) {
	err = w.Store.Each(ctx, `SELECT workspace, session, max(written) AS latest FROM units WHERE written > fromUnixTimestamp64Milli(toInt64(?)) AND session != ''
		GROUP BY workspace, session ORDER BY latest LIMIT ? WITH TIES`, []any{w.cursor, sessionsPerPass}, func(rows driver.Rows) error {
		var c candidate
		err := rows.Scan(&c.workspace, &c.id, &c.written)
		if delete(w.later, c.sessionKey); now.Sub(c.written) >= w.cfg.Quiet {
			quiet = append(quiet, c)
		} else {
			more = true
		}
		return err
	})
	return quiet, more || len(quiet) >= sessionsPerPass, err
}

func (w *Watcher) overdue(now time.Time) (due []candidate) {
	for _, c := range w.later {
		if !now.Before(c.notBefore) {
			due = append(due, c)
		}
	}
	slices.SortFunc(due, func(a, b candidate) int { return a.written.Compare(b.written) })
	return due
}

// advance keeps what other processes and a restart go by behind the sessions that were put off.
func (w *Watcher) advance(to int64) {
	w.cursor = max(w.cursor, to)
	reached := w.cursor
	for _, c := range w.later {
		reached = min(reached, c.written.UnixMilli()-1)
	}
	w.turn.reached.Store(max(reached, w.turn.reached.Load()))
}
