package kafka_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/testkit/kafkatest"
)

const defaultLimit = 1<<20 + 12

// hosted makes a broker refuse settings as a hosted one does: a size limit over the most, and any segment.ms.
func hosted(broker *kafkatest.Broker, most int) {
	refusal := func(name string, value *string) *string {
		size, _ := strconv.Atoi(*value)
		if name == "segment.ms" || name == "max.message.bytes" && size > most {
			return new(fmt.Sprintf("%s is not in your plan", name))
		}
		return nil
	}
	broker.ControlKey(kmsg.CreateTopics.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		response := request.ResponseKind().(*kmsg.CreateTopicsResponse)
		for _, topic := range request.(*kmsg.CreateTopicsRequest).Topics {
			for _, config := range topic.Configs {
				if why := refusal(config.Name, config.Value); why != nil {
					response.Topics = append(response.Topics,
						kmsg.CreateTopicsResponseTopic{Topic: topic.Topic, ErrorCode: kerr.PolicyViolation.Code, ErrorMessage: why})
					break
				}
			}
		}
		return response, nil, len(response.Topics) > 0
	})
	broker.ControlKey(kmsg.IncrementalAlterConfigs.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		response := request.ResponseKind().(*kmsg.IncrementalAlterConfigsResponse)
		topic := request.(*kmsg.IncrementalAlterConfigsRequest).Resources[0]
		why := refusal(topic.Configs[0].Name, topic.Configs[0].Value)
		response.Resources = []kmsg.IncrementalAlterConfigsResponseResource{
			{ResourceName: topic.ResourceName, ErrorCode: kerr.PolicyViolation.Code, ErrorMessage: why},
		}
		return response, nil, why != nil
	})
}

// newSmallPipeline has topics with Kafka's default limit, which cannot be raised.
func newSmallPipeline(t *testing.T, partitions int32) *pipeline {
	t.Parallel()
	p := &pipeline{Broker: kafkatest.Start(t), t: t}
	hosted(p.Broker, defaultLimit)
	p.Config.Partitions = partitions
	p.admin = newAdmin(t, p.Config)
	must(t, p.admin.EnsureTopics(t.Context()))
	return p
}

// noise does not compress.
func noise(seed byte, size int) []byte {
	value := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(value)
	return value
}

func (p *pipeline) write(values ...[]byte) {
	p.t.Helper()
	for _, value := range values {
		record := &kgo.Record{Topic: input, Value: value, Headers: []kgo.RecordHeader{{Key: "own", Value: []byte("kept")}}}
		must(p.t, p.admin.Produce(p.t.Context(), record))
	}
}

// wantHandled ignores order and repeats.
func (p *pipeline) wantHandled(values ...[]byte) {
	p.t.Helper()
	handled := slices.Compact(slices.Sorted(slices.Values(p.handled())))
	for i, value := range values {
		if !slices.Contains(handled, string(value)) {
			p.t.Errorf("record %d, of %d bytes, was not handled whole", i, len(value))
		}
	}
	equal(p.t, "records handled", len(handled), len(values))
}

func (p *pipeline) deadLetters() (letters []kafka.DeadLetter) {
	must(p.t, p.admin.EachDeadLetter(p.t.Context(), "w", func(l kafka.DeadLetter) bool {
		letters = append(letters, l)
		return true
	}))
	return letters
}

func (p *pipeline) commit(offset int64) {
	var offsets kadm.Offsets
	offsets.AddOffset(input, 0, offset, -1)
	must(p.t, kadm.NewClient(p.Client()).CommitAllOffsets(p.t.Context(), kafka.GroupDecoder, offsets))
}

