package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A dead letter is the record as it was, with these headers after its own.
const (
	deadPrefix      = "synapsee-dead-"
	headerReason    = deadPrefix + "reason"
	headerStage     = deadPrefix + "stage"
	headerTopic     = deadPrefix + "topic"
	headerPartition = deadPrefix + "partition"
	headerOffset    = deadPrefix + "offset"
	headerTime      = deadPrefix + "time"
)

// retriedGroup's offsets mark how far a workspace has put its dead letters back.
func retriedGroup(workspace string) string { return "synapsee.dead-retried." + workspace }

// DeadLetter is a record that a stage gave up on.
type DeadLetter struct {
	Stage, Reason string
	Time          time.Time // when the stage gave up
	// Partition and Offset are the letter's own.
	Partition int32
	Offset    int64
	// Record has the topic, partition, offset, key, headers and value of the original. It is not masked.
	Record *kgo.Record
}

func readDeadLetter(r *kgo.Record) DeadLetter {
	letter := DeadLetter{
		Time: r.Timestamp, Partition: r.Partition, Offset: r.Offset, Record: &kgo.Record{Key: r.Key, Value: r.Value},
	}
	for _, h := range r.Headers {
		switch value := string(h.Value); h.Key {
		case headerReason:
			letter.Reason = value
		case headerStage:
			letter.Stage = value
		case headerTopic:
			letter.Record.Topic = value
		case headerPartition:
			index, _ := strconv.ParseInt(value, 10, 32)
			letter.Record.Partition = int32(index)
		case headerTime:
			letter.Record.Headers = append(letter.Record.Headers, kgo.RecordHeader{Key: HeaderReceived, Value: h.Value})
		case headerOffset:
			letter.Record.Offset, _ = strconv.ParseInt(value, 10, 64)
		}
		if !strings.HasPrefix(h.Key, deadPrefix) && h.Key != HeaderReceived {
			letter.Record.Headers = append(letter.Record.Headers, h)
		}
	}
	return letter
}

// CountDeadLetters counts the dead letters, of all workspaces, since a workspace's last retry, and their parts.
func (a *Admin) CountDeadLetters(ctx context.Context, workspace string) (int64, error) {
	spans, err := a.unread(ctx, retriedGroup(workspace), TopicDead)
	var count int64
	for _, s := range spans {
		count += s.end - s.next
	}
	return count, err
}

// EachDeadLetter visits those letters, until visit returns false.
func (a *Admin) EachDeadLetter(ctx context.Context, workspace string, visit func(DeadLetter) bool) error {
	return a.scanDead(ctx, workspace, func(records []*kgo.Record) (bool, error) {
		return !slices.ContainsFunc(records, func(r *kgo.Record) bool { return !visit(readDeadLetter(r)) }), nil
	})
}

// RetryDeadLetters puts those that are the workspace's own back on the topics that they came from, and counts them.
// own may change the record. One that fails again becomes a new dead letter, which this call leaves alone.
func (a *Admin) RetryDeadLetters(
	ctx context.Context, workspace string, own func(*kgo.Record) bool,
) (retried int, err error) {
	err = a.scanDead(ctx, workspace, func(records []*kgo.Record) (bool, error) {
		var originals []*kgo.Record
		for _, r := range records {
			if original := readDeadLetter(r).Record; own(original) {
				originals = append(originals, original)
			}
		}
		if err := a.Produce(ctx, originals...); err != nil {
			return false, err
		}
		retried += len(originals)
		last := records[len(records)-1]
		var done kadm.Offsets
		done.AddOffset(TopicDead, last.Partition, last.Offset+1, -1)
		return true, a.admin.CommitAllOffsets(ctx, retriedGroup(workspace), done)
	})
	return retried, err
}

// scanDead hands visit the dead letters that wait at the time of the call, in runs from one partition.
func (a *Admin) scanDead(
	ctx context.Context, workspace string, visit func([]*kgo.Record) (more bool, err error),
) error {
	spans, err := a.unread(ctx, retriedGroup(workspace), TopicDead)
	if err != nil {
		return err
	}
	pending := map[int32]kgo.Offset{}
	for p, s := range spans {
		if s.next < s.end {
			pending[p.index] = kgo.NewOffset().At(s.next)
		}
	}
	if len(pending) == 0 {
		return nil
	}
	reader, err := a.cfg.NewClient(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{TopicDead: maps.Clone(pending)}))
	if err != nil {
		return err
	}
	defer reader.Close()
	for more := true; more && err == nil && len(pending) > 0; {
		fetches := reader.PollFetches(ctx)
		err = fetches.Err()
		fetches.EachPartition(func(p kgo.FetchTopicPartition) {
			if err != nil || !more || len(p.Records) == 0 {
				return
			}
			end := spans[partition{TopicDead, p.Partition}].end
			if p.Records[len(p.Records)-1].Offset+1 >= end {
				delete(pending, p.Partition)
			}
			if records := slices.DeleteFunc(p.Records,
				func(r *kgo.Record) bool { return r.Offset >= end }); len(records) > 0 {
				more, err = visitJoined(ctx, a.client, records, visit)
			}
		})
	}
	if err != nil {
		return fmt.Errorf("dead letters: %w", err)
	}
	return nil
}

// visitJoined hands visit the letters that came in parts whole, and one at a time.
func visitJoined(
	ctx context.Context, client *kgo.Client, records []*kgo.Record, visit func([]*kgo.Record) (bool, error),
) (more bool, err error) {
	joiner := newJoiner(client, records)
	records = slices.DeleteFunc(records, IsPart)
	for more = true; more && err == nil && len(records) > 0; {
		joined, lost, failure := joiner.joinSome(ctx, records, 1)
		if failure != nil {
			return false, failure
		}
		for _, l := range lost {
			reason := fmt.Sprintf("%s (its content is lost: %v)", readDeadLetter(l.Record).Reason, l.Reason)
			l.Record.Headers = append(l.Record.Headers, kgo.RecordHeader{Key: headerReason, Value: []byte(reason)})
		}
		records = records[len(joined):]
		more, err = visit(joined)
	}
	return more, err
}
