package kafka

import (
	"cmp"
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// fetchBatch asks for one byte, to which a broker answers with the whole batch at the offset.
func fetchBatch(
	ctx context.Context, client *kgo.Client, p partition, offset int64,
) (*kmsg.FetchResponseTopicPartition, error) {
	topics, err := kadm.NewClient(client).ListTopics(ctx, p.topic)
	if err != nil {
		return nil, err
	}
	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition = p.index
	wanted.FetchOffset = offset
	wanted.PartitionMaxBytes = 1
	request := kmsg.NewPtrFetchRequest()
	request.Topics = []kmsg.FetchRequestTopic{{
		Topic: p.topic, TopicID: topics[p.topic].ID, Partitions: []kmsg.FetchRequestTopicPartition{wanted},
	}}
	response, err := request.RequestWith(ctx, client.Broker(int(topics[p.topic].Partitions[p.index].Leader)))
	if err != nil {
		return nil, err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return nil, cmp.Or(kerr.ErrorForCode(response.ErrorCode), errors.New("the broker left the partition out"))
	}
	fetched := &response.Topics[0].Partitions[0]
	return fetched, kerr.ErrorForCode(fetched.ErrorCode)
}

// readBatch decodes what was fetched from an offset on, and gives the offset that follows.
func readBatch(
	client *kgo.Client, fetched *kmsg.FetchResponseTopicPartition, offset int64,
) (kgo.FetchPartition, int64) {
	options := kgo.ProcessFetchPartitionOpts{Offset: offset, KeepControlRecords: true}
	return kgo.ProcessFetchPartition(options, fetched, client.OptValue(kgo.WithDecompressor).(kgo.Decompressor), nil)
}
