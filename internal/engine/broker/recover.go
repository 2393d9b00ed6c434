package broker

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/synapsee/synapsee/internal/base/files"
)

const snapshotFile = "snapshot.json"

// snapshot is version 1 of the file that kfake leaves in each partition's folder at a clean stop.
// In between, erase keeps its LogStartOffset current.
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

// path lacks the extension: .dat for the batches, and .idx for their index.
func (s segment) path(dir string) string { return filepath.Join(dir, fmt.Sprint(s.BaseOffset)) }

func (s segment) remove(dir string) error {
	return errors.Join(os.Remove(s.path(dir)+".dat"), os.RemoveAll(s.path(dir)+".idx"))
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
	if err := cutTornCommit(filepath.Join(dir, commitsFile)); err != nil {
		return err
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
	path := filepath.Join(dir, snapshotFile)
	var last snapshot
	_ = files.ReadJSON(path, &last) // without it, some trimmed records come back until the next trim
	segments, err := recoverSegments(dir, last.LogStartOffset)
	if err != nil || len(segments) == 0 {
		return err
	}
	next := snapshot{
		Version: 1, Segments: segments, LogStartOffset: max(last.LogStartOffset, segments[0].BaseOffset),
		HighWatermark: math.MaxInt64, LastStableOffset: math.MaxInt64, // kfake lowers both to the end of the log
	}
	if files.WriteJSON(path, next) == nil {
		return nil
	}
	// A full disk has room only where the old file is. The backlog must still drain.
	raw, _ := json.Marshal(next) // cannot fail for this type
	if err := os.WriteFile(path, raw, 0o600); err != nil && segments[0].Size == 0 {
		return err // the slow way would number this partition from 0 again
	}
	return nil
}

// recoverSegments finishes what a crash interrupted in a partition whose records are deleted before start.
func recoverSegments(dir string, start int64) ([]segment, error) {
	if err := blankSegments(dir, start); err != nil {
		return nil, err
	}
	segments, err := listSegments(dir)
	if err != nil {
		return nil, err
	}
	segments, end, err := cutTornWrite(dir, segments)
	if err != nil || end > start || start == 0 {
		return segments, err
	}
	for _, s := range segments {
		if err := s.remove(dir); err != nil {
			return nil, err
		}
	}
	// kfake heeds a snapshot, and so its offset, only if there is a segment.
	empty := segment{BaseOffset: start}
	return []segment{empty}, os.WriteFile(empty.path(dir)+".dat", nil, 0o600)
}

// segmentBases gives the base offsets of a partition's segments, in order.
func segmentBases(dir string) ([]int64, error) {
	files, err := os.ReadDir(dir)
	var bases []int64
	for _, file := range files {
		name, isSegment := strings.CutSuffix(file.Name(), ".dat")
		base, err := strconv.ParseInt(name, 10, 64)
		if isSegment && err == nil {
			bases = append(bases, base)
		}
	}
	slices.Sort(bases)
	return bases, err
}

func listSegments(dir string) ([]segment, error) {
	bases, err := segmentBases(dir)
	if err != nil {
		return nil, err
	}
	segments := make([]segment, len(bases))
	for i, base := range bases {
		segments[i].BaseOffset = base
		info, err := os.Stat(segments[i].path(dir) + ".dat")
		if err != nil {
			return nil, err
		}
		segments[i].Size = info.Size()
	}
	return segments, nil
}

// cutTornWrite drops the half-written batch that a crash may leave at the end of the log,
// since kfake trusts the snapshot's size when it appends. It also gives the offset at which the log then ends.
func cutTornWrite(dir string, segments []segment) (kept []segment, end int64, err error) {
	for ; len(segments) > 0; segments = segments[:len(segments)-1] {
		last := &segments[len(segments)-1]
		path := last.path(dir)
		raw, err := os.ReadFile(path + ".dat")
		if err != nil {
			return nil, 0, err
		}
		for last.Size = 0; ; {
			batch, size := readBatch(raw[last.Size:])
			if size == 0 {
				break
			}
			last.Size += int64(size)
			end = batch.FirstOffset + int64(batch.LastOffsetDelta) + 1
		}
		if last.Size > 0 {
			return segments, end, os.Truncate(path+".dat", last.Size)
		}
		if err := last.remove(dir); err != nil {
			return nil, 0, err
		}
	}
	return nil, 0, nil
}
