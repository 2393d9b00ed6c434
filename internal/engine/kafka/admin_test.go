package kafka_test

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/testkit/kafkatest"
)

func TestTheLargestRecordPassesThroughATopicThatExistedWithALowLimit(t *testing.T) {
	t.Parallel()
	p := &pipeline{Broker: kafkatest.Start(t, kfake.SeedTopics(1, input)), t: t}
	p.Config.Retention = time.Hour
	p.admin = newAdmin(t, p.Config)
	must(t, p.admin.EnsureTopics(t.Context()))
	must(t, p.admin.EnsureTopics(t.Context()))
	equal(t, "retention", *p.TopicInfo(kafka.TopicDead).Configs["retention.ms"], "3600000")

	noise := noise(0, kafka.MaxRecordBytes)
	must(t, kafkatest.Produce(t.Context(), p.Client(), &kgo.Record{Topic: input, Value: noise}))
	p.run(kafka.Loop{Handle: func(_ context.Context, records []*kgo.Record) error {
		return kafka.Rejects{{Record: records[0], Reason: errors.New("noise")}}
	}})
	p.settle()
	equal(t, "size of the dead letter", len(p.Records(kafka.TopicDead)[0].Value), len(noise))
}

func TestSegmentsCloseSoonEnoughForRecordsToExpire(t *testing.T) {
	t.Parallel()
	broker := kafkatest.Start(t)
	broker.Config.Retention = 72 * time.Hour
	must(t, newAdmin(t, broker.Config).EnsureTopics(t.Context()))
	equal(t, "segment.ms", *broker.TopicInfo(input).Configs["segment.ms"], "21600000")
}

func TestProgressShowsTheLagOfEachStage(t *testing.T) {
	p := newPipeline(t, 2)
	equal(t, "idle when empty", p.idle(), true)
	p.produce(input, "a", "b", "c")
	p.produce(kafka.TopicRaw, "d", "e")
	progress, err := p.admin.Progress(t.Context())
	must(t, err)
	equal(t, "progress", progress, kafka.Progress{Stages: []kafka.StageProgress{
		{Name: "decoder", Lag: 3, End: 3}, {Name: "raw-writer", Lag: 2, End: 2}, {Name: "parser", Lag: 2, End: 2}, {Name: "ingestor"},
	}})
}

func TestProgressIsNotIdleWhenARecordMovesOnDuringTheCall(t *testing.T) {
	p := newPipeline(t, 1)
	p.produce(input, "a")
	client := p.Client()
	p.ControlKey(kmsg.OffsetFetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		p.DropControl()
		p.SleepControl(func() {
			var done kadm.Offsets
			done.AddOffset(input, 0, 1, -1)
			err := kafkatest.Produce(t.Context(), client, &kgo.Record{Topic: kafka.TopicRaw})
			if err := errors.Join(err, kadm.NewClient(client).CommitAllOffsets(t.Context(), kafka.GroupDecoder, done)); err != nil {
				t.Error(err)
			}
		})
		return nil, nil, false
	})
	progress, err := p.admin.Progress(t.Context())
	must(t, err)
	equal(t, "decoder's lag", progress.Stages[0].Lag, 0)
	equal(t, "idle", progress.Idle, false)
}

func TestSASL(t *testing.T) {
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			cfg := kafkatest.Start(t, kfake.EnableSASL(), kfake.Superuser(strings.ToUpper(mechanism), "user", "right-secret")).Config
			cfg.SASL, cfg.User, cfg.Password = mechanism, "user", "right-secret"
			must(t, newAdmin(t, cfg).EnsureTopics(t.Context()))
			cfg.Password = "wrong-secret"
			if err := newAdmin(t, cfg).Ping(t.Context()); err == nil || strings.Contains(err.Error(), "secret") {
				t.Errorf("with a wrong password: %v", err)
			}
		})
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(nil) // for its certificate, which is valid for 127.0.0.1
	donor.Close()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.TLS(&tls.Config{Certificates: donor.TLS.Certificates}))
	must(t, err)
	defer cluster.Close()
	cfg := kafka.Config{Brokers: cluster.ListenAddrs(), TLS: true}
	if err := newAdmin(t, cfg).Ping(t.Context()); err == nil {
		t.Error("a certificate from an unknown authority was trusted")
	}
	cfg.CAFile = filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(cfg.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600))
	must(t, newAdmin(t, cfg).Ping(t.Context()))
}
