package kafka_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/testkit/kafkatest"
)

const input = "otlp_spans"

// pipeline is a broker with the topics made, and a decoder stage that notes what it has handled.
type pipeline struct {
	*kafkatest.Broker
	t        *testing.T
	admin    *kafka.Admin
	registry *prometheus.Registry

	mu      sync.Mutex
	batches [][]string
}

func newPipeline(t *testing.T, partitions int32) *pipeline {
	t.Parallel()
	p := &pipeline{Broker: kafkatest.Start(t), t: t}
	p.Config.Partitions = partitions
	p.admin = newAdmin(t, p.Config)
	must(t, p.admin.EnsureTopics(t.Context()))
	return p
}

func newAdmin(t *testing.T, cfg kafka.Config) *kafka.Admin {
	admin, err := kafka.NewAdmin(cfg, []string{input})
	must(t, err)
	t.Cleanup(admin.Close)
	return admin
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (p *pipeline) produce(topic string, values ...string) {
	p.t.Helper()
	client := p.Client()
	defer client.Close()
	var records []*kgo.Record
	for _, v := range values {
		records = append(records, &kgo.Record{Topic: topic, Key: []byte(v[:1]), Value: []byte(v), Headers: []kgo.RecordHeader{{Key: "own", Value: []byte("kept")}}})
	}
	must(p.t, kafkatest.Produce(p.t.Context(), client, records...))
}

// run starts a loop. Its Handle, if it has one, decides the outcome; the records that it accepts are noted.
func (p *pipeline) run(loop kafka.Loop) (stop func()) {
	decide := loop.Handle
	loop.Handle = func(ctx context.Context, records []*kgo.Record) (err error) {
		if decide != nil {
			err = decide(ctx, records)
		}
		var rejects kafka.Rejects
		if err == nil || errors.As(err, &rejects) {
			var values []string
			for _, r := range records {
				if !slices.ContainsFunc(rejects, func(bad kafka.Reject) bool { return bad.Record == r }) {
					values = append(values, string(r.Value))
				}
			}
			p.mu.Lock()
			defer p.mu.Unlock()
			p.batches = append(p.batches, values)
		}
		return err
	}
	p.registry = prometheus.NewRegistry()
	loop.Kafka, loop.Group, loop.Topics = p.Config, kafka.GroupDecoder, []string{input}
	loop.Registry, loop.Log = p.registry, slog.New(slog.NewTextHandler(p.t.Output(), nil))
	ctx, cancel := context.WithCancel(p.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := loop.Run(ctx); err != nil {
			p.t.Error(err)
		}
	})
	stop = func() { cancel(); running.Wait() }
	p.t.Cleanup(stop)
	return stop
}

func (p *pipeline) handled() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Concat(p.batches...)
}

func (p *pipeline) idle() bool {
	progress, err := p.admin.Progress(p.t.Context())
	return err == nil && progress.Idle
}

func (p *pipeline) settle() {
	p.t.Helper()
	kafkatest.Eventually(p.t, "the pipeline is idle", p.idle)
}

func (p *pipeline) counter(name string) float64 {
	families, err := p.registry.Gather()
	must(p.t, err)
	for _, family := range families {
		if family.GetName() == "synapsee_stage_"+name {
			return family.GetMetric()[0].GetCounter().GetValue()
		}
	}
	return -1
}

func TestLoopGathersRecordsUntilMaxBytes(t *testing.T) {
	p := newPipeline(t, 1)
	p.run(kafka.Loop{Linger: time.Hour, MaxBytes: 1000})
	large := strings.Repeat("c", 1000)
	for _, value := range []string{"a", "b", large} {
		p.produce(input, value)
	}
	p.settle()
	p.mu.Lock()
	defer p.mu.Unlock()
	equal(t, "batches", p.batches, [][]string{{"a", "b", large}})
}

