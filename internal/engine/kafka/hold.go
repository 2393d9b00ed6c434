package kafka

import (
	"context"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// holdInterval is how often a Loop asks its Holder how far it may commit.
	holdInterval = time.Second
	// recommitAfter puts right what a partition's former owner may have committed late.
	recommitAfter = time.Minute
)

// Holder is a stage that goes on working on records after Handle has returned. Its Loop, which must read a single
// topic, commits only behind the records that it holds. The methods must not block, nor call the Loop.
type Holder interface {
	// Assigned comes before the first record of a partition, and Revoked after the last.
	// What was held of a revoked partition goes to its next owner.
	Assigned(partition int32)
	Revoked(partition int32)
	// Holds has an entry for each assigned partition.
	Holds() map[int32]Hold
	// Full stops the reading for as long as it is true.
	Full() bool
}

// Hold is what a Holder says of one partition.
type Hold struct {
	// Offset is that of the first record that it is not done with, or math.MaxInt64.
	Offset int64
	// Note is committed with the offset, for status to read.
	Note string
}

// throttle reads only while the Holder has room.
func (m *member) throttle() {
	full := m.loop.Holder.Full()
	switch {
	case full && !m.paused:
		m.client.PauseFetchTopics(m.loop.Topics...)
	case !full && m.paused:
		m.client.ResumeFetchTopics(m.loop.Topics...)
	}
	m.paused = full
}

// commitBehindHolds commits what has changed. A failure is left to the next call: rejoining would void what is held.
func (m *member) commitBehindHolds(ctx, work context.Context) {
	if ctx.Err() == nil && time.Since(m.committedAt) < holdInterval/2 {
		return
	}
	holds, lag := m.holds()
	m.loop.metrics.Lag.Set(float64(lag))
	if maps.Equal(holds, m.committed) && time.Since(m.committedAt) < recommitAfter {
		return
	}
	offsets := map[int32]kgo.EpochOffset{}
	for index, hold := range holds {
		offsets[index] = kgo.EpochOffset{Epoch: -1, Offset: hold.Offset}
	}
	ctx, cancel := context.WithTimeout(work, 2*holdInterval)
	defer cancel()
	ctx = kgo.PreCommitFnContext(ctx, func(request *kmsg.OffsetCommitRequest) error {
		for _, topic := range request.Topics {
			for i, p := range topic.Partitions {
				topic.Partitions[i].Metadata = new(holds[p.Partition].Note)
			}
		}
		return nil
	})
	m.client.CommitOffsetsSync(ctx, map[string]map[int32]kgo.EpochOffset{m.loop.Topics[0]: offsets},
		func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, err error) {
			if err == nil {
				err = commitError(response)
			}
			if err != nil {
				m.loop.metrics.Errors.Inc()
				m.loop.log.Debug("a commit failed and will be retried", "error", err)
				holds = nil
			}
			m.committed = holds
			m.committedAt = time.Now()
		})
}

// holds gives the offset up to which each partition is done, and counts the records from there on.
func (m *member) holds() (holds map[int32]Hold, lag int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	holds = m.loop.Holder.Holds()
	for index, hold := range holds {
		position := m.positions[partition{m.loop.Topics[0], index}]
		hold.Offset = min(hold.Offset, position.next)
		holds[index] = hold
		lag += max(0, position.end-hold.Offset)
	}
	return holds, lag
}

func commitError(response *kmsg.OffsetCommitResponse) error {
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return err
			}
		}
	}
	return nil
}
