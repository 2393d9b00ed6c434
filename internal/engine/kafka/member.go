package kafka

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// member is one stay of a Loop in its consumer group.
type member struct {
	loop     *Loop
	client   *kgo.Client
	producer *Producer // through the same client
	// fetcher gets single batches. On the client's own connection each would wait for a poll to end.
	fetcher *kgo.Client
	cancel  context.CancelFunc
	// gathered is when the last batch was complete.
	gathered time.Time
	// These are for a loop with a Holder.
	paused      bool
	committed   map[int32]Hold
	committedAt time.Time

	mu        sync.Mutex
	positions map[partition]offsetSpan // next to fetch, and the end at the last fetch
	stalls    map[partition]stall
}

type batch struct {
	records []*kgo.Record
	fetched int // also counts transaction markers, which are committed but not handled
	bytes   int
	oldest  time.Time
	// unreadable says that a fetch failed in a way that the next would too.
	unreadable bool
}

func join(l *Loop) (*member, error) {
	ctx, cancel := context.WithCancel(context.Background())
	m := &member{loop: l, cancel: cancel, positions: map[partition]offsetSpan{}, stalls: map[partition]stall{}}
	opts := []kgo.Opt{
		kgo.WithContext(ctx),
		kgo.ConsumerGroup(l.Group),
		kgo.ConsumeTopics(l.Topics...),
		// Whenever the position is in doubt, read again rather than skip.
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		kgo.WithPools(&buffers),
		kgo.WithHooks(m),
		kgo.DisableAutoCommit(),
		kgo.BlockRebalanceOnPoll(),
		// A marker at the end of a partition would otherwise count as lag for ever.
		kgo.KeepControlRecords(),
		// The least that brokers allow by default: it is how long a killed process keeps its partitions.
		kgo.SessionTimeout(6 * time.Second),
		kgo.HeartbeatInterval(1500 * time.Millisecond),
		kgo.AdjustFetchOffsetsFn(m.assigned),
		kgo.OnPartitionsRevoked(m.revoked),
		kgo.OnPartitionsLost(m.revoked),
	}
	if l.FetchBytes > 0 {
		opts = append(opts, kgo.FetchMaxBytes(l.FetchBytes), kgo.FetchMaxPartitionBytes(l.FetchBytes))
	}
	if l.Kafka.InstanceID != "" {
		opts = append(opts, kgo.InstanceID(l.Kafka.InstanceID))
	}
	var err error
	if m.fetcher, err = l.Kafka.NewClient(); err != nil {
		cancel()
		return nil, err
	}
	if m.producer, err = l.Kafka.NewProducer(opts...); err != nil {
		m.fetcher.Close()
		cancel()
		return nil, err
	}
	m.client = m.producer.client
	return m, nil
}

// leave gives the partitions back, but does not wait long for a broker that is away.
func (m *member) leave() {
	giveUp := time.AfterFunc(2*time.Second, m.cancel)
	m.client.CloseAllowingRebalance()
	giveUp.Stop()
	m.fetcher.Close()
	m.cancel()
	m.mu.Lock()
	defer m.mu.Unlock()
	for p := range m.positions { // any that the client did not revoke
		m.drop(p)
	}
}

// drop needs mu.
func (m *member) drop(p partition) {
	delete(m.positions, p)
	if m.loop.Holder != nil {
		m.loop.Holder.Revoked(p.index)
	}
}

// commit follows a batch.
func (m *member) commit(ctx, work context.Context) error {
	if m.loop.Holder != nil {
		m.commitBehindHolds(ctx, work)
		return nil
	}
	work, cancel := context.WithTimeout(work, retryFor)
	defer cancel()
	if err := m.client.CommitUncommittedOffsets(work); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	m.loop.metrics.Lag.Set(float64(m.lag()))
	return nil
}

func (m *member) assigned(
	_ context.Context, offsets map[string]map[int32]kgo.Offset,
) (map[string]map[int32]kgo.Offset, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for topic, partitions := range offsets {
		for index, offset := range partitions {
			next := max(0, offset.EpochOffset().Offset) // negative if nothing was ever committed
			m.positions[partition{topic, index}] = offsetSpan{next: next, end: next}
			if m.loop.Holder != nil {
				m.loop.Holder.Assigned(index)
			}
		}
	}
	return offsets, nil
}

