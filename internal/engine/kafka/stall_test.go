package kafka_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/synapsee/synapsee/internal/engine/kafka"
)

func TestLoopPassesOverACorruptBatch(t *testing.T) {
	for name, damage := range map[string]func(*kmsg.RecordBatch){
		"not snappy":      func(b *kmsg.RecordBatch) { b.Attributes = 2 },
		"no records":      func(b *kmsg.RecordBatch) { b.Records = nil },
		"garbled records": func(b *kmsg.RecordBatch) { b.Records = []byte("\x7e\xff\xff\xff\xff") },
		"a bomb": func(b *kmsg.RecordBatch) {
			b.Attributes = 2
			b.Records = binary.AppendUvarint(nil, 3<<29)
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t, 1)
			p.produce(input, "a")
			p.produceDamaged(damage)
			p.produce(input, "b")
			p.produceDamaged(damage) // nothing follows that would be committed
			p.run(kafka.Loop{})
			p.settle()
			p.produce(input, "c")
			p.settle()
			equal(t, "handled", p.handled(), []string{"a", "b", "c"})
			lost := p.counter("trimmed_records_total")
			var last int64
			must(t, p.admin.EachDeadLetter(t.Context(), "w", func(l kafka.DeadLetter) bool {
				lost += 3
				last = l.Record.Offset
				return strings.Contains(l.Reason, "corrupt batch")
			}))
			equal(t, "records reported as lost", lost, 6)
			equal(t, "the last dead letter", last, 5)
		})
	}
}

// passThrough is a Holder of one partition that holds nothing back.
type passThrough struct{ assigned atomic.Bool }

func (h *passThrough) Assigned(int32) { h.assigned.Store(true) }
func (h *passThrough) Revoked(int32)  { h.assigned.Store(false) }
func (h *passThrough) Full() bool     { return false }

func (h *passThrough) Holds() map[int32]kafka.Hold {
	if !h.assigned.Load() {
		return nil
	}
	return map[int32]kafka.Hold{0: {Offset: math.MaxInt64}}
}

func TestLoopPassesOverABatchThatRottedOnTheDisk(t *testing.T) {
	for name, holder := range map[string]kafka.Holder{"plain": nil, "with a holder": &passThrough{}} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t, 1)
			for _, value := range []string{"a", "rots", "b", "rots"} {
				p.produce(input, value)
			}
			path := filepath.Join(p.Dir, "partitions", input+"-0", "0.dat")
			raw, err := os.ReadFile(path)
			must(t, err)
			must(t, os.WriteFile(path, bytes.ReplaceAll(raw, []byte("rots"), []byte("ROTS")), 0o600))
			p.run(kafka.Loop{Holder: holder})
			p.settle()
			equal(t, "handled", p.handled(), []string{"a", "b"})
			equal(t, "dead letters", len(p.Records(kafka.TopicDead)), 2)
		})
	}
}

// produceDamaged writes a batch that claims three records, with a checksum that makes the broker take it.
func (p *pipeline) produceDamaged(damage func(*kmsg.RecordBatch)) {
	batch := kmsg.RecordBatch{
		Magic: 2, NumRecords: 3, LastOffsetDelta: 2, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
		Records: []byte("\x05\xff\xff\xff\xff"),
	}
	damage(&batch)
	batch.Length = int32(len(batch.AppendTo(nil)) - 12)
	batch.CRC = int32(crc32.Checksum(batch.AppendTo(nil)[21:], crc32.MakeTable(crc32.Castagnoli)))
	request := &kmsg.ProduceRequest{Acks: -1, Topics: []kmsg.ProduceRequestTopic{{
		Topic: input, TopicID: p.TopicInfo(input).TopicID,
		Partitions: []kmsg.ProduceRequestTopicPartition{{Records: batch.AppendTo(nil)}},
	}}}
	response, err := request.RequestWith(p.t.Context(), p.Client().SeedBrokers()[0])
	must(p.t, err)
	equal(p.t, "the broker's error code", response.Topics[0].Partitions[0].ErrorCode, 0)
}

func TestLoopDeadLettersARecordWhoseOutputCannotFit(t *testing.T) {
	p := newPipeline(t, 1)
	p.produce(input, "a", "huge", "c")
	tooLarge := make([]byte, kafka.MaxRecordBytes+2<<20)
	loop := &kafka.Loop{Kafka: p.Config, Group: kafka.GroupDecoder, Topics: []string{input}}
	loop.Handle = func(ctx context.Context, records []*kgo.Record) error {
		var out []*kgo.Record
		for _, r := range records {
			out = append(out, &kgo.Record{Topic: kafka.TopicChanged, Value: r.Value})
			if string(r.Value) == "huge" {
				out = append(out, &kgo.Record{Topic: kafka.TopicChanged, Value: tooLarge})
			}
		}
		return loop.Produce(ctx, out...)
	}
	done := make(chan error)
	go func() { done <- loop.Run(t.Context()) }()
	t.Cleanup(func() { must(t, <-done) })
	p.settle()
	values := func(topic string) (all []string) {
		for _, r := range p.Records(topic) {
			all = append(all, string(r.Value))
		}
		return all
	}
	equal(t, "what fits, once", values(kafka.TopicChanged), []string{"a", "huge", "c"})
	equal(t, "dead letters", values(kafka.TopicDead), []string{"huge"})
}