func TestLoopCommitsOnlyAfterTheWriteWorks(t *testing.T) {
	p := newPipeline(t, 1)
	p.produce(input, "a", "b")
	var attempts atomic.Int32
	failing := kafka.Loop{Handle: func(context.Context, []*kgo.Record) error {
		attempts.Add(1)
		return errors.New("the store is away")
	}}
	stop := p.run(failing)
	kafkatest.Eventually(t, "the batch is retried", func() bool { return attempts.Load() >= 3 })
	stop()
	equal(t, "idle after failed writes", p.idle(), false)

	p.run(kafka.Loop{})
	p.settle()
	equal(t, "handled", p.handled(), []string{"a", "b"})
	equal(t, "dead letters", len(p.Records(kafka.TopicDead)), 0)
}

func TestLoopRepeatsABatchWhoseCommitFailed(t *testing.T) {
	p := newPipeline(t, 1)
	p.ControlKey(kmsg.OffsetCommit.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		commit := request.(*kmsg.OffsetCommitRequest)
		response := commit.ResponseKind().(*kmsg.OffsetCommitResponse)
		response.Topics = []kmsg.OffsetCommitResponseTopic{{
			Topic: commit.Topics[0].Topic, TopicID: commit.Topics[0].TopicID,
			Partitions: []kmsg.OffsetCommitResponseTopicPartition{{ErrorCode: kerr.IllegalGeneration.Code}},
		}}
		return response, nil, true
	})
	p.produce(input, "a")
	var forgot atomic.Bool
	p.run(kafka.Loop{OnRevoked: func() { forgot.Store(true) }})
	p.settle()
	equal(t, "handled", p.handled(), []string{"a", "a"})
	equal(t, "OnRevoked called", forgot.Load(), true)
}

func TestLoopWaitsOutABrokerOutage(t *testing.T) {
	p := newPipeline(t, 1)
	p.run(kafka.Loop{})
	p.produce(input, "a")
	p.settle()
	p.Close()
	if _, err := p.admin.Progress(t.Context()); err == nil {
		t.Error("Progress succeeded without a broker")
	}
	p.Restart()
	p.produce(input, "b")
	p.settle()
	equal(t, "handled", slices.Compact(p.handled()), []string{"a", "b"})
}

func TestLoopFinishesItsBatchAtShutdown(t *testing.T) {
	p := newPipeline(t, 1)
	p.produce(input, "a")
	started := make(chan struct{})
	stop := p.run(kafka.Loop{Handle: func(ctx context.Context, _ []*kgo.Record) error {
		close(started)
		time.Sleep(100 * time.Millisecond)
		return ctx.Err()
	}})
	<-started
	stop()
	equal(t, "idle", p.idle(), true)
}

func TestLoopDeadLettersOnlyTheRecordsAtFault(t *testing.T) {
	p := newPipeline(t, 1)
	p.produce(input, "a", "bad", "c", "panic", "e", "bad")
	var fixed atomic.Bool
	p.run(kafka.Loop{Handle: func(_ context.Context, records []*kgo.Record) error {
		var rejects kafka.Rejects
		for _, r := range records {
			switch {
			case fixed.Load():
			case string(r.Value) == "panic":
				panic("out of range")
			case string(r.Value) == "bad":
				rejects.Add(r, errors.New("cannot decode"))
			}
		}
		return rejects.Err()
	}})
	p.settle()
	equal(t, "handled", p.handled(), []string{"a", "c", "e"})

	type letter struct {
		Stage, Reason, Topic, Value string
		Offset                      int64
	}
	var letters []letter
	must(t, p.admin.EachDeadLetter(t.Context(), "w", func(l kafka.DeadLetter) bool {
		letters = append(letters, letter{l.Stage, l.Reason, l.Record.Topic, string(l.Record.Value), l.Record.Offset})
		equal(t, "headers", l.Record.Headers[:1], []kgo.RecordHeader{{Key: "own", Value: []byte("kept")}})
		equal(t, "a retry keeps the receive time", len(l.Record.Headers) == 2 && kafka.Received(l.Record).After(l.Time.Add(-time.Hour)), true)
		return true
	}))
	equal(t, "dead letters", letters, []letter{
		{"decoder", "cannot decode", input, "bad", 1},
		{"decoder", "panic: out of range", input, "panic", 3},
		{"decoder", "cannot decode", input, "bad", 5},
	})

	retry := func(wantLeft int64) {
		t.Helper()
		retried, err := p.admin.RetryDeadLetters(t.Context(), "w", func(*kgo.Record) bool { return true })
		must(t, err)
		p.settle()
		left, err := p.admin.CountDeadLetters(t.Context(), "w")
		must(t, err)
		equal(t, "retried and left", []int64{int64(retried), left}, []int64{3, wantLeft})
	}
	retry(3)
	fixed.Store(true)
	retry(0)
	equal(t, "handled after the fix", p.handled(), []string{"a", "c", "e", "bad", "panic", "bad"})
}

