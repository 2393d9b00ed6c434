package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// The topics between the stages.
const (
	TopicRaw     = "synapsee.raw"
	TopicParsed  = "synapsee.parsed"
	TopicChanged = "synapsee.changed"
	TopicDead    = "synapsee.dead"
)

// The consumer group of each stage.
const (
	GroupDecoder   = "synapsee.decoder"
	GroupRawWriter = "synapsee.raw-writer"
	GroupParser    = "synapsee.parser"
	GroupIngestor  = "synapsee.ingestor"
	GroupAnalyzer  = "synapsee.analyzer"
	GroupAlerter   = "synapsee.alerter"
)

const sizeLimitKey = "max.message.bytes"

// Admin looks after the pipeline's topics: it creates them, and reports on progress and dead letters.
type Admin struct {
	cfg     Config
	client  *kgo.Client
	admin   *kadm.Client
	sources []string
}

// NewAdmin returns the Admin of a pipeline with these source topics. Close it after use.
func NewAdmin(cfg Config, sourceTopics []string) (*Admin, error) {
	client, err := cfg.NewClient()
	if err != nil {
		return nil, err
	}
	return &Admin{cfg: cfg, client: client, admin: kadm.NewClient(client), sources: sourceTopics}, nil
}

// Close ends the Admin's connections.
func (a *Admin) Close() { a.client.Close() }

// Ping reports whether a broker answers.
func (a *Admin) Ping(ctx context.Context) error { return a.client.Ping(ctx) }

// EnsureTopics creates the topics that are missing, and raises the record limit of those that have a lower one.
// It changes nothing else, and is safe to call from several processes at once.
func (a *Admin) EnsureTopics(ctx context.Context) error {
	topics := slices.Concat(a.sources, []string{TopicRaw, TopicParsed, TopicChanged, TopicDead})
	// Asking first lets an account that may not create topics use those that were made for it.
	existing, err := a.admin.ListTopics(ctx, topics...)
	if err != nil {
		return fmt.Errorf("list Kafka topics: %w", err)
	}
	var present, missing []string
	for _, topic := range topics {
		if existing.Has(topic) {
			present = append(present, topic)
		} else {
			missing = append(missing, topic)
		}
	}
	return errors.Join(a.create(ctx, missing), a.raiseSizeLimit(ctx, present))
}

func (a *Admin) create(ctx context.Context, topics []string) error {
	if len(topics) == 0 {
		return nil
	}
	configs := map[string]*string{
		sizeLimitKey: new(strconv.Itoa(maxBatchBytes)),
		// Or a producer's wrong clock would decide when its records are deleted.
		"message.timestamp.type": new("LogAppendTime"),
		"retention.ms":           new(strconv.FormatInt(cmp.Or(a.cfg.Retention.Milliseconds(), -1), 10)),
	}
	if a.cfg.Retention > 0 {
		// Kafka deletes whole segments, and by default fills one for a week. Hosted brokers refuse very short times.
		configs["segment.ms"] = new(strconv.FormatInt(max(a.cfg.Retention/12, 10*time.Minute).Milliseconds(), 10))
	}
	created, err := a.admin.CreateTopics(ctx, cmp.Or(a.cfg.Partitions, -1), cmp.Or(a.cfg.Replication, -1), configs,
		topics...)
	if err != nil {
		return fmt.Errorf("create Kafka topics: %w", err)
	}
	a.client.PurgeTopicsFromClient(topics...) // it remembers them as missing
	for _, topic := range created.Sorted() {
		if topic.Err != nil && !errors.Is(topic.Err, kerr.TopicAlreadyExists) {
			return fmt.Errorf("create Kafka topic %s: %w", topic.Topic, topic.Err)
		}
	}
	return nil
}

func (a *Admin) raiseSizeLimit(ctx context.Context, topics []string) error {
	if len(topics) == 0 {
		return nil
	}
	described, err := a.admin.DescribeTopicConfigs(ctx, topics...)
	if err != nil {
		return fmt.Errorf("describe Kafka topics: %w", err)
	}
	for _, topic := range described {
		if topic.Err != nil {
			return fmt.Errorf("describe Kafka topic %s: %w", topic.Name, topic.Err)
		}
		if slices.ContainsFunc(topic.Configs, allowsLargeRecords) {
			continue
		}
		raise := []kadm.AlterConfig{{Name: sizeLimitKey, Value: new(strconv.Itoa(maxBatchBytes))}}
		altered, err := a.admin.AlterTopicConfigs(ctx, raise, topic.Name)
		if err == nil {
			_, err = altered.On(topic.Name, func(r *kadm.AlterConfigsResponse) error { return r.Err })
		}
		if err != nil {
			return fmt.Errorf("raise %s of Kafka topic %s to %d: %w", sizeLimitKey, topic.Name, maxBatchBytes, err)
		}
	}
	return nil
}

func allowsLargeRecords(c kadm.Config) bool {
	limit, err := strconv.Atoi(c.MaybeValue())
	return c.Key == sizeLimitKey && err == nil && limit >= maxBatchBytes
}
