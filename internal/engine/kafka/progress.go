package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
)

// Progress is how far the pipeline has come.
type Progress struct {
	// Idle is true only if all that was acknowledged before the call has passed every stage or is dead-lettered.
	Idle   bool
	Stages []StageProgress // upstream first
}

// StageProgress counts Kafka records, each of which holds many events.
type StageProgress struct {
	Name string
	Lag  int64 // records not yet committed
	End  int64 // records ever written to the stage's topics
}

// StageName returns the short name of a stage's group, as status, metrics and dead letters show it.
func StageName(group string) string { return strings.TrimPrefix(group, "synapsee.") }

// Progress reads the lag of every stage.
//
// The order of the reads is what makes Idle true to its word. A stage commits after writing its output, so once
// it is seen to have caught up, the end offsets read next include everything that it made from its input.
func (a *Admin) Progress(ctx context.Context) (Progress, error) {
	progress := Progress{Idle: true}
	for _, stage := range a.stages() {
		spans, err := a.unread(ctx, stage.group, stage.topics...)
		if err != nil {
			return Progress{}, err
		}
		sum := StageProgress{Name: StageName(stage.group)}
		for _, s := range spans {
			sum.Lag += s.end - s.next
			sum.End += s.end
		}
		progress.Idle = progress.Idle && sum.Lag == 0
		progress.Stages = append(progress.Stages, sum)
	}
	return progress, nil
}

type stage struct {
	group  string
	topics []string
}

// stages lists them upstream first.
func (a *Admin) stages() []stage {
	return []stage{
		{GroupDecoder, a.sources},
		{GroupRawWriter, []string{TopicRaw}},
		{GroupParser, []string{TopicRaw}},
		{GroupIngestor, []string{TopicParsed}},
	}
}

type partition struct {
	topic string
	index int32
}

// offsetSpan is the part of a partition that a group has yet to commit.
type offsetSpan struct {
	next, end int64
	note      string // committed with next
}

func (a *Admin) unread(ctx context.Context, group string, topics ...string) (map[partition]offsetSpan, error) {
	if len(topics) == 0 {
		return nil, nil // to kadm, no topic means all of them
	}
	// Commits come first: read after the ends, they could be ahead of them without anything being wrong.
	commits, err := a.Commits(ctx, group)
	if err != nil {
		return nil, err
	}
	starts, err := complete(a.admin.ListStartOffsets(ctx, topics...))
	if err != nil {
		return nil, err
	}
	ends, err := complete(a.admin.ListEndOffsets(ctx, topics...))
	if err != nil {
		return nil, err
	}
	spans := map[partition]offsetSpan{}
	ends.Each(func(end kadm.ListedOffset) {
		start, _ := starts.Lookup(end.Topic, end.Partition)
		next := start.Offset
		// A commit past the end means that the broker lost its log, and the stage will start over.
		commit, ok := commits.Lookup(end.Topic, end.Partition)
		if ok && commit.At <= end.Offset {
			next = max(next, commit.At)
		}
		spans[partition{end.Topic, end.Partition}] = offsetSpan{next: next, end: end.Offset, note: commit.Metadata}
	})
	return spans, nil
}

// Commits gives a group's committed offsets. One that has never met has none.
func (a *Admin) Commits(ctx context.Context, group string) (kadm.OffsetResponses, error) {
	commits, err := a.admin.FetchOffsets(ctx, group)
	if err == nil {
		err = commits.Error()
	}
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, fmt.Errorf("read the offsets of %s: %w", group, err)
	}
	return commits, nil
}

func complete(offsets kadm.ListedOffsets, err error) (kadm.ListedOffsets, error) {
	if err == nil {
		err = offsets.Error()
	}
	if err != nil {
		return nil, fmt.Errorf("list Kafka offsets: %w", err)
	}
	return offsets, nil
}
