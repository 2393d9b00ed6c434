package findings

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/engine/store"
)

// lease is how long the other processes wait for one that died in its turn.
const lease = 45 * time.Second

var errTurnLost = errors.New("another process has taken over")

// turn is one process's right to analyse quiet sessions. ClickHouse has no locks, so turns are numbered, and of the
// inserts with one number it keeps only the first. Leases go by its clock.
type turn struct {
	store  *store.Store
	holder string
	number uint64
	// reached is in Unix milliseconds. Every session that was last written by then has been dealt with.
	reached atomic.Int64
}

// read catches up with the latest turn, and tells who has it and whether that still holds.
func (t *turn) read(ctx context.Context) (holder string, held bool, err error) {
	err = t.store.Each(ctx, `SELECT number, holder, toBool(dateDiff('millisecond', created, now64(3)) < lease), reached
		FROM analysis_turns ORDER BY number DESC LIMIT 1`, nil, func(rows driver.Rows) error {
		var reached int64
		err := rows.Scan(&t.number, &holder, &held, &reached)
		t.reached.Store(max(reached, t.reached.Load()))
		return err
	})
	return holder, held, err
}

// claim takes the turn after the one that was read last.
func (t *turn) claim(ctx context.Context, length time.Duration) error {
	next := t.number + 1
	once := store.Once(ctx, strconv.FormatUint(next, 10))
	err := t.store.Conn().Exec(once, "INSERT INTO analysis_turns (number, holder, lease, reached) VALUES (?, ?, ?, ?)", next, t.holder, length.Milliseconds(), t.reached.Load())
	if err != nil {
		return err
	}
	// An insert that lost reports no error.
	holder, _, err := t.read(ctx)
	if err == nil && (holder != t.holder || t.number != next) {
		return errTurnLost
	}
	return err
}

// during does work in a turn, unless another process gets it first. The work's context ends before the lease could.
func (t *turn) during(ctx context.Context, work func(context.Context) error) error {
	if err := t.claim(ctx, lease); err != nil {
		return err
	}
	working, stop := context.WithCancel(ctx)
	defer stop()
	done := make(chan error, 1)
	go func() { done <- work(working) }()
	// The turn is also given back when the process stops, so that a restart need not wait.
	extend := func(length time.Duration) error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lease/4)
		defer cancel()
		return t.claim(ctx, length)
	}
	for {
		select {
		case err := <-done:
			return errors.Join(err, extend(0))
		case <-time.After(lease / 3):
			if err := extend(lease); err != nil {
				stop()
				return errors.Join(err, <-done)
			}
		}
	}
}
