package imported

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Format is one kind of file that can be imported. A value serves one import, and may remember its earlier files.
type Format interface {
	// Folders gives where its client keeps the files, or nil.
	Folders(getenv func(string) string, home string) []string
	// Rank tells whether to read a file that was found in a folder, by its path without the ending of a compression.
	// Those of a lower rank are read first, and of one rank the oldest.
	Rank(path string) (rank int, wanted bool)
	// NewReader reads a file with some name in a folder.
	NewReader(w *Writer, folder fs.FS, name string) Reader
}

// Reader turns the records of one file into events.
type Reader interface {
	// Read takes the next record, which it may keep. An error costs only that record.
	Read(Record) error
	// Flush writes what it holds back at the file's end. More records may follow.
	Flush()
}

// ErrForeign says that a record is of another format altogether.
var ErrForeign = errors.New("it is not of this format")

// Record is the members of a JSON object, or the cells of a row, as texts.
type Record []Field

// Field is one of them.
type Field struct {
	Key   string
	Value gjson.Result
}

// RecordOf takes an object apart in one pass, where each gjson.Get would make one of its own.
func RecordOf(object gjson.Result) Record {
	if !object.IsObject() {
		return nil
	}
	return make(Record, 0, 8).Append(object)
}

// Append adds the members of an object, and nothing for any other value.
func (r Record) Append(object gjson.Result) Record {
	if object.IsObject() {
		object.ForEach(func(key, value gjson.Result) bool {
			r = append(r, Field{key.Str, value})
			return true
		})
	}
	return r
}

// Get gives the value of the first of the keys that has one other than null.
func (r Record) Get(keys ...string) gjson.Result {
	for _, key := range keys {
		for i := range r {
			if r[i].Key == key && r[i].Value.Type != gjson.Null {
				return r[i].Value
			}
		}
	}
	return gjson.Result{}
}

// Text gives a string as it is, and any other value as JSON.
func (r Record) Text(keys ...string) string {
	value := r.Get(keys...)
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}

// A time that names no zone is in UTC.
var timeLayouts = []string{
	time.RFC3339Nano, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05Z0700",
	"2006-01-02 15:04:05Z07", "2006-01-02 15:04:05 UTC", "2006/01/02 15:04:05", "2 Jan 2006 15:04:05",
	"02.01.2006 15:04:05", "2006-01-02 15:04", time.DateOnly,
}

// Time gives Unix nanoseconds, from ISO 8601 or from Unix seconds or milliseconds.
func (r Record) Time(key string) (int64, error) {
	const firstSecond, lastSecond = 1e9, 9e9 // in 2001 and 2255
	text := strings.TrimSpace(r.Text(key))
	if text == "" {
		return 0, fmt.Errorf("it has no %s", key)
	}
	for _, layout := range timeLayouts {
		t, err := time.Parse(layout, text)
		if err == nil && t.Unix() >= firstSecond && t.Unix() < lastSecond {
			return t.UnixNano(), nil
		}
	}
	number, _ := strconv.ParseFloat(text, 64) // 0 is out of range
	for _, seconds := range []float64{number, number / 1e3} {
		if seconds >= firstSecond && seconds < lastSecond {
			return int64(seconds*1e6+0.5) * 1e3, nil
		}
	}
	return 0, fmt.Errorf("its %s %.40q is no time such as 2026-03-01T09:30:00Z", key, text)
}
