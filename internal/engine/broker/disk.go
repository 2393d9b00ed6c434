package broker

import (
	"fmt"
	"hash/crc32"
	"log/slog"
	"strings"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// diskWatch passes on kfake's warnings, and keeps a failed write from losing a later one.
//
// kfake notes a batch's sequence number before it writes the batch. If the write fails, as on a full disk, it takes the
// producer's next batch for a repeat and acknowledges it unwritten. So after a failure no batch counts as a repeat:
// a record may then be stored twice, which the pipeline tolerates.
type diskWatch struct {
	log    *slog.Logger
	failed atomic.Bool
}

// Logf implements kfake.Logger.
func (d *diskWatch) Logf(level kfake.LogLevel, format string, args ...any) {
	if level > kfake.LogLevelWarn {
		return
	}
	if strings.HasPrefix(format, "persist batch") {
		d.failed.Store(true)
	}
	d.log.Warn("the Kafka broker has a problem", "error", fmt.Sprintf(format, args...))
}

func (d *diskWatch) attach(cluster *kfake.Cluster) {
	cluster.ControlKey(int16(kmsg.Produce), func(req kmsg.Request) (kmsg.Response, error, bool) {
		if d.failed.Load() {
			for _, topic := range req.(*kmsg.ProduceRequest).Topics {
				for i, partition := range topic.Partitions {
					topic.Partitions[i].Records = withoutSequence(partition.Records)
				}
			}
		}
		return nil, nil, false
	})
}

func withoutSequence(raw []byte) []byte {
	batch, size := readBatch(raw)
	if size != len(raw) || size == 0 {
		return raw // for kfake to refuse
	}
	batch.ProducerID, batch.ProducerEpoch, batch.FirstSequence = -1, -1, -1
	batch.CRC = checksum(batch.AppendTo(nil))
	return batch.AppendTo(nil)
}

// readBatch returns the record batch at the start of raw and its size, which is 0 unless the batch is whole and sound.
func readBatch(raw []byte) (batch kmsg.RecordBatch, size int) {
	if batch.ReadFrom(raw) != nil {
		return batch, 0
	}
	size = lengthEnd + int(batch.Length)
	if size < checksumEnd || size > len(raw) || batch.CRC != checksum(raw[:size]) {
		return batch, 0
	}
	return batch, size
}

// A batch's length and its checksum each cover what follows them.
const lengthEnd, checksumEnd = 12, 21

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(batch []byte) int32 { return int32(crc32.Checksum(batch[checksumEnd:], castagnoli)) }