func TestLoopReportsRecordsTrimmedBeforeItReadThem(t *testing.T) {
	p := newPipeline(t, 1)
	p.produce(input, "a")
	stop := p.run(kafka.Loop{})
	p.settle()
	stop()
	equal(t, "trimmed at first", p.counter("trimmed_records_total"), 0)
	for _, value := range []string{"b", "c", "d"} {
		p.produce(input, value)
	}
	must(t, p.DeleteRecords(input, 0, 3))
	p.run(kafka.Loop{})
	p.settle()
	equal(t, "handled", p.handled(), []string{"a", "d"})
	equal(t, "trimmed", p.counter("trimmed_records_total"), 2)
}

func TestLoopsShareThePartitions(t *testing.T) {
	p := newPipeline(t, 4)
	var revoked, secondWorked atomic.Bool
	p.run(kafka.Loop{OnRevoked: func() { revoked.Store(true) }})
	p.produce(input, strings.Split("abcdefgh", "")...)
	p.settle()
	p.run(kafka.Loop{Handle: func(context.Context, []*kgo.Record) error { secondWorked.Store(true); return nil }})
	kafkatest.Eventually(t, "the first loop gives up partitions", revoked.Load)
	p.produce(input, strings.Split("ijklmnopqrstuvwxyz", "")...)
	p.settle()
	equal(t, "handled", strings.Join(slices.Sorted(slices.Values(p.handled())), ""), "abcdefghijklmnopqrstuvwxyz")
	equal(t, "the second loop worked", secondWorked.Load(), true)
	equal(t, "trimmed", p.counter("trimmed_records_total"), 0)
}

// A static member does not leave its group when it stops, just as a killed one would not.
func TestStaticMemberTakesItsOwnPlaceBack(t *testing.T) {
	p := newPipeline(t, 1)
	p.Config.InstanceID = "up"
	for _, value := range []string{"a", "b"} {
		p.produce(input, value)
		stop := p.run(kafka.Loop{})
		p.settle()
		stop()
		equal(t, "members", len(p.GroupInfo(kafka.GroupDecoder).Members), 1)
	}
	equal(t, "handled", p.handled(), []string{"a", "b"})
}

func TestLoopAndProducerOutliveTheirTopic(t *testing.T) {
	p := newPipeline(t, 1)
	p.run(kafka.Loop{})
	producer, err := p.Config.NewProducer(kgo.RecordRetries(2))
	must(t, err)
	defer producer.Close()
	deliver := func(value string) {
		kafkatest.Eventually(t, value+" is written", func() bool {
			return producer.Produce(t.Context(), &kgo.Record{Topic: input, Value: []byte(value)}) == nil
		})
		kafkatest.Eventually(t, value+" is handled", func() bool { return slices.Contains(p.handled(), value) })
	}
	deliver("a")
	p.settle()
	must(t, p.DeleteTopic(input))
	must(t, p.CreateTopic(input, 1, nil))
	deliver("b")
}
