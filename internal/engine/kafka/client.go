// Package kafka is how the services meet: clients, topics, the one consume loop, progress and dead letters.
//
// Delivery is at least once. A record may be produced or handled twice, so every write must be safe to repeat.
package kafka

import (
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// MaxRecordBytes bounds the key, value and headers of a record: an event of 32 MiB, and what stages add to it.
	MaxRecordBytes = 36 << 20
	// maxBatchBytes leaves room for framing and for a dead letter's headers.
	maxBatchBytes = MaxRecordBytes + 1<<20
	// defaultBatchBytes is the lowest default of any Kafka. A topic that may not be described is taken to allow it.
	defaultBatchBytes = 1_000_012
	// minBatchBytes is the least that a topic must allow.
	minBatchBytes = 64 << 10
)

// Config says how to reach Kafka, and how to create the topics that it lacks.
type Config struct {
	Brokers     []string      `name:"kafka-brokers" placeholder:"HOST:PORT" help:"Kafka brokers to start from."`
	User        string        `name:"kafka-user" help:"SASL user, OAuth client id or AWS access key. Without one, plain and SCRAM are off."`
	Password    string        `name:"kafka-password" help:"SASL password, OAuth client secret or AWS secret key."`
	SASL        string        `name:"kafka-sasl" default:"plain" enum:"plain,scram-sha-256,scram-sha-512,oauthbearer,aws-msk-iam" help:"SASL mechanism: ${enum}."`
	TLS         bool          `name:"kafka-tls" help:"Reach Kafka over TLS."`
	CAFile      string        `name:"kafka-tls-ca" placeholder:"FILE" help:"PEM certificates to trust instead of the system's. Implies --kafka-tls."`
	CertFile    string        `name:"kafka-tls-cert" placeholder:"FILE" help:"PEM certificate to show the brokers, for mutual TLS. Implies --kafka-tls."`
	KeyFile     string        `name:"kafka-tls-key" placeholder:"FILE" help:"PEM key of that certificate, unless it is in the same file."`
	OAuth       OAuthConfig   `embed:""`
	Partitions  int32         `name:"kafka-partitions" default:"6" help:"Partitions of a new topic, and so the most instances of a stage."`
	Replication int16         `name:"kafka-replication" default:"0" help:"Replicas of a new topic; 0 takes the broker's default."`
	Retention   time.Duration `name:"kafka-retention" default:"72h" help:"How long a new topic keeps records; 0 is for ever. Source and dead-letter topics hold unmasked telemetry."`

	// InstanceID makes consumers static members, so that a restarted process takes its partitions back at once
	// instead of after the session timeout. No two running processes may share one.
	InstanceID string `kong:"-"`
}

// NewClient returns a client with extra options on top. It connects on first use. To write, take a Producer.
func (c Config) NewClient(extra ...kgo.Opt) (*kgo.Client, error) {
	if len(c.Brokers) == 0 {
		return nil, errors.New("no Kafka broker is given: set --kafka-brokers")
	}
	security, err := c.security()
	if err != nil {
		return nil, err
	}
	opts := append(security,
		kgo.SeedBrokers(c.Brokers...),
		kgo.ClientID("synapsee"),
		kgo.DisableClientMetrics(),
		// Find a broker again soon after it comes back.
		kgo.MetadataMinAge(250*time.Millisecond),
		kgo.RetryBackoffFn(func(failures int) time.Duration {
			return min(time.Duration(failures)*100*time.Millisecond, time.Second)
		}),

		kgo.RequiredAcks(kgo.AllISRAcks()),
		// Repeats are harmless here, and without idempotence a write can be given up while the broker is away.
		// One request per broker is then in flight, which keeps the order and lets the next batch grow meanwhile.
		kgo.DisableIdempotentWrite(),
		kgo.ProducerLinger(0),
		kgo.RecordDeliveryTimeout(20*time.Second),
		// The cheapest in total CPU on agent telemetry, ahead of lz4, zstd and none.
		kgo.ProducerBatchCompression(kgo.SnappyCompression()),
		kgo.ProducerBatchMaxBytes(maxBatchBytes),
		kgo.MaxBufferedBytes(64<<20),

		// Fetch limits count compressed bytes, which inflate up to 20 times. A larger batch still arrives, alone.
		kgo.FetchMaxBytes(2<<20),
		kgo.FetchMaxPartitionBytes(1<<20),
		// A partition that is assigned while a fetch waits is not read before that fetch returns.
		kgo.FetchMaxWait(time.Second),
	)
	client, err := kgo.NewClient(append(opts, extra...)...)
	if err != nil {
		return nil, fmt.Errorf("kafka client: %w", err)
	}
	return client, nil
}
