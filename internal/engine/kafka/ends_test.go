package kafka_test

import (
	"testing"

	"github.com/synapsee/synapsee/internal/engine/kafka"
)

func TestALogContinuesUnlessATopicIsNewOrShorter(t *testing.T) {
	topic := func(id string, offsets map[int32]int64) kafka.Ends {
		return kafka.Ends{"raw": {ID: id, Offsets: offsets}}
	}
	earlier := topic("a", map[int32]int64{0: 5, 1: 7})
	for name, c := range map[string]struct {
		now  kafka.Ends
		want bool
	}{
		"the same":              {earlier, true},
		"longer":                {topic("a", map[int32]int64{0: 6, 1: 7}), true},
		"one more partition":    {topic("a", map[int32]int64{0: 5, 1: 7, 2: 0}), true},
		"no longer in use":      {kafka.Ends{"other": {ID: "b"}}, true},
		"one partition shorter": {topic("a", map[int32]int64{0: 50, 1: 6}), false},
		"made anew, and longer": {topic("b", map[int32]int64{0: 50, 1: 70}), false},
	} {
		if got := c.now.Continues(earlier); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
