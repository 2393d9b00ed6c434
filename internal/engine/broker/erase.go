package broker

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/synapsee/synapsee/internal/base/files"
)

// Where the fields of a record batch's header start, and its size.
const lengthAt, checksumAt, lastDeltaAt, headerBytes = 8, 17, 23, 61

// erase is trim, and also takes the records' content out of the files that stay.
func (b *Broker) erase(ctx context.Context) error { return b.eachUnneeded(ctx, b.erasePartition) }

// erasePartition first saves the offset, from which a start after a crash finishes the job and numbers new records.
func (b *Broker) erasePartition(topic string, p *kfake.PartitionInfo, before int64) error {
	before = max(min(before, p.HighWatermark), p.LogStartOffset)
	dir := partitionDir(b.cfg.Dir, topic, p.Partition)
	if before == 0 || before == b.erased[dir] && before == p.LogStartOffset {
		return nil
	}
	err := files.WriteJSON(filepath.Join(dir, snapshotFile), snapshot{Version: 1, LogStartOffset: before})
	if err == nil {
		err = b.syncer.syncPath(dir)
	}
	if err != nil { // as on a full disk, which must still be freed
		return errors.Join(err, b.trimPartition(topic, p, before))
	}
	if err := b.cluster.DeleteRecords(topic, p.Partition, before); err != nil {
		return err
	}
	if err := blankSegments(dir, before); err != nil {
		return err
	}
	b.erased[dir] = before
	return nil
}

// blankSegments zeroes the records of a partition's batches that end before an offset. kfake must not serve them.
func blankSegments(dir string, before int64) error {
	segments, err := listSegments(dir)
	for _, s := range segments {
		if s.BaseOffset < before {
			err = errors.Join(err, blankSegment(s.path(dir)+".dat", s.Size, before))
		}
	}
	return err
}

// blankSegment leaves each batch its size, its offsets and a right checksum, so that kfake can still load the file.
// It goes by the first two alone, which a write that was cut short has not changed.
func blankSegment(path string, size, before int64) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	raw := make([]byte, size)
	if _, err := io.ReadFull(file, raw); err != nil {
		return err
	}
	from, to := len(raw), 0 // what has changed
	for at := 0; at+headerBytes <= len(raw); {
		end := at + lengthEnd + int(binary.BigEndian.Uint32(raw[at+lengthAt:]))
		last := int64(binary.BigEndian.Uint64(raw[at:])) + int64(binary.BigEndian.Uint32(raw[at+lastDeltaAt:]))
		if end < at+headerBytes || end > len(raw) || last >= before {
			break
		}
		if blankBatch(raw[at:end]) {
			from = min(from, at)
			to = end
		}
		at = end
	}
	if to == 0 {
		return nil
	}
	if _, err := file.WriteAt(raw[from:to], int64(from)); err != nil {
		return err
	}
	return file.Sync()
}

// blankBatch reports whether it changed anything.
func blankBatch(batch []byte) bool {
	records := batch[headerBytes:]
	wasBlank := bytes.Count(records, []byte{0}) == len(records)
	was := binary.BigEndian.Uint32(batch[checksumAt:])
	clear(records)
	sum := uint32(checksum(batch))
	binary.BigEndian.PutUint32(batch[checksumAt:], sum)
	return !wasBlank || sum != was
}
