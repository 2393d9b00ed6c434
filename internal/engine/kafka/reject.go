package kafka

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Rejects names the records of a batch that can never be handled. A handler that returns it says that
// the rest of the batch is done.
type Rejects []Reject

// Reject is a record and the reason for which it can never be handled.
type Reject struct {
	Record *kgo.Record
	Reason error
}

// Add rejects a record. The reason is logged and stored, so it must not quote payloads.
func (r *Rejects) Add(record *kgo.Record, reason error) { *r = append(*r, Reject{record, reason}) }

// Err returns r as an error, or nil if it is empty.
func (r Rejects) Err() error {
	if len(r) == 0 {
		return nil
	}
	return r
}

func (r Rejects) Error() string { return fmt.Sprintf("%d records can never be handled", len(r)) }

func (r Rejects) has(record *kgo.Record) bool {
	return slices.ContainsFunc(r, func(reject Reject) bool { return reject.Record == record })
}

// deadLetter leaves the record out unless told to keep it.
func (r Reject) deadLetter(stage string, keep bool) *kgo.Record {
	letter := &kgo.Record{
		Topic: TopicDead, Key: r.Record.Key, Value: r.Record.Value, Headers: slices.Clone(r.Record.Headers),
	}
	reason := fmt.Sprintf("%.1000v", r.Reason)
	if size := recordSize(letter); size > MaxRecordBytes || !keep {
		// Another producer may write more than we can. Failing on it for ever would stop the partition.
		letter = &kgo.Record{Topic: TopicDead}
		reason += fmt.Sprintf(" (its %d bytes are too many to keep here)", size)
	}
	letter.Headers = append(letter.Headers,
		kgo.RecordHeader{Key: headerReason, Value: []byte(reason)},
		kgo.RecordHeader{Key: headerStage, Value: []byte(stage)},
		kgo.RecordHeader{Key: headerTopic, Value: []byte(r.Record.Topic)},
		kgo.RecordHeader{Key: headerPartition, Value: strconv.AppendInt(nil, int64(r.Record.Partition), 10)},
		kgo.RecordHeader{Key: headerOffset, Value: strconv.AppendInt(nil, r.Record.Offset, 10)},
		kgo.RecordHeader{Key: headerTime, Value: strconv.AppendInt(nil, Received(r.Record).UnixMilli(), 10)})
	return letter
}
