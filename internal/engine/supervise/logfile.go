package supervise

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	maxLogBytes  = 4 << 20 // per file; one older file is kept
	maxTailBytes = 16 << 10
)

// logFile takes a server's output. Only one child writes to it at a time, and it is read between children.
// Its zero value keeps only the tail.
type logFile struct {
	path string
	file *os.File
	size int64
	tail []byte // the end of the current child's output
}

func openLog(path string) (*logFile, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	l := &logFile{path: path}
	return l, l.open()
}

func (l *logFile) open() (err error) {
	if l.file, err = os.OpenFile(l.path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600); err != nil {
		return err
	}
	info, err := l.file.Stat()
	if err != nil {
		return err
	}
	l.size = info.Size()
	return nil
}

// Write never fails: a full disk must cost the log, and not break the server's pipe.
func (l *logFile) Write(p []byte) (int, error) {
	l.tail = append(l.tail, p...)
	l.tail = l.tail[max(0, len(l.tail)-maxTailBytes):]
	if l.path == "" {
		return len(p), nil
	}

	if l.size+int64(len(p)) > maxLogBytes {
		l.file.Close()
		_ = os.Rename(l.path, l.path+".1")
		_ = l.open() // after a failure the size stays, so the next write tries again
	}
	n, _ := l.file.Write(p)
	l.size += int64(n)
	return len(p), nil
}

func (l *logFile) Close() error { return l.file.Close() }

func (l *logFile) forgetTail() { l.tail = nil }

// reference ends an error with where to read more.
func (l *logFile) reference() string {
	if l.path == "" {
		return ""
	}
	return "; see " + l.path
}

var complaint = regexp.MustCompile(`(?i)error|exception|fatal|fail|cannot|can't|not found`)

// cause returns the first complaint in the end of the output, after a colon, or nothing.
func (l *logFile) cause() string {
	for line := range strings.Lines(string(l.tail)) {
		if complaint.MatchString(line) && !strings.Contains(strings.ToLower(line), "warning") {
			return fmt.Sprintf(": %.400s", strings.TrimSpace(line))
		}
	}
	return ""
}
