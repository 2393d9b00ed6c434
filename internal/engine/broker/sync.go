package broker

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"
)

// syncer puts a batch on the disk before a client hears of it. So a power cut takes no acknowledged record, and no
// offset that a reader has seen is given out again.
//
// kfake's own SyncWrites would stop the whole broker for two syncs a batch, and ignores their errors. Here only the
// response waits, its partitions are synced side by side, and one sync serves all who wait for it.
type syncer struct {
	dir     string
	cluster *kfake.Cluster
	log     *slog.Logger
	fsync   func(*os.File) error

	mu     sync.Mutex
	topics map[[16]byte]string
	logs   map[partitionID]*partitionLog
}

// partitionID tells a topic from an earlier one of the same name.
type partitionID struct {
	topic [16]byte
	index int32
}

// partitionLog is how much of a partition is on the disk. A batch goes by its first offset.
type partitionLog struct {
	dir     string
	written int64 // the last batch that a response named; under the syncer's mu

	mu      sync.Mutex
	synced  int64 // the last batch on the disk
	segment int64 // the first segment that may need a sync
	named   int64 // the last segment whose name is on the disk
	// A failed sync may drop what it could not write, and succeed the next time. A start reads a segment only up to
	// such a hole, so batches count as safe again only from the next segment on.
	soundFrom int64
}

func newSyncer(cfg Config, cluster *kfake.Cluster) *syncer {
	return &syncer{
		dir: cfg.Dir, cluster: cluster, log: cfg.Log, fsync: cfg.fsync,
		topics: map[[16]byte]string{}, logs: map[partitionID]*partitionLog{},
	}
}

// before returns nil once a response may be sent.
func (s *syncer) before(response kmsg.Response) error {
	var group errgroup.Group
	switch response := response.(type) {
	case *kmsg.ProduceResponse:
		for _, topic := range response.Topics {
			for _, p := range topic.Partitions {
				if p.ErrorCode == 0 {
					group.Go(func() error { return s.syncBatch(topic.Topic, topic.TopicID, p.Partition, p.BaseOffset) })
				}
			}
		}
	case *kmsg.FetchResponse:
		for _, topic := range response.Topics {
			for _, p := range topic.Partitions {
				if offset := lastBatch(p.RecordBatches); offset >= 0 {
					group.Go(func() error {
						_ = s.syncBatch(topic.Topic, topic.TopicID, p.Partition, offset) // a bad disk must still drain
						return nil
					})
				}
			}
		}
	}
	return group.Wait()
}

// lastBatch gives the first offset of the last of some batches, or -1.
func lastBatch(raw []byte) int64 {
	offset := int64(-1)
	for at := 0; at+headerBytes <= len(raw); at += lengthEnd + int(binary.BigEndian.Uint32(raw[at+lengthAt:])) {
		offset = int64(binary.BigEndian.Uint64(raw[at:]))
	}
	return offset
}

func (s *syncer) syncBatch(topic string, id [16]byte, index int32, offset int64) error {
	p := s.noteWritten(topic, id, index, offset)
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.synced < offset {
		s.mu.Lock()
		written := p.written
		s.mu.Unlock()
		if err := s.syncSegments(p); err != nil {
			s.log.Error("the Kafka broker cannot sync its log, and so acknowledges no write to it", "error", err)
			return err
		}
		p.synced = written
	}
	if offset < p.soundFrom {
		return errors.New("a sync of the segment has failed")
	}
	return nil
}

// noteWritten gives nil for a topic that has just been deleted. Older clients name a topic, and newer ones give its id.
func (s *syncer) noteWritten(topic string, id [16]byte, index int32, offset int64) *partitionLog {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.topics[id]; !known {
		var info *kfake.TopicInfo
		if topic != "" {
			info = s.cluster.TopicInfo(topic)
		} else {
			info = s.cluster.TopicIDInfo(id)
		}
		if info == nil {
			return nil
		}
		id = info.TopicID
		s.topics[id] = info.Topic
	}
	p := s.logs[partitionID{id, index}]
	if p == nil {
		p = &partitionLog{dir: partitionDir(s.dir, s.topics[id], index), synced: -1, named: -1}
		s.logs[partitionID{id, index}] = p
	}
	p.written = max(p.written, offset)
	return p
}

// syncSegments syncs what may have been written since its last call, and the folders that lead to it.
// The index files can be done without.
func (s *syncer) syncSegments(p *partitionLog) error {
	bases, err := segmentBases(p.dir)
	if err != nil {
		return err
	}
	last := p.segment
	for _, base := range bases {
		if base < p.segment {
			continue
		}
		if base > p.segment && p.soundFrom == math.MaxInt64 {
			p.soundFrom = base
		}
		err := s.syncPath(segment{BaseOffset: base}.path(p.dir) + ".dat")
		if failed := (*fs.PathError)(nil); errors.As(err, &failed) && failed.Op == "sync" {
			p.soundFrom = math.MaxInt64
			p.segment = base
		}
		if err != nil {
			return err
		}
		last = base
	}
	if last == p.named {
		return nil
	}
	folders := []string{p.dir}
	if p.named < 0 { // the broker's own folder has the list of topics
		folders = append(folders, filepath.Dir(p.dir), s.dir, filepath.Dir(s.dir))
	}
	for _, folder := range folders {
		if err := s.syncPath(folder); err != nil {
			return err
		}
	}
	p.segment = last
	p.named = last
	return nil
}

// syncPath syncs a file or a folder, unless it has been deleted.
func (s *syncer) syncPath(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	return s.fsync(file)
}

func partitionDir(dir, topic string, index int32) string {
	return filepath.Join(dir, "partitions", fmt.Sprint(url.PathEscape(topic), "-", index))
}
