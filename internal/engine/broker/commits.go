package broker

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/twmb/franz-go/pkg/kadm"
)

// commitsFile is kfake's log of groups and their commits. A commit does not wait for the disk: losing one only
// repeats work.
const commitsFile = "groups.log"

// cutTornCommit drops what a crash left half written. kfake would append behind it, and never read that far.
func cutTornCommit(path string) error {
	raw, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	const headerBytes = 8 // an entry's length and checksum
	sound := 0
	for rest := raw; len(rest) > headerBytes; rest = raw[sound:] {
		end := headerBytes + int(binary.LittleEndian.Uint32(rest))
		if end == headerBytes || end > len(rest) ||
			crc32.Checksum(rest[headerBytes:end], castagnoli) != binary.LittleEndian.Uint32(rest[4:]) {
			break
		}
		sound += end
	}
	return os.Truncate(path, int64(sound))
}

// syncCommits leaves an idle broker's disk alone.
func (b *Broker) syncCommits() error {
	path := filepath.Join(b.cfg.Dir, commitsFile)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil || info.Size() == b.syncedCommitBytes {
		return err
	}
	if err := errors.Join(b.syncer.syncPath(path), b.syncer.syncPath(b.cfg.Dir)); err != nil {
		return err
	}
	b.syncedCommitBytes = info.Size()
	return nil
}

// rewindLostCommits handles a commit that has outlasted the end of the log, as on a damaged disk.
// New records reuse those offsets, and the group would skip them.
func (b *Broker) rewindLostCommits(ctx context.Context) error {
	groups, err := b.groups(ctx)
	if err != nil {
		return err
	}
	for name, group := range groups {
		var rewound kadm.Offsets
		for topic, commits := range group.Commits {
			for _, p := range b.cluster.PartitionInfos(topic) {
				if commits[p.Partition].Offset > p.HighWatermark {
					rewound.AddOffset(topic, p.Partition, p.HighWatermark, -1)
				}
			}
		}
		if len(rewound) == 0 {
			continue
		}
		if err := b.admin.CommitAllOffsets(ctx, name, rewound); err != nil {
			return fmt.Errorf("rewind the group %s: %w", name, err)
		}
		if err := b.syncCommits(); err != nil {
			return err
		}
	}
	return nil
}
