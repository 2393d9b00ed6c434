package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/semaphore"
)

// Producer writes records of up to MaxRecordBytes whatever their topics allow: one that is too large goes in parts.
// It is safe for concurrent use.
type Producer struct {
	client *kgo.Client

	asking *semaphore.Weighted // one at a time asks the broker for a limit
	mu     sync.Mutex
	limits map[string]topicLimit
}

// topicLimit is the largest batch that a topic is taken to allow.
type topicLimit struct {
	bytes   int
	stale   bool // the topic has since turned out to be another, or to allow less
	refused bool // the latter
}

func (l topicLimit) current() bool { return l.bytes > 0 && !l.stale }

// NewProducer returns a Producer whose client has extra options. Close it after use.
func (c Config) NewProducer(extra ...kgo.Opt) (p *Producer, err error) {
	p = &Producer{asking: semaphore.NewWeighted(1), limits: map[string]topicLimit{}}
	batchBytes := func(topic string) int32 {
		if limit := p.known(topic); limit.bytes > 0 {
			return int32(limit.bytes)
		}
		return defaultBatchBytes
	}
	p.client, err = c.NewClient(append(extra, kgo.ProducerBatchMaxBytesFn(batchBytes))...)
	return p, err
}

// Close ends the Producer's connections.
func (p *Producer) Close() { p.client.Close() }

// Produce returns nil once Kafka has every record. Whatever it returns, their bytes may then be reused.
func (p *Producer) Produce(ctx context.Context, records ...*kgo.Record) error {
	for {
		err := p.produce(ctx, records)
		if !errors.Is(err, errTopicChanged) {
			return err
		}
	}
}

// Send is Produce for one record, and waits at most for a topic's limit. It calls done, which must not block, when
// it lets go of the record.
func (p *Producer) Send(ctx context.Context, r *kgo.Record, done func(error)) {
	limit, err := p.limit(ctx, r.Topic)
	if err != nil {
		done(err)
		return
	}
	slowly := func() { done(p.Produce(ctx, r)) }
	if batchSize(r) > limit {
		go slowly()
		return
	}
	p.client.Produce(ctx, r, func(_ *kgo.Record, err error) {
		switch {
		case err == nil:
			done(nil)
		case errors.Is(p.failed(r.Topic, limit, err), errTopicChanged):
			go slowly()
		default:
			done(writeError(r.Topic, err))
		}
	})
}

func (p *Producer) produce(ctx context.Context, records []*kgo.Record) error {
	limits := map[string]int{}
	partitions := map[*kgo.Record]int32{} // of the manifests' parts
	records = slices.Clone(records)
	for i, r := range records {
		if limits[r.Topic] == 0 {
			limit, err := p.limit(ctx, r.Topic)
			if err != nil {
				return err
			}
			limits[r.Topic] = limit
		}
		if batchSize(r) <= limits[r.Topic] {
			continue
		}
		if batchSize(r) > maxBatchBytes {
			return fmt.Errorf("%w: a record of %d bytes for %s", ErrTooLarge, recordSize(r), r.Topic)
		}
		listed, err := writeParts(ctx, p.client, r, limits[r.Topic])
		if err != nil {
			return p.failed(r.Topic, limits[r.Topic], err)
		}
		records[i] = listed
		partitions[listed] = listed.Partition
	}
	for _, result := range p.client.ProduceSync(ctx, records...) {
		r := result.Record
		if partition, listed := partitions[r]; listed && result.Err == nil && partition != r.Partition {
			result.Err = errRepartitioned
		}
		if result.Err != nil {
			return p.failed(r.Topic, limits[r.Topic], result.Err)
		}
	}
	return nil
}

var errTopicChanged = errors.New("the topic is not as it was")

// failed learns from a write that was made under a limit, and gives errTopicChanged if the next may do better.
func (p *Producer) failed(topic string, limit int, err error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	tooLarge := errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge)
	switch {
	case p.limits[topic] != topicLimit{bytes: limit}: // another write has found out
		return errTopicChanged
	case tooLarge && limit > minBatchBytes:
		p.limits[topic] = topicLimit{bytes: limit, stale: true, refused: true}
		return errTopicChanged
	case errors.Is(err, kerr.UnknownTopicID): // it was deleted and made anew
		p.limits[topic] = topicLimit{bytes: limit, stale: true}
	}
	return writeError(topic, err)
}

func (p *Producer) known(topic string) topicLimit {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.limits[topic]
}

// limit asks the broker at the first write to a topic, and again once the answer is stale.
func (p *Producer) limit(ctx context.Context, topic string) (int, error) {
	if limit := p.known(topic); limit.current() {
		return limit.bytes, nil
	}
	if err := p.asking.Acquire(ctx, 1); err != nil {
		return 0, err
	}
	defer p.asking.Release(1)
	was := p.known(topic)
	if was.current() {
		return was.bytes, nil
	}
	now, err := raiseSizeLimit(ctx, kadm.NewClient(p.client), topic)
	if err != nil {
		return 0, err
	}
	if was.refused && !now.raised && now.bytes >= was.bytes { // the broker takes less than it says
		now.bytes = max(was.bytes/2, minBatchBytes)
	}
	if was.stale { // the client would keep to the topic's old id and batch size for ever
		p.client.PurgeTopicsFromProducing(topic)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.limits[topic] = topicLimit{bytes: now.bytes}
	return now.bytes, nil
}

func writeError(topic string, err error) error {
	return fmt.Errorf("write to Kafka topic %s: %w", topic, err)
}
