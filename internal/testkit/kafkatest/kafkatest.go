// Package kafkatest gives a test a broker of its own, of the kind that the local stack runs, to inject faults into.
package kafkatest

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/engine/kafka"
)

const patience = 30 * time.Second

// Broker keeps its address and its records when it is stopped and started.
type Broker struct {
	*kfake.Cluster
	Config kafka.Config
	Dir    string // holds its files

	t       testing.TB
	options []kfake.Opt
}

// Start starts a broker that stops with the test. New topics have one partition.
func Start(t testing.TB, options ...kfake.Opt) *Broker {
	b := &Broker{t: t, Config: kafka.Config{Brokers: []string{"127.0.0.1:0"}, Partitions: 1}}
	b.Dir = t.TempDir()
	listen := func(string, string) (net.Listener, error) { return net.Listen("tcp", b.Config.Brokers[0]) }
	b.options = append(options, kfake.NumBrokers(1), kfake.DataDir(b.Dir), kfake.ListenFn(listen))
	b.Restart()
	b.Config.Brokers = b.ListenAddrs()
	t.Cleanup(func() { b.Close() })
	return b
}

// Restart starts the broker again after Close.
func (b *Broker) Restart() {
	b.t.Helper()
	cluster, err := kfake.NewCluster(b.options...)
	if err != nil {
		b.t.Fatal(err)
	}
	b.Cluster = cluster
}

// Client returns a client that closes with the test.
func (b *Broker) Client(options ...kgo.Opt) *kgo.Client {
	b.t.Helper()
	client, err := b.Config.NewClient(options...)
	if err != nil {
		b.t.Fatal(err)
	}
	b.t.Cleanup(client.Close)
	return client
}

// Records returns all that a topic of one partition holds.
func (b *Broker) Records(topic string) (records []*kgo.Record) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.t.Context(), patience)
	defer cancel()
	client := b.Client(kgo.ConsumeTopics(topic))
	defer client.Close()
	ends, err := kadm.NewClient(client).ListEndOffsets(ctx, topic)
	for end, _ := ends.Lookup(topic, 0); err == nil && int64(len(records)) < end.Offset; {
		fetches := client.PollFetches(ctx)
		records, err = append(records, fetches.Records()...), fetches.Err()
	}
	if err != nil {
		b.t.Fatalf("read %s: %v", topic, err)
	}
	return records
}

// Eventually waits for a condition, and fails the test if it does not come.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// Produce writes records as they are, as any other producer would. It returns nil once Kafka has them all.
func Produce(ctx context.Context, client *kgo.Client, records ...*kgo.Record) error {
	return client.ProduceSync(ctx, records...).FirstErr()
}