func TestTopicsGetWhatAHostedBrokerAllows(t *testing.T) {
	t.Parallel()
	broker := kafkatest.Start(t)
	must(t, broker.CreateTopic(kafka.TopicRaw, 1, nil))
	hosted(broker, 8<<20)
	broker.Config.Retention = time.Hour
	admin := newAdmin(t, broker.Config)
	var log bytes.Buffer
	admin.Log = slog.New(slog.NewTextHandler(&log, nil))
	must(t, admin.EnsureTopics(t.Context()))
	got := map[string]string{}
	for key, value := range broker.TopicInfo(input).Configs {
		got[key] = *value
	}
	equal(t, "a new topic", got, map[string]string{
		"max.message.bytes": "8388608", "message.timestamp.type": "LogAppendTime", "retention.ms": "3600000",
	})
	equal(t, "an old topic's limit", *broker.TopicInfo(kafka.TopicRaw).Configs["max.message.bytes"], "8388608")
	equal(t, "the broker's words are logged", strings.Contains(log.String(), "segment.ms is not in your plan"), true)
}

func TestRecordsOfEverySizeArriveWholeAmongEachOther(t *testing.T) {
	p := newSmallPipeline(t, 3)
	values := [][]byte{noise(0, kafka.MaxRecordBytes-100), make([]byte, 3<<20)}
	for i, size := range []int{1, 2 << 20, 5<<20 + 1, 2 * (defaultLimit - 300)} {
		values = append(values, noise(byte(i+1), size))
	}
	for size := defaultLimit - 400; size < defaultLimit+50; size += 57 {
		values = append(values, noise(9, size))
	}
	var ownHeaders atomic.Bool
	loop := kafka.Loop{MaxBytes: 2 << 20, Handle: func(_ context.Context, records []*kgo.Record) error {
		for _, r := range records {
			ownHeaders.Store(ownHeaders.Load() || len(r.Headers) != 1)
		}
		return nil
	}}
	stop := p.run(loop)
	var writers sync.WaitGroup
	for _, value := range values {
		writers.Go(func() { p.write(value) })
	}
	p.run(loop) // which takes over partitions, in the middle of records
	writers.Wait()
	stop()
	p.settle()
	p.wantHandled(values...)
	equal(t, "a handler saw headers that are not the record's", ownHeaders.Load(), false)
	equal(t, "dead letters", len(p.deadLetters()), 0)
}

func TestAReaderThatStartsBehindThePartsHoldsFewRecordsAtOnce(t *testing.T) {
	p := newSmallPipeline(t, 1)
	value := noise(1, 3<<20)
	p.write(value)
	records := p.Records(input)
	listed := records[len(records)-1]
	for range 5 { // as when writes are repeated
		must(t, kafkatest.Produce(t.Context(), p.Client(),
			&kgo.Record{Topic: input, Key: listed.Key, Value: listed.Value, Headers: listed.Headers}))
	}
	p.commit(listed.Offset)
	p.run(kafka.Loop{MaxBytes: 4 << 20, Linger: time.Second})
	p.settle()
	p.wantHandled(value)
	for _, batch := range p.batches {
		equal(t, "records in a batch", len(batch), 2)
	}
}

func TestAWriterThatDiesHalfwayHoldsNothingUp(t *testing.T) {
	p := newSmallPipeline(t, 1)
	ctx, die := context.WithCancel(t.Context())
	writes := 0
	p.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		writes++
		if writes == 2 {
			die()
		}
		return nil, nil, false
	})
	if p.admin.Produce(ctx, &kgo.Record{Topic: input, Value: noise(1, 5<<20)}) == nil {
		t.Fatal("half a record was acknowledged")
	}
	var parts atomic.Int64
	p.run(kafka.Loop{KeepParts: true, Handle: func(_ context.Context, records []*kgo.Record) error {
		for _, r := range records {
			if kafka.IsPart(r) {
				parts.Add(1)
			}
		}
		return nil
	}})
	p.settle()
	equal(t, "parts that KeepParts shows", parts.Load(), p.PartitionInfo(input, 0).HighWatermark)
	equal(t, "dead letters", len(p.deadLetters()), 0)
}

