package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A broker may hold a batch that no client can read. franz-go then fetches it again for ever: with an error if its
// checksum or compression is wrong, and with none if its records are. So a partition that is fetched and yields
// nothing is looked into.

// stallCheckInterval is the longest that a loop waits for a record before it looks for such partitions.
const stallCheckInterval = 2 * time.Second

// stall is a partition that has yielded no record since it was last fetched.
type stall struct {
	steps int   // of the loop, since then
	err   error // of the fetch, if it had one
}

// OnFetchBatchRead implements kgo.HookFetchBatchRead.
func (m *member) OnFetchBatchRead(_ kgo.BrokerMetadata, topic string, index int32, _ kgo.FetchBatchMetrics) {
	m.noteStall(partition{topic, index}, nil)
}

func (m *member) noteStall(p partition, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.stalls[p]
	s.err = cmp.Or(err, s.err)
	m.stalls[p] = s
}

// takeStalls gives the stalls that have an error, or have outlasted a whole step and so are no mere prefetch.
func (m *member) takeStalls() map[partition]stall {
	m.mu.Lock()
	defer m.mu.Unlock()
	due := map[partition]stall{}
	for p, s := range m.stalls {
		s.steps++
		m.stalls[p] = s
		if s.err == nil && s.steps < 2 {
			continue
		}
		delete(m.stalls, p)
		if _, assigned := m.positions[p]; assigned {
			due[p] = s
		}
	}
	return due
}

// skipCorruptBatches moves each stalled partition past its corrupt batch, and leaves a dead letter that says so.
// All that was polled must have been handled.
func (m *member) skipCorruptBatches(ctx, work context.Context) error {
	if ctx.Err() != nil {
		return nil //nolint:nilerr // whoever reads on will meet them again
	}
	work, cancel := context.WithTimeout(work, retryFor)
	defer cancel()
	for p, s := range m.takeStalls() {
		bad, err := m.findCorruptBatch(work, p)
		if err != nil || bad == nil {
			if s.err != nil {
				return fmt.Errorf("fetch: %w", errors.Join(s.err, err))
			}
			continue // if it is stalled after all, it is noted again
		}
		// The letter has no content, since nobody can tell whose it is.
		last := &kgo.Record{Topic: p.topic, Partition: p.index, Offset: bad.end - 1, LeaderEpoch: -1}
		first := &kgo.Record{Topic: p.topic, Partition: p.index, Offset: bad.start}
		reason := fmt.Errorf("a corrupt batch, whose offsets %d to %d are lost: %w", bad.start, last.Offset, bad.cause)
		if err := m.loop.deadLetter(ctx, work, Rejects{{first, reason}}); err != nil {
			return err
		}
		if m.loop.Holder == nil {
			if err := m.client.CommitRecords(work, last); err != nil {
				return fmt.Errorf("commit: %w", err)
			}
		}
		m.client.SetOffsets(map[string]map[int32]kgo.EpochOffset{p.topic: {p.index: {Epoch: -1, Offset: bad.end}}})
		m.mu.Lock()
		if position, assigned := m.positions[p]; assigned {
			m.positions[p] = offsetSpan{next: bad.end, end: max(position.end, bad.end)}
		}
		m.mu.Unlock()
	}
	return nil
}

type corruptBatch struct {
	start, end int64
	cause      error
}

// findCorruptBatch fetches what a partition holds next. It gives nil if that can be read.
func (m *member) findCorruptBatch(ctx context.Context, p partition) (*corruptBatch, error) {
	starts, err := complete(kadm.NewClient(m.client).ListStartOffsets(ctx, p.topic))
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	offset := max(m.positions[p].next, starts[p.topic][p.index].Offset)
	m.mu.Unlock()
	for {
		fetched, err := fetchBatch(ctx, m.fetcher, p, offset)
		if err != nil || len(fetched.RecordBatches) == 0 {
			return nil, err
		}
		read, next := readBatch(m.client, fetched, offset)
		if len(read.Records) > 0 {
			return nil, nil
		}
		if read.Err == nil && next > offset { // compaction has emptied it
			offset = next
			continue
		}
		bad := &corruptBatch{offset, offset + 1, cmp.Or(read.Err, errors.New("its records cannot be read"))}
		// The header may be damaged too, so it is believed only where it agrees with itself.
		var header kmsg.RecordBatch
		_ = header.ReadFrom(fetched.RecordBatches)
		end := header.FirstOffset + int64(header.NumRecords)
		agrees := header.NumRecords == header.LastOffsetDelta+1
		if agrees && header.FirstOffset <= offset && end <= fetched.HighWatermark {
			bad.end = max(bad.end, end)
		}
		return bad, nil
	}
}
