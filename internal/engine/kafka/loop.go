package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/base/ops"
)

const (
	// retryFor is how long a batch is retried before the loop rejoins its group and reads it again.
	// It is under the rebalance timeout, so that a stage that waits for a store does not hold up its peers.
	retryFor = 30 * time.Second
	// attemptTimeout ends a call that hangs on a dead connection.
	attemptTimeout = 5 * time.Minute

	minBackoff, maxBackoff = 50 * time.Millisecond, 2 * time.Second
)

// Loop is the consume loop of a stage. It commits a batch only after Handle has dealt with it.
type Loop struct {
	Kafka  Config
	Group  string
	Topics []string

	// Batches are Linger apart, and each waits at least a quarter of that after its first record.
	// One ends early with the fetch that takes it past MaxBytes, which is 16 MiB if zero.
	Linger   time.Duration
	MaxBytes int
	// FetchBytes, if set, lowers the bound on one fetch, as compressed. A record takes some hundred bytes in memory
	// however small it is, so a topic of tiny ones needs that.
	FetchBytes int32

	// Handle returns nil once its output is durable, or Rejects if that is so for all but the records named.
	// After any other error it gets the same records again, for as long as it takes. After a panic or
	// ErrTooLarge it gets them in ever smaller parts, and a record on which that happens alone is dead-lettered.
	// It must not change the records, and their memory is used again once it is done with them.
	// Its context outlives Run's by ops.DrainTimeout.
	Handle func(ctx context.Context, records []*kgo.Record) error
	// KeepParts has Handle get the parts of large records too, as well as those records whole. It is for a stage that
	// accounts for every offset: see IsPart.
	KeepParts bool
	// OnRevoked, if set, is called when state kept between batches can no longer be trusted: partitions went to
	// another member, the loop rejoins, or a batch is split. It never runs at the same time as Handle.
	OnRevoked func()
	// OnCommitted, if set, is called after each batch's commit. Without it, the batch may be another member's by now.
	OnCommitted func()
	// Holder, if set, decides how far the loop commits: Handle then only has to hand the records over to it.
	Holder Holder

	Log      *slog.Logger          // slog's default if nil
	Registry prometheus.Registerer // may be nil

	log     *slog.Logger
	metrics *ops.StageMetrics
	member  *member
	alone   bool // Handle has a single record
}

// ErrTooLarge says that what a handler makes of its records is more than Kafka takes, so that no retry can work.
var ErrTooLarge = errors.New("the stage's output is too large")

// Produce is for Handle to write its output with. It returns nil once Kafka has every record.
// If one is over MaxRecordBytes it returns ErrTooLarge. It then writes the others only if the batch cannot be split.
func (l *Loop) Produce(ctx context.Context, records ...*kgo.Record) error {
	oversized := func(r *kgo.Record) bool { return recordSize(r) > MaxRecordBytes }
	at := slices.IndexFunc(records, oversized)
	if at < 0 {
		return l.member.producer.Produce(ctx, records...)
	}
	if l.alone {
		if err := l.member.producer.Produce(ctx, slices.DeleteFunc(slices.Clone(records), oversized)...); err != nil {
			return err
		}
	}
	return fmt.Errorf("%w: a record of %d bytes for %s, where the limit is %d",
		ErrTooLarge, recordSize(records[at]), records[at].Topic, MaxRecordBytes)
}

// Run consumes until ctx ends, finishes the batch in hand and returns nil. It waits out every outage,
// and fails only on settings from which no client can be made.
func (l *Loop) Run(ctx context.Context) error {
	if l.metrics == nil {
		l.log = cmp.Or(l.Log, slog.Default()).With("stage", StageName(l.Group))
		l.metrics = ops.NewStageMetrics(l.Registry, StageName(l.Group))
	}
	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(ops.DrainTimeout, abandon) })
	defer stop()

	for ctx.Err() == nil {
		var err error
		if l.member, err = join(l); err != nil {
			return err
		}
		for err == nil && ctx.Err() == nil {
			err = l.step(ctx, work)
		}
		// Polling on after an error would skip the uncommitted records, so the client goes.
		l.member.leave()
		l.forget()
		if err != nil && ctx.Err() == nil {
			l.metrics.Errors.Inc()
			l.log.Warn("rejoining the consumer group", "error", err)
			_ = ops.Sleep(ctx, time.Second) // the loop checks ctx
		}
	}
	return nil
}

// step gathers, handles and commits one batch. ctx ends waiting and retrying; work ends the calls themselves.
func (l *Loop) step(ctx, work context.Context) error {
	m := l.member
	defer m.client.AllowRebalance()
	if l.Holder != nil {
		m.throttle()
	}
	b, err := m.gather(ctx)
	if err != nil {
		return err
	}
	if b.fetched == 0 {
		if l.Holder != nil {
			m.commitBehindHolds(ctx, work)
		}
		return m.skipCorruptBatches(ctx, work)
	}
	start := time.Now()
	l.metrics.Working(b.oldest)
	if err := l.joinAndSettle(ctx, work, b.records); err != nil {
		return err
	}
	if err := m.commit(ctx, work); err != nil {
		return err
	}
	if l.OnCommitted != nil {
		l.OnCommitted()
	}
	for _, record := range b.records {
		record.Recycle()
	}
	l.metrics.Done()
	l.metrics.Records.Add(float64(len(b.records)))
	l.metrics.Bytes.Add(float64(b.bytes))
	l.metrics.BatchSeconds.Observe(time.Since(start).Seconds())
	return m.skipCorruptBatches(ctx, work)
}

