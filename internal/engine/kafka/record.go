package kafka

import (
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// HeaderReceived holds the Unix milliseconds at which a retried record first came: a deletion tells old from new by
// that.
// Its timestamp cannot, since producers and brokers give up on a record that is old.
const HeaderReceived = "synapsee-received"

// Received is when a record first reached its topic.
func Received(r *kgo.Record) time.Time {
	for _, h := range r.Headers {
		if h.Key == HeaderReceived {
			if millis, err := strconv.ParseInt(string(h.Value), 10, 64); err == nil {
				return time.UnixMilli(millis)
			}
		}
	}
	// The producer may have set the timestamp, and the tables are partitioned by this time.
	const longestBacklog = 30 * 24 * time.Hour
	if now := time.Now(); r.Timestamp.After(now) || now.Sub(r.Timestamp) > longestBacklog {
		return now
	}
	return r.Timestamp
}

func recordSize(r *kgo.Record) int {
	size := len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		size += len(h.Key) + len(h.Value)
	}
	return size
}

// batchSize is no less than the size of a batch that has only this record.
func batchSize(r *kgo.Record) int { return recordSize(r) + 10*len(r.Headers) + 256 }
