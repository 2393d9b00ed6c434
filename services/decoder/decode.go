package decoder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/run/redact"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	// recordBytes is about the size of a record on the raw topic, and just within Kafka's default limit.
	recordBytes = 960 << 10
	// maxBundleBytes leaves room for the framing of a bundle that is alone in its record.
	maxBundleBytes = kafka.MaxRecordBytes - 1<<10
	// maxBatchBytes bounds a batch's bundles. Each repeats its resource, so a small request can make any amount.
	maxBatchBytes = 512 << 20
)

type decoder struct {
	sources  *source.Set
	loop     *kafka.Loop
	content  redact.Config
	redactor *redact.Redactor
	bundles  bundle.Builder
	// buffers hold the values of a batch's records, and serve the next batch again.
	buffers [][]byte
}

func (d *decoder) handle(ctx context.Context, records []*kgo.Record) error {
	d.bundles.Reset()
	var rejects kafka.Rejects
	var refusals []*pb.Refusal
	for _, record := range records {
		refused, err := d.decode(record)
		if errors.Is(err, kafka.ErrTooLarge) {
			return err
		}
		if err != nil {
			rejects.Add(record, err)
		} else if refused != nil {
			refusals = append(refusals, refused)
		}
	}
	if err := d.loop.Produce(ctx, d.encode(refusals)...); err != nil {
		return err
	}
	return rejects.Err()
}

// decode goes by the record's topic alone: trying decoders in turn would read logs as spans, without an error.
func (d *decoder) decode(record *kgo.Record) (*pb.Refusal, error) {
	topic, known := d.sources.Lookup(record.Topic)
	if !known {
		return nil, fmt.Errorf("no source has the topic %s", record.Topic)
	}
	envelope, err := topic.Envelope(record.Headers)
	if err != nil {
		return nil, err
	}
	body := record.Value
	if envelope.Encoding == source.JSON {
		if body, err = otlp.FromJSON(topic.Signal, body); err != nil {
			return nil, err
		}
	}
	var report otlp.Report
	if !envelope.Checked {
		if body, report, err = otlp.Check(topic.Signal, body); err != nil {
			return nil, err
		}
	}
	received := kafka.Received(record).UnixNano()
	drops := d.content.Drops(envelope.Workspace)
	for e := range event.InRequest(event.Kind(topic.Signal), topic.Name, body) {
		if drops {
			d.bundles.AddEdited(envelope.Workspace, received, d.redactor.Drop(e))
		} else {
			d.bundles.Add(envelope.Workspace, received, e)
		}
		if d.bundles.Bytes() > maxBatchBytes {
			return nil, fmt.Errorf("%w: over %d MiB, with the resource repeated for each trace",
				kafka.ErrTooLarge, maxBatchBytes>>20)
		}
	}
	if envelope.Refused+report.Refused == 0 {
		return nil, nil
	}
	return &pb.Refusal{
		Id:        fmt.Sprint(record.Partition, "/", record.Offset, "/", record.Timestamp.UnixMilli()),
		Workspace: envelope.Workspace, Topic: topic.Name, Received: received,
		Events: uint32(envelope.Refused + report.Refused),
		Reason: strings.ToValidUTF8(envelope.Reason+report.Reason, "\uFFFD"),
	}, nil
}

// encode gives the records of the raw topic. Protobuf messages that are joined read as one.
func (d *decoder) encode(refusals []*pb.Refusal) (records []*kgo.Record) {
	add := func(part *pb.RawBatch) {
		size := part.SizeVT()
		if n := len(records); n == 0 || len(records[n-1].Value)+size > recordBytes {
			if n == len(d.buffers) {
				d.buffers = append(d.buffers, make([]byte, 0, recordBytes))
			}
			records = append(records, &kgo.Record{Topic: kafka.TopicRaw, Value: d.buffers[n]})
		}
		value := &records[len(records)-1].Value
		*value = slices.Grow(*value, size)[:len(*value)+size]
		_, _ = part.MarshalToSizedBufferVT(*value) // cannot fail for this schema
	}
	one := &pb.RawBatch{Bundles: make([]*pb.Bundle, 1)}
	d.bundles.Flush(func(b *pb.Bundle) {
		one.Bundles[0] = b
		add(one)
	})
	for _, refusal := range refusals {
		add(&pb.RawBatch{Refusals: []*pb.Refusal{refusal}})
	}
	return records
}
