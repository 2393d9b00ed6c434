package kafka

import (
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
)

// Ends is where the topics of the pipeline end, by their names.
type Ends map[string]TopicEnd

// TopicEnd is where one topic ends.
type TopicEnd struct {
	// ID differs between two topics of one name.
	ID      string          `json:"id"`
	Offsets map[int32]int64 `json:"offsets"`
}

// Ends reads where the source topics, the raw topic and the parsed topic end.
func (a *Admin) Ends(ctx context.Context) (Ends, error) {
	topics := slices.Concat(a.sources, []string{TopicRaw, TopicParsed})
	details, err := a.admin.ListTopics(ctx, topics...)
	if err == nil {
		err = details.Error()
	}
	if err != nil {
		return nil, fmt.Errorf("list Kafka topics: %w", err)
	}
	offsets, err := complete(a.admin.ListEndOffsets(ctx, topics...))
	if err != nil {
		return nil, err
	}
	ends := Ends{}
	for _, topic := range topics {
		ends[topic] = TopicEnd{ID: details[topic].ID.String(), Offsets: map[int32]int64{}}
	}
	offsets.Each(func(end kadm.ListedOffset) { ends[end.Topic].Offsets[end.Partition] = end.Offset })
	return ends, nil
}

// Continues is false if a topic has been made anew since the earlier ends, or has become shorter.
func (e Ends) Continues(earlier Ends) bool {
	for name, was := range earlier {
		topic, used := e[name]
		if !used {
			continue
		}
		if topic.ID != was.ID {
			return false
		}
		for partition, offset := range was.Offsets {
			if topic.Offsets[partition] < offset {
				return false
			}
		}
	}
	return true
}