func TestALargeDeadLetterIsKeptAndRetriedWhole(t *testing.T) {
	p := newSmallPipeline(t, 2)
	values := [][]byte{noise(1, 5<<20), []byte("small"), noise(2, defaultLimit-300)}
	p.write(values...)
	stop := p.run(kafka.Loop{Handle: func(_ context.Context, records []*kgo.Record) error { panic("broken") }})
	p.settle()
	stop()
	var sizes []int
	for _, l := range p.deadLetters() {
		sizes = append(sizes, len(l.Record.Value))
	}
	equal(t, "the letters' sizes", slices.Sorted(slices.Values(sizes)), []int{5, defaultLimit - 300, 5 << 20})
	for _, want := range []int{3, 0} {
		retried, err := p.admin.RetryDeadLetters(t.Context(), "w", func(*kgo.Record) bool { return true })
		must(t, err)
		equal(t, "retried", retried, want)
	}
	p.run(kafka.Loop{})
	p.settle()
	p.wantHandled(values...)
}

func TestARecordThatCannotBePutTogetherIsADeadLetter(t *testing.T) {
	p := newSmallPipeline(t, 1)
	p.write(noise(1, 3<<20))
	must(t, p.DeleteRecords(input, 0, 1))
	reasons := []string{"Kafka has deleted the one at offset 0"}
	for list, reason := range map[string]string{
		`{`:                           "damaged",
		`{"bytes":1000000000000}`:     "damaged",
		`{"bytes":9,"offsets":[999]}`: "none can be at offset 999",
		`{"bytes":9,"offsets":[1]}`:   "not those that were written",
		`{"bytes":9,"offsets":[4]}`:   "missing or corrupt",
	} {
		must(t, kafkatest.Produce(t.Context(), p.Client(),
			&kgo.Record{Topic: input, Value: []byte(list), Headers: []kgo.RecordHeader{{Key: "synapsee-manifest"}}}))
		reasons = append(reasons, reason)
	}
	p.write([]byte("after"))
	p.run(kafka.Loop{})
	p.settle()
	p.wantHandled([]byte("after"))
	letters := p.deadLetters()
	equal(t, "dead letters", len(letters), len(reasons))
	for i, l := range letters {
		if !strings.Contains(l.Reason, reasons[i]) {
			t.Errorf("the reason is %q, want %q", l.Reason, reasons[i])
		}
	}
}

func TestAProducerFindsALimitThatIsLowerThanItWasTold(t *testing.T) {
	p := newPipeline(t, 1)
	p.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		p.KeepControl()
		topic := request.(*kmsg.ProduceRequest).Topics[0]
		response := request.ResponseKind().(*kmsg.ProduceResponse)
		response.Topics = []kmsg.ProduceResponseTopic{{
			TopicID: topic.TopicID, Partitions: []kmsg.ProduceResponseTopicPartition{{ErrorCode: kerr.MessageTooLarge.Code}},
		}}
		return response, nil, len(topic.Partitions[0].Records) > defaultLimit
	})
	producer, err := p.Config.NewProducer(kgo.ProducerLinger(50 * time.Millisecond))
	must(t, err)
	defer producer.Close()
	values := [][]byte{[]byte("first"), noise(1, 700<<10), noise(2, 700<<10), noise(3, 4<<20)}
	must(t, producer.Produce(t.Context(), &kgo.Record{Topic: input, Value: values[0]}))
	results := make(chan error, len(values))
	for _, value := range values {
		producer.Send(t.Context(), &kgo.Record{Topic: input, Value: value}, func(err error) { results <- err })
	}
	for range values {
		must(t, <-results)
	}
	p.run(kafka.Loop{})
	p.settle()
	p.wantHandled(values...)
}

func TestAKeyThatNoPartCanCarryStallsNothing(t *testing.T) {
	p := newSmallPipeline(t, 1)
	huge := &kgo.Record{Topic: input, Key: make([]byte, 2<<20), Value: []byte("v")}
	if err := p.admin.Produce(t.Context(), huge); !errors.Is(err, kafka.ErrTooLarge) {
		t.Errorf("got %v, want ErrTooLarge", err)
	}
	must(t, kafkatest.Produce(t.Context(), p.Client(), huge)) // it compresses
	p.run(kafka.Loop{Handle: func(context.Context, []*kgo.Record) error { panic("broken") }})
	p.settle()
	equal(t, "the letter says what it lacks", strings.Contains(p.deadLetters()[0].Reason, "too many to keep"), true)
}