func (m *member) revoked(_ context.Context, _ *kgo.Client, topics map[string][]int32) {
	m.mu.Lock()
	held := len(m.positions)
	for topic, partitions := range topics {
		for _, index := range partitions {
			m.drop(partition{topic, index})
		}
	}
	lostAny := len(m.positions) < held
	m.mu.Unlock()
	if lostAny {
		m.loop.metrics.Done()
		m.loop.metrics.Lag.Set(float64(m.lag()))
		m.loop.forget()
	}
}

func (m *member) lag() (records int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range m.positions {
		records += max(0, p.end-p.next)
	}
	return records
}

// gather waits for a first record and then for the rest of its batch. When ctx ends it returns what it has.
func (m *member) gather(ctx context.Context) (batch, error) {
	var b batch
	wait := stallCheckInterval
	if m.loop.Holder != nil { // which finishes with records while none come
		wait = holdInterval
	}
	first, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	if err := m.poll(first, &b); err != nil || b.fetched == 0 {
		return b, err
	}
	linger, cancel := context.WithTimeout(ctx, max(m.loop.Linger/4, m.loop.Linger-time.Since(m.gathered)))
	defer cancel()
	defer func() { m.gathered = time.Now() }()
	for b.bytes < m.loop.maxBytes() && linger.Err() == nil && !b.unreadable {
		if err := m.poll(linger, &b); err != nil {
			return b, err
		}
	}
	if m.loop.Holder == nil {
		m.loop.metrics.Lag.Set(float64(m.lag() + int64(b.fetched)))
	}
	return b, nil
}

func (m *member) poll(ctx context.Context, b *batch) (err error) {
	m.client.PollFetches(ctx).EachPartition(func(p kgo.FetchTopicPartition) {
		var loss *kgo.ErrDataLoss
		switch {
		case p.Err == nil || errors.Is(p.Err, ctx.Err()):
		case errors.As(p.Err, &loss):
			m.loop.metrics.Errors.Inc()
			m.loop.log.Error("Kafka lost records that it had acknowledged", "error", loss)
		case p.Topic != "" && p.Partition >= 0 && !errors.As(p.Err, new(*kerr.Error)):
			if len(p.Records) == 0 { // or else the next fetch starts at the fault
				m.noteStall(partition{p.Topic, p.Partition}, p.Err)
				b.unreadable = true
			}
		default:
			err = fmt.Errorf("fetch: %w", p.Err)
		}
		if len(p.Records) > 0 {
			m.advance(p)
			b.add(p.Records)
		}
	})
	return err
}

// advance moves a partition's position past a fetch, and reports the records that it should have had.
func (m *member) advance(p kgo.FetchTopicPartition) {
	m.mu.Lock()
	defer m.mu.Unlock()
	key := partition{p.Topic, p.Partition}
	delete(m.stalls, key)
	if lost := min(p.LogStartOffset, p.Records[0].Offset) - m.positions[key].next; lost > 0 {
		m.loop.metrics.Trimmed.Add(float64(lost))
		m.loop.log.Error("Kafka deleted records before this stage read them; raise the topic's retention",
			"topic", p.Topic, "partition", p.Partition, "records", lost)
	}
	// The client passes over a garbled batch without a word if a sound one follows it in the same fetch.
	next := p.Records[len(p.Records)-1].Offset + 1
	if lost := next - max(m.positions[key].next, p.LogStartOffset) - int64(len(p.Records)); lost > 0 {
		m.loop.metrics.Trimmed.Add(float64(lost))
		m.loop.log.Error("Kafka's log has a gap: records are corrupt, or were compacted away",
			"topic", p.Topic, "partition", p.Partition, "before", next, "records", lost)
	}
	m.positions[key] = offsetSpan{next: next, end: p.HighWatermark}
}

func (b *batch) add(records []*kgo.Record) {
	for _, r := range records {
		if b.fetched == 0 || r.Timestamp.Before(b.oldest) {
			b.oldest = r.Timestamp
		}
		b.fetched++
		if !r.Attrs.IsControl() {
			b.records = append(b.records, r)
			b.bytes += recordSize(r)
		}
	}
}
