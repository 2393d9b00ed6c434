package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/synapsee/synapsee/internal/base/files"
)

// snapshot is version 1 of the file that kfake leaves in each partition's folder at a clean stop.
type snapshot struct {
	Version          int       `json:"version"`
	HighWatermark    int64     `json:"high_watermark"`
	LastStableOffset int64     `json:"last_stable_offset"`
	LogStartOffset   int64     `json:"log_start_offset"`
	Segments         []segment `json:"segments"`
}

type segment struct {
	BaseOffset int64 `json:"base_offset"`
	Size       int64 `json:"size"`
}

// prepareDir makes kfake's folder look as it does after a clean stop with nobody connected.
func prepareDir(dir string) error {
	for _, name := range []string{
		"sasl.json",          // would override the password
		"session_state.json", // would make each group wait for members that are gone
		"seq_windows.json",   // is out of date after a crash
	} {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	partitions, err := os.ReadDir(filepath.Join(dir, "partitions"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, partition := range partitions {
		if !partition.IsDir() {
			continue
		}
		if err := writeSnapshot(filepath.Join(dir, "partitions", partition.Name())); err != nil {
			return err
		}
	}
	return nil
}

// writeSnapshot describes a partition's segments. With a current snapshot kfake loads them one at a time;
// without one it holds the whole log in memory.
func writeSnapshot(dir string) error {
	segments, err := listSegments(dir)
	if err == nil {
		segments, err = cutTornWrite(dir, segments)
	}
	if err != nil || len(segments) == 0 {
		return err
	}
	path := filepath.Join(dir, "snapshot.json")
	var last snapshot
	_ = files.ReadJSON(path, &last)     // without it, some trimmed records come back until the next trim
	_ = files.WriteJSON(path, snapshot{ // on a full disk the slow way still works, and lets the backlog drain
		Version: 1, Segments: segments, LogStartOffset: max(last.LogStartOffset, segments[0].BaseOffset),
		HighWatermark: math.MaxInt64, LastStableOffset: math.MaxInt64, // kfake lowers both to the end of the log
	})
	return nil
}

func listSegments(dir string) ([]segment, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var segments []segment
	for _, file := range files {
		name, isSegment := strings.CutSuffix(file.Name(), ".dat")
		if base, err := strconv.ParseInt(name, 10, 64); isSegment && err == nil {
			info, err := file.Info()
			if err != nil {
				return nil, err
			}
			segments = append(segments, segment{base, info.Size()})
		}
	}
	slices.SortFunc(segments, func(a, b segment) int { return cmp.Compare(a.BaseOffset, b.BaseOffset) })
	return segments, nil
}

// cutTornWrite drops the half-written batch that a crash may leave at the end of the log,
// since kfake trusts the snapshot's size when it appends.
func cutTornWrite(dir string, segments []segment) ([]segment, error) {
	for ; len(segments) > 0; segments = segments[:len(segments)-1] {
		last := &segments[len(segments)-1]
		path := filepath.Join(dir, fmt.Sprint(last.BaseOffset))
		raw, err := os.ReadFile(path + ".dat")
		if err != nil {
			return nil, err
		}
		for last.Size = 0; ; {
			_, size := readBatch(raw[last.Size:])
			if size == 0 {
				break
			}
			last.Size += int64(size)
		}
		if last.Size > 0 {
			return segments, os.Truncate(path+".dat", last.Size)
		}
		if err := errors.Join(os.Remove(path+".dat"), os.RemoveAll(path+".idx")); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// rewindLostCommits handles a power cut that kept a commit and lost the end of the log.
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
		if len(rewound) > 0 {
			if err := b.admin.CommitAllOffsets(ctx, name, rewound); err != nil {
				return fmt.Errorf("rewind the group %s: %w", name, err)
			}
		}
	}
	return nil
}