func (l *Loop) maxBytes() int { return cmp.Or(l.MaxBytes, 16<<20) }

// joinAndSettle settles a batch, and puts together no more of its large records at a time than a batch may hold.
func (l *Loop) joinAndSettle(ctx, work context.Context, records []*kgo.Record) error {
	if !slices.ContainsFunc(records, func(r *kgo.Record) bool { return IsPart(r) || isManifest(r) }) {
		return l.settle(ctx, work, records)
	}
	joiner := newJoiner(l.member.fetcher, records)
	for len(records) > 0 {
		var joined []*kgo.Record
		var lost Rejects
		err := l.retry(ctx, work, func(attempt context.Context) (err error) {
			joined, lost, err = joiner.joinSome(attempt, records, l.maxBytes())
			return err
		})
		if err != nil {
			return err
		}
		records = records[len(joined):]
		joined = slices.DeleteFunc(joined, func(r *kgo.Record) bool {
			return lost.has(r) || IsPart(r) && !l.KeepParts
		})
		if err := l.settle(ctx, work, joined); err != nil {
			return err
		}
		if err := l.deadLetter(ctx, work, lost); err != nil {
			return err
		}
	}
	return nil
}

// settle returns nil once each record is either handled or dead-lettered.
func (l *Loop) settle(ctx, work context.Context, records []*kgo.Record) error {
	if len(records) == 0 {
		return nil
	}
	var rejects Rejects
	var fatal error // what one of the records causes every time
	l.alone = len(records) == 1
	err := l.retry(ctx, work, func(attempt context.Context) error {
		defer func() {
			if cause := recover(); cause != nil {
				fatal = fmt.Errorf("panic: %v", cause)
				if len(records) == 1 {
					l.log.Error("the handler panicked", "error", fatal, "stack", string(debug.Stack()))
				}
			}
		}()
		err := l.Handle(attempt, records)
		if errors.Is(err, ErrTooLarge) {
			fatal = err
		} else if !errors.As(err, &rejects) {
			return err
		}
		return nil
	})
	if err != nil {
		return err
	}
	if fatal != nil {
		l.metrics.Errors.Inc()
		l.forget()
		if half := len(records) / 2; half > 0 {
			l.log.Warn("a batch cannot be handled; looking for the record at fault",
				"records", len(records), "error", fatal)
			if err := l.settle(ctx, work, records[:half]); err != nil {
				return err
			}
			return l.settle(ctx, work, records[half:])
		}
		rejects.Add(records[0], fatal)
	}
	return l.deadLetter(ctx, work, rejects)
}

func (l *Loop) deadLetter(ctx, work context.Context, rejects Rejects) error {
	if len(rejects) == 0 {
		return nil
	}
	err := l.retry(ctx, work, func(attempt context.Context) error {
		limit, err := l.member.producer.limit(attempt, TopicDead)
		if err != nil {
			return err
		}
		letters := make([]*kgo.Record, len(rejects))
		for i, r := range rejects {
			// Only a value can go in parts.
			letters[i] = r.deadLetter(StageName(l.Group), batchSize(r.Record)-len(r.Record.Value) < limit/4)
		}
		return l.member.producer.Produce(attempt, letters...)
	})
	if err != nil {
		return err
	}
	l.metrics.DeadLetters.Add(float64(len(rejects)))
	first := rejects[0]
	l.log.Warn("records moved to the dead-letter topic", "count", len(rejects),
		"topic", first.Record.Topic, "partition", first.Record.Partition, "offset", first.Record.Offset, "reason",
		first.Reason)
	return nil
}

func (l *Loop) retry(ctx, work context.Context, try func(context.Context) error) error {
	pauses := ops.Pauses(minBackoff, maxBackoff)
	failures := 0
	attempt := func() (struct{}, error) {
		attempt, cancel := context.WithTimeout(work, attemptTimeout)
		defer cancel()
		err := try(attempt)
		l.metrics.Tried(err)
		return struct{}{}, err
	}
	failed := func(err error, _ time.Duration) {
		l.metrics.Errors.Inc()
		failures++
		if failures == 1 {
			l.log.Warn("a batch failed and will be retried", "error", err)
		}
	}
	// Retry makes its first attempt even if ctx has ended, which is what finishes the batch in hand.
	_, err := backoff.Retry(ctx, attempt,
		backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(retryFor), backoff.WithNotify(failed))
	return err
}

func (l *Loop) forget() {
	if l.OnRevoked != nil {
		l.OnRevoked()
	}
}
