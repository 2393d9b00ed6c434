package broker

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/synapsee/synapsee/internal/base/files"
)

// trim deletes the records that nobody needs any more. That frees whole segments, and writes nothing.
func (b *Broker) trim(ctx context.Context) error { return b.eachUnneeded(ctx, b.trimPartition) }

// trimPartition keeps the last record: only with what erase saves can an empty partition keep its offset in a crash.
func (b *Broker) trimPartition(topic string, p *kfake.PartitionInfo, before int64) error {
	if offset := min(before, p.HighWatermark-1); offset > p.LogStartOffset {
		return b.cluster.DeleteRecords(topic, p.Partition, offset)
	}
	return nil
}

// dropFunc gets rid of a partition's records before an offset.
type dropFunc func(topic string, p *kfake.PartitionInfo, before int64) error

// eachUnneeded calls drop with the records that all their readers have committed, and the expired dead letters.
func (b *Broker) eachUnneeded(ctx context.Context, drop dropFunc) error {
	groups, err := b.groups(ctx)
	if err != nil {
		return err
	}
	readers, err := b.readers(groups)
	if readers == nil {
		return err
	}
	// Or after a power cut a group would miss the records that go now, and report them as lost.
	err = errors.Join(err, b.syncCommits())
	for topic, names := range readers {
		if topic == b.cfg.DeadLetterTopic {
			continue
		}
		err = errors.Join(err, b.dropFromTopic(topic, drop, func(partition int32) int64 {
			consumed := int64(math.MaxInt64)
			for _, name := range slices.Concat(names, b.cfg.Readers[topic]) {
				consumed = min(consumed, groups[name].Commits[topic][partition].Offset) // 0 without a commit
			}
			return consumed
		}))
	}
	return errors.Join(err, b.expireDeadLetters(ctx, drop))
}

func (b *Broker) dropFromTopic(topic string, drop dropFunc, before func(partition int32) int64) (failures error) {
	for _, p := range b.cluster.PartitionInfos(topic) {
		if err := drop(topic, p, before(p.Partition)); err != nil {
			failures = errors.Join(failures, fmt.Errorf("topic %s: %w", topic, err))
		}
	}
	return failures
}

func (b *Broker) expireDeadLetters(ctx context.Context, drop dropFunc) error {
	topic := b.cfg.DeadLetterTopic
	info := b.cluster.TopicInfo(topic)
	if info == nil || info.Configs["retention.ms"] == nil {
		return nil
	}
	retention, err := strconv.ParseInt(*info.Configs["retention.ms"], 10, 64)
	if err != nil || retention < 0 {
		return err
	}
	young, err := b.admin.ListOffsetsAfterMilli(ctx, max(0, time.Now().UnixMilli()-retention), topic)
	if err != nil {
		return err
	}
	return b.dropFromTopic(topic, drop, func(partition int32) int64 { return young[topic][partition].Offset })
}

func (b *Broker) groups(ctx context.Context) (map[string]kfake.GroupInfo, error) {
	listed, err := b.admin.ListGroups(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the consumer groups: %w", err)
	}
	groups := map[string]kfake.GroupInfo{}
	for name := range listed {
		if group := b.cluster.GroupInfo(name); group != nil {
			groups[name] = *group
		}
	}
	return groups, nil
}

// readers returns the groups that read each topic. A group counts from its first subscription or commit until it is
// deleted, so one that is away before it could commit (its store was down, say) still finds its records.
// If only saving the list fails, it comes with the error, so that a full disk can still be freed.
func (b *Broker) readers(groups map[string]kfake.GroupInfo) (map[string][]string, error) {
	path := filepath.Join(b.cfg.Dir, "readers.json")
	var known map[string][]string
	if err := files.ReadJSON(path, &known); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}

	readers := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		topics := slices.Collect(maps.Keys(groups[name].Commits))
		for _, member := range groups[name].Members {
			topics = append(topics, member.SubscribedTopics...)
		}
		for topic, names := range known {
			if slices.Contains(names, name) {
				topics = append(topics, topic)
			}
		}
		slices.Sort(topics)
		for _, topic := range slices.Compact(topics) {
			readers[topic] = append(readers[topic], name)
		}
	}
	if maps.EqualFunc(readers, known, slices.Equal) {
		return readers, nil
	}
	return readers, files.WriteJSON(path, readers)
}
