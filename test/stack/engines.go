package stack

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/testkit/kafkatest"
)

// Manifest says how to reach the stack's engines.
func (s *Stack) Manifest(t testing.TB) localstack.Manifest {
	t.Helper()
	m, err := localstack.ReadManifest(s.DataDir)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// Produce writes to the stack's broker, as a Collector would.
func (s *Stack) Produce(t testing.TB, records ...*kgo.Record) {
	t.Helper()
	m := s.Manifest(t)
	cfg := kafka.Config{Brokers: []string{m.KafkaBroker}, User: m.KafkaUser, Password: m.KafkaPassword}
	client, err := cfg.NewClient(kgo.RecordDeliveryTimeout(0)) // which would count from each record's own timestamp
	if err == nil {
		defer client.Close()
		err = kafkatest.Produce(t.Context(), client, records...)
	}
	if err != nil {
		t.Fatal(err)
	}
}
