package localstack

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/engine/kafka"
)

func TestTheBrokerKnowsThePipelinesNames(t *testing.T) {
	if deadLetterTopic != kafka.TopicDead {
		t.Errorf("the dead-letter topic is %s, want %s", deadLetterTopic, kafka.TopicDead)
	}
	want := map[string][]string{
		kafka.TopicRaw:     {kafka.GroupParser, kafka.GroupRawWriter},
		kafka.TopicChanged: {kafka.GroupAlerter, kafka.GroupAnalyzer},
	}
	if diff := cmp.Diff(want, sharedTopics); diff != "" {
		t.Error(diff)
	}
}
