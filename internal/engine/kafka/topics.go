package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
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

// Admin looks after the pipeline's topics: it creates them, and reports on progress and dead letters.
type Admin struct {
	// Log hears of the settings that the broker refuses and the topics do without.
	Log *slog.Logger

	cfg      Config
	producer *Producer
	client   *kgo.Client
	admin    *kadm.Client
	sources  []string
}

// NewAdmin returns the Admin of a pipeline with these source topics. Close it after use.
func NewAdmin(cfg Config, sourceTopics []string) (*Admin, error) {
	producer, err := cfg.NewProducer()
	if err != nil {
		return nil, err
	}
	return &Admin{
		Log: slog.New(slog.DiscardHandler), cfg: cfg, sources: sourceTopics,
		producer: producer, client: producer.client, admin: kadm.NewClient(producer.client),
	}, nil
}

// Close ends the Admin's connections.
func (a *Admin) Close() { a.client.Close() }

// Ping reports whether a broker answers.
func (a *Admin) Ping(ctx context.Context) error { return a.client.Ping(ctx) }

// EnsureTopics creates the topics that are missing, and raises the record limit of those that have a lower one as far
// as the broker lets it. It changes nothing else, and is safe to call from several processes at once.
func (a *Admin) EnsureTopics(ctx context.Context) error {
	topics := slices.Concat(a.sources, []string{TopicRaw, TopicParsed, TopicChanged, TopicDead})
	// Asking first lets an account that may not create topics use those that were made for it.
	existing, missing, err := a.sortTopics(ctx, topics)
	if err != nil {
		return err
	}
	var low []string
	var lowest sizeLimit
	for _, topic := range existing {
		limit, err := raiseSizeLimit(ctx, a.admin, topic)
		if err != nil {
			return err
		}
		if limit.refusal == nil {
			continue
		}
		low = append(low, topic)
		if len(low) == 1 || limit.bytes < lowest.bytes {
			lowest = limit
		}
	}
	if len(low) > 0 {
		a.Log.Info("Kafka refuses a higher size limit, so larger records go in parts",
			"topics", strings.Join(low, ","), "least", lowest.bytes, "reason", lowest.refusal)
	}
	return a.create(ctx, missing)
}

// sortTopics does without kadm, which would not say which topics the account may not use.
func (a *Admin) sortTopics(ctx context.Context, topics []string) (existing, missing []string, err error) {
	request := kmsg.NewPtrMetadataRequest()
	for _, topic := range topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	response, err := request.RequestWith(ctx, a.client)
	if err != nil {
		return nil, nil, fmt.Errorf("list Kafka topics: %w", err)
	}
	var denied []string
	for _, topic := range response.Topics {
		switch topic.ErrorCode {
		case kerr.TopicAuthorizationFailed.Code:
			denied = append(denied, *topic.Topic)
		case kerr.UnknownTopicOrPartition.Code:
			missing = append(missing, *topic.Topic)
		default:
			existing = append(existing, *topic.Topic)
		}
	}
	if len(denied) > 0 {
		slices.Sort(denied)
		return nil, nil, fmt.Errorf("the account needs Read and Write on the Kafka topics %s: %w",
			strings.Join(denied, ", "), kerr.TopicAuthorizationFailed)
	}
	return existing, missing, nil
}

// wishes are settings that topics can do without, each with its values from best to worst.
func (a *Admin) wishes() map[string][]string {
	wishes := map[string][]string{
		// Or a producer's wrong clock would decide when its records are deleted.
		"message.timestamp.type": {"LogAppendTime"},
	}
	for _, limit := range sizeLimits {
		wishes[sizeLimitKey] = append(wishes[sizeLimitKey], strconv.Itoa(limit))
	}
	if a.cfg.Retention > 0 {
		// Kafka deletes whole segments, and by default fills one for a week. Hosted brokers refuse very short times.
		best := max(a.cfg.Retention/12, 10*time.Minute)
		for _, age := range slices.Compact([]time.Duration{best, max(best, 4*time.Hour)}) {
			wishes["segment.ms"] = append(wishes["segment.ms"], strconv.FormatInt(age.Milliseconds(), 10))
		}
	}
	return wishes
}

func (a *Admin) create(ctx context.Context, topics []string) error {
	if len(topics) == 0 {
		return nil
	}
	defer a.client.PurgeTopicsFromClient(topics...) // it remembers them as missing
	needed := map[string]*string{"retention.ms": new(strconv.FormatInt(cmp.Or(a.cfg.Retention.Milliseconds(), -1), 10))}
	configs := maps.Clone(needed)
	for key, values := range a.wishes() {
		configs[key] = &values[0]
	}
	err := a.tryCreate(ctx, a.admin.CreateTopics, configs, topics)
	if !isRefusal(err) {
		return err
	}
	if configs, err = a.allowedConfigs(ctx, needed, topics); err != nil {
		return err
	}
	return a.tryCreate(ctx, a.admin.CreateTopics, configs, topics)
}

// allowedConfigs adds to what new topics need each wish that the broker would grant.
func (a *Admin) allowedConfigs(
	ctx context.Context, configs map[string]*string, topics []string,
) (map[string]*string, error) {
	if err := a.tryCreate(ctx, a.admin.ValidateCreateTopics, configs, topics); err != nil {
		return nil, err
	}
	for key, values := range a.wishes() {
		for _, value := range values {
			configs[key] = &value
			err := a.tryCreate(ctx, a.admin.ValidateCreateTopics, configs, topics)
			if err == nil {
				break
			} else if !isRefusal(err) {
				return nil, err
			}
			delete(configs, key)
			a.Log.Info("Kafka refuses a setting, and new topics do without",
				"setting", key, "value", value, "error", err)
		}
	}
	return configs, nil
}

type createFunc func(
	ctx context.Context, partitions int32, replicas int16, configs map[string]*string, topics ...string,
) (kadm.CreateTopicResponses, error)

func (a *Admin) tryCreate(ctx context.Context, create createFunc, configs map[string]*string, topics []string) error {
	created, err := create(ctx, cmp.Or(a.cfg.Partitions, -1), cmp.Or(a.cfg.Replication, -1), configs, topics...)
	if err != nil {
		return fmt.Errorf("create Kafka topics: %w", err)
	}
	for _, topic := range created.Sorted() {
		if topic.Err != nil && !errors.Is(topic.Err, kerr.TopicAlreadyExists) {
			return fmt.Errorf("create Kafka topic %s: %w", topic.Topic, withMessage(topic.Err, topic.ErrMessage))
		}
	}
	return nil
}

// withMessage adds what the broker said to the text that the client has for its error code.
func withMessage(err error, message string) error {
	if err == nil || message == "" {
		return err
	}
	return fmt.Errorf("%w The broker says: %s", err, message)
}

// isRefusal tells an answer of the broker that would be the same next time from an outage.
func isRefusal(err error) bool {
	var answer *kerr.Error
	return errors.As(err, &answer) && !answer.Retriable
}
