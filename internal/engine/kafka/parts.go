package kafka

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A record that is larger than its topic allows travels in parts. They are written first, and then, to the same
// partition, a manifest: the record's key and headers, with the parts' offsets for a value. A reader passes over the
// parts, and at the manifest puts the record together, fetching again the parts that are not in its batch.
//
// So nothing is kept between batches, and no commit waits. A writer that dies halfway leaves parts that nobody asks
// for, and a reader that starts behind the parts still finds them.
const (
	headerPart     = "synapsee-part"
	headerManifest = "synapsee-manifest"
)

type manifest struct {
	Bytes   int     `json:"bytes"`
	CRC32   uint32  `json:"crc32"`
	Offsets []int64 `json:"offsets"`
}

// errPartsLost says that a record can never be put together.
var errPartsLost = errors.New("the record came in parts, which cannot be put together")

// IsPart reports whether a record is only a part of a later one.
func IsPart(r *kgo.Record) bool { return hasHeader(r, headerPart) }

func isManifest(r *kgo.Record) bool { return hasHeader(r, headerManifest) }

func hasHeader(r *kgo.Record, key string) bool {
	return slices.ContainsFunc(r.Headers, func(h kgo.RecordHeader) bool { return h.Key == key })
}

// writeParts writes a record's parts, one at a time so that other records pass between them.
// It gives the manifest to write in the record's place, which must reach the same partition.
func writeParts(ctx context.Context, client *kgo.Client, r *kgo.Record, limit int) (*kgo.Record, error) {
	listed := &kgo.Record{
		Topic: r.Topic, Key: r.Key, Headers: append(slices.Clone(r.Headers), kgo.RecordHeader{Key: headerManifest}),
	}
	if len(listed.Key) == 0 {
		listed.Key = []byte(rand.Text()) // which keeps them together
	}
	if batchSize(listed) > limit/2 {
		return nil, fmt.Errorf("%w: a key and headers of %d bytes for %s, which takes records of %d",
			ErrTooLarge, recordSize(listed), r.Topic, limit)
	}
	m := manifest{Bytes: len(r.Value), CRC32: crc32.ChecksumIEEE(r.Value)}
	for value := range slices.Chunk(r.Value, limit-batchSize(listed)) {
		part := &kgo.Record{
			Topic: r.Topic, Key: listed.Key, Value: value, Headers: []kgo.RecordHeader{{Key: headerPart}},
		}
		if err := client.ProduceSync(ctx, part).FirstErr(); err != nil {
			return nil, err
		}
		if len(m.Offsets) > 0 && part.Partition != listed.Partition {
			return nil, errRepartitioned
		}
		listed.Partition = part.Partition
		m.Offsets = append(m.Offsets, part.Offset)
	}
	listed.Value, _ = json.Marshal(m) // cannot fail for this type
	return listed, nil
}

var errRepartitioned = errors.New("partitions were added while a record was written in parts")

// joiner puts together the records whose manifests are among some polled ones.
type joiner struct {
	client *kgo.Client
	parts  map[position][]byte
}

type position struct {
	partition
	offset int64
}

func newJoiner(client *kgo.Client, polled []*kgo.Record) joiner {
	j := joiner{client, map[position][]byte{}}
	for _, r := range polled {
		if IsPart(r) {
			j.parts[position{partition{r.Topic, r.Partition}, r.Offset}] = r.Value
		}
	}
	return j
}

// joinSome gives the first of the records, each manifest replaced by its record, up to the one that takes those past
// maxBytes. A record whose parts are lost comes without a value, and is among the rejects too.
func (j joiner) joinSome(
	ctx context.Context, records []*kgo.Record, maxBytes int,
) (joined []*kgo.Record, lost Rejects, err error) {
	for _, r := range records {
		if isManifest(r) {
			whole := &kgo.Record{
				Topic: r.Topic, Partition: r.Partition, Offset: r.Offset, Timestamp: r.Timestamp, Key: r.Key,
				Headers: slices.DeleteFunc(slices.Clone(r.Headers),
					func(h kgo.RecordHeader) bool { return h.Key == headerManifest }),
			}
			whole.Value, err = j.value(ctx, r)
			if errors.Is(err, errPartsLost) {
				lost.Add(whole, err)
			} else if err != nil {
				return nil, nil, fmt.Errorf("fetch a record's parts from Kafka topic %s: %w", r.Topic, err)
			}
			maxBytes -= len(whole.Value)
			r = whole
		}
		joined = append(joined, r)
		if maxBytes <= 0 {
			break
		}
	}
	return joined, lost, nil
}

func (j joiner) value(ctx context.Context, listed *kgo.Record) ([]byte, error) {
	var m manifest
	if json.Unmarshal(listed.Value, &m) != nil || m.Bytes < 0 || m.Bytes > maxBatchBytes ||
		len(m.Offsets) > 2*maxBatchBytes/minBatchBytes {
		return nil, fmt.Errorf("%w: their list is damaged", errPartsLost)
	}
	value := make([]byte, 0, m.Bytes)
	for _, offset := range m.Offsets {
		if offset < 0 || offset >= listed.Offset {
			return nil, fmt.Errorf("%w: none can be at offset %d", errPartsLost, offset)
		}
		part, err := j.part(ctx, position{partition{listed.Topic, listed.Partition}, offset})
		if err != nil {
			return nil, err
		}
		if len(value)+len(part) > m.Bytes {
			break
		}
		value = append(value, part...)
	}
	if len(value) != m.Bytes || crc32.ChecksumIEEE(value) != m.CRC32 {
		return nil, fmt.Errorf("%w: they are not those that were written", errPartsLost)
	}
	return value, nil
}

func (j joiner) part(ctx context.Context, at position) ([]byte, error) {
	if value, polled := j.parts[at]; polled {
		return value, nil
	}
	fetched, err := fetchBatch(ctx, j.client, at.partition, at.offset)
	switch {
	case errors.Is(err, kerr.OffsetOutOfRange):
		return nil, fmt.Errorf("%w: Kafka has deleted the one at offset %d", errPartsLost, at.offset)
	case err != nil:
		return nil, err
	case len(fetched.RecordBatches) == 0: // as from a new leader, or one that throttles
		return nil, fmt.Errorf("the broker gave nothing for offset %d", at.offset)
	}
	read, _ := readBatch(j.client, fetched, at.offset)
	if len(read.Records) == 0 || read.Records[0].Offset != at.offset || !IsPart(read.Records[0]) {
		return nil, fmt.Errorf("%w: the one at offset %d is missing or corrupt", errPartsLost, at.offset)
	}
	return read.Records[0].Value, nil
}
