package intake

import (
	"cmp"
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/kafka"
	"github.com/synapsee/synapsee/internal/source"
	"github.com/synapsee/synapsee/internal/workspace"
	"github.com/synapsee/synapsee/proto/pb"
)

// deadLetters reads the letters themselves only when there are some, and then not at every call.
func (m *Monitor) deadLetters(ctx context.Context, name string) (int64, error) {
	total, err := m.Kafka.CountDeadLetters(ctx)
	if err != nil || total == 0 {
		return 0, err
	}
	counts, err := m.dead.get("", total, func() (map[string]int64, error) {
		counts := map[string]int64{}
		return counts, m.Kafka.EachDeadLetter(ctx, func(letter kafka.DeadLetter) bool {
			for _, owner := range Owners(m.Sources, letter.Record) {
				counts[owner]++
			}
			return true
		})
	})
	return counts[name], err
}

// Owners gives the workspaces whose data a record of the pipeline holds. One too broken to tell is the default workspace's.
func Owners(sources *source.Set, record *kgo.Record) []string {
	var owners []string
	switch topic, isSource := sources.Lookup(record.Topic); {
	case isSource:
		envelope, _ := topic.Envelope(record.Headers)
		owners = append(owners, cmp.Or(envelope.Workspace, topic.Source.Workspace))
	case record.Topic == kafka.TopicRaw:
		var batch pb.RawBatch
		_ = batch.UnmarshalVTUnsafe(record.Value) // what was read before an error still counts
		for _, b := range batch.Bundles {
			owners = append(owners, b.Workspace)
		}
	case record.Topic == kafka.TopicParsed:
		var batch pb.UnitFacts
		_ = batch.UnmarshalVTUnsafe(record.Value)
		owners = append(owners, batch.Workspace)
	}
	owners = slices.DeleteFunc(owners, func(name string) bool { return workspace.Validate(name) != nil })
	if len(owners) == 0 {
		return []string{workspace.Default}
	}
	slices.Sort(owners)
	return slices.Compact(owners)
}
