package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Session names a session on the changed topic. With no ID it stands for the workspace's settings.
type Session struct{ Workspace, ID string }

// Changed is the record that says that the session has changed. It is all key: the stores say what the session is now.
func (s Session) Changed() *kgo.Record {
	return &kgo.Record{Topic: TopicChanged, Key: []byte(s.Workspace + "/" + s.ID), Value: []byte{}}
}

// ChangedSession reads such a record, and reports whether it is one.
func ChangedSession(r *kgo.Record) (Session, bool) {
	workspace, id, found := strings.Cut(string(r.Key), "/")
	return Session{workspace, id}, found && workspace != ""
}

// ChangedPartitioner gives a function that tells to which partition a session's records go.
func (a *Admin) ChangedPartitioner(ctx context.Context) (func(Session) int32, error) {
	topics, err := a.admin.ListTopics(ctx, TopicChanged)
	if err == nil {
		err = topics.Error()
	}
	count := len(topics[TopicChanged].Partitions)
	if err == nil && count == 0 {
		err = errors.New("it has no partitions")
	}
	if err != nil {
		return nil, fmt.Errorf("describe Kafka topic %s: %w", TopicChanged, err)
	}
	partitioner := a.client.OptValue(kgo.RecordPartitioner).(kgo.Partitioner).ForTopic(TopicChanged)
	// For a record with a key, the client's partitioner goes by that alone.
	byKey := partitioner.(kgo.TopicBackupPartitioner)
	return func(s Session) int32 { return int32(byKey.PartitionByBackup(s.Changed(), count, nil)) }, nil
}

// AnalyzerGroup is the analyzers' consumer group, as Kafka has it.
type AnalyzerGroup struct {
	Members int
	Lag     int64
	// Notes has the last Hold.Note of each partition, which is empty for one that was never committed.
	Notes []string
}

// Analyzers is apart from Progress, since they hold records back on purpose: the pipeline is idle without them.
func (a *Admin) Analyzers(ctx context.Context) (AnalyzerGroup, error) {
	spans, err := a.unread(ctx, GroupAnalyzer, TopicChanged)
	if err != nil {
		return AnalyzerGroup{}, err
	}
	described, err := a.admin.DescribeGroups(ctx, GroupAnalyzer)
	if err == nil {
		err = described.Error()
	}
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return AnalyzerGroup{}, fmt.Errorf("describe the group %s: %w", GroupAnalyzer, err)
	}
	group := AnalyzerGroup{Members: len(described[GroupAnalyzer].Members)}
	for _, span := range spans {
		group.Lag += span.end - span.next
		group.Notes = append(group.Notes, span.note)
	}
	return group, nil
}
