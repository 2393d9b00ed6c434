package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
)

const sizeLimitKey = "max.message.bytes"

// sizeLimits are what the pipeline can use, and then the most that hosted brokers allow. The higher a topic's is, the
// fewer records go in parts, and the larger those of a Collector may be.
var sizeLimits = []int{maxBatchBytes, 32 << 20, 20 << 20, 8 << 20}

// sizeLimit is the largest batch to write to a topic.
type sizeLimit struct {
	bytes  int
	raised bool
	// refusal is why it is no higher, if the broker was asked.
	refusal error
}

func describeSizeLimit(ctx context.Context, admin *kadm.Client, topic string) (int, error) {
	described, err := admin.DescribeTopicConfigs(ctx, topic)
	var config kadm.ResourceConfig
	if err == nil {
		config, err = described.On(topic, func(c *kadm.ResourceConfig) error { return withMessage(c.Err, c.ErrMessage) })
	}
	if err != nil && !isRefusal(err) {
		return 0, fmt.Errorf("describe Kafka topic %s: %w", topic, err)
	}
	for _, c := range config.Configs {
		limit, err := strconv.Atoi(c.MaybeValue())
		if c.Key == sizeLimitKey && err == nil {
			return min(max(limit, minBatchBytes), maxBatchBytes), nil
		}
	}
	return defaultBatchBytes, nil
}

// raiseSizeLimit raises a topic's limit as far as is of use and the broker allows.
func raiseSizeLimit(ctx context.Context, admin *kadm.Client, topic string) (limit sizeLimit, err error) {
	if limit.bytes, err = describeSizeLimit(ctx, admin, topic); err != nil {
		return limit, err
	}
	for _, higher := range sizeLimits {
		if higher <= limit.bytes || errors.Is(limit.refusal, kerr.TopicAuthorizationFailed) {
			break
		}
		raise := []kadm.AlterConfig{{Name: sizeLimitKey, Value: new(strconv.Itoa(higher))}}
		altered, err := admin.AlterTopicConfigs(ctx, raise, topic)
		if err == nil {
			_, err = altered.On(topic, func(r *kadm.AlterConfigsResponse) error {
				return withMessage(r.Err, r.ErrMessage)
			})
		}
		switch {
		case err == nil:
			limit.bytes = higher
			limit.raised = true
		case isRefusal(err):
			limit.refusal = err
		default:
			return limit, fmt.Errorf("raise %s of Kafka topic %s: %w", sizeLimitKey, topic, err)
		}
	}
	return limit, nil
}
