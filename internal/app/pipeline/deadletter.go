package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/telemetry/mask"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/proto/pb"
)

// DeadLetters shows each workspace the records of its own that a stage gave up on, and puts them back.
// It is safe for concurrent use.
type DeadLetters struct {
	Kafka   *kafka.Admin
	Sources *source.Set
}

// Count counts a workspace's letters.
func (b DeadLetters) Count(ctx context.Context, workspace string) (count int64, err error) {
	err = b.each(ctx, workspace, func(kafka.DeadLetter) bool { count++; return true })
	return count, err
}

// List gives a page of a workspace's letters, the oldest of each partition first.
func (b DeadLetters) List(
	ctx context.Context, workspace string, masker *mask.Masker, request page.Request,
) (page.List[apitypes.DeadLetter], error) {
	after, err := page.After[map[int32]int64](request)
	if err != nil {
		return page.List[apitypes.DeadLetter]{}, err
	}
	// shown holds, by partition of the dead-letter topic, the offset after the last letter given.
	shown := map[int32]int64{}
	if after != nil && *after != nil {
		shown = *after
	}
	var letters []apitypes.DeadLetter
	var next string
	err = b.each(ctx, workspace, func(l kafka.DeadLetter) bool {
		if l.Offset < shown[l.Partition] {
			return true
		}
		if len(letters) == request.Limit {
			next = page.Cursor(shown)
			return false
		}
		r := l.Record
		letter := apitypes.DeadLetter{
			Time: l.Time.UTC(), Stage: l.Stage, Reason: masker.Text(l.Reason), Topic: r.Topic,
			Partition: r.Partition, Offset: r.Offset, Bytes: len(r.Value),
		}
		if _, isSource := b.Sources.Lookup(r.Topic); isSource {
			letter.Sample = sample(masker, r.Value)
		}
		letters, shown[l.Partition] = append(letters, letter), l.Offset+1
		return true
	})
	return page.Of(letters, next), err
}

// Retry puts a workspace's letters back on the topics that they came from.
func (b DeadLetters) Retry(ctx context.Context, workspace string) (apitypes.Retried, error) {
	count, err := b.Kafka.RetryDeadLetters(ctx, workspace, func(r *kgo.Record) bool { return b.narrow(r, workspace) })
	return apitypes.Retried{Retried: count}, err
}

func (b DeadLetters) each(ctx context.Context, workspace string, visit func(kafka.DeadLetter) bool) error {
	return b.Kafka.EachDeadLetter(ctx, workspace, func(l kafka.DeadLetter) bool {
		return !b.narrow(l.Record, workspace) || visit(l)
	})
}

// narrow reports whether a record holds data of a workspace, and takes out that of others.
// A record that is too broken to tell is the default workspace's.
func (b DeadLetters) narrow(record *kgo.Record, name string) bool {
	var owner string
	switch topic, isSource := b.Sources.Lookup(record.Topic); {
	case isSource:
		envelope, _ := topic.Envelope(record.Headers)
		owner = cmp.Or(envelope.Workspace, topic.Source.Workspace)
	case record.Topic == kafka.TopicRaw:
		var batch pb.RawBatch
		if batch.UnmarshalVTUnsafe(record.Value) == nil && len(batch.Bundles)+len(batch.Refusals) > 0 {
			batch.Bundles = slices.DeleteFunc(batch.Bundles, func(b *pb.Bundle) bool { return b.Workspace != name })
			batch.Refusals = slices.DeleteFunc(batch.Refusals, func(r *pb.Refusal) bool { return r.Workspace != name })
			record.Value, _ = batch.MarshalVT() // cannot fail for this schema
			return len(record.Value) > 0
		}
	case record.Topic == kafka.TopicParsed:
		var batch pb.UnitFacts
		_ = batch.UnmarshalVTUnsafe(record.Value) // what was read before an error still counts
		owner = batch.Workspace
	case record.Topic == kafka.TopicChanged:
		session, _ := kafka.ChangedSession(record)
		owner = session.Workspace
	default: // a source that this process was not told of
		envelope, _ := source.Topic{}.Envelope(record.Headers)
		owner = envelope.Workspace
	}
	if workspace.Validate(owner) != nil {
		owner = workspace.Default
	}
	return owner == name
}
