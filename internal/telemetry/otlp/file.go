package otlp

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// FileOptions are the arguments of a command that reads saved OTLP: protobuf, JSON and JSON lines, plain or gzipped,
// from files, folders and stdin.
type FileOptions struct {
	Paths  []string `arg:"" name:"path" help:"OTLP files or folders; - is standard input."`
	Signal Signal   `placeholder:"traces|logs|metrics" help:"Signal of protobuf whose name does not end in traces.pb, logs.pb or metrics.pb."`
}

// Request is one export request.
type Request struct {
	Name   string // its file, with the line if the file has one request a line
	Signal Signal
	Body   []byte // protobuf that passed Check; the caller may keep it
	Report Report // refused events are not in Body
}

// Refusal tells of the events that were left out, and is nil if none was.
func (r Request) Refusal() error {
	if r.Report.Refused == 0 {
		return nil
	}
	return fmt.Errorf("%s: %d of %d events refused: %s", r.Name, r.Report.Refused,
		r.Report.Refused+r.Report.Accepted, r.Report.Reason)
}

// Read yields the requests in order. An error names its file, and reading goes on after it.
// A folder is read by name, with its subfolders; files in it that are hidden or plainly not OTLP are passed over.
func (o FileOptions) Read(stdin io.Reader) iter.Seq2[Request, error] {
	return func(yield func(Request, error) bool) {
		r := reader{signal: o.Signal, yield: yield}
		for _, path := range o.Paths {
			before := r.yielded
			if path == "-" {
				r.stream("standard input", stdin, false)
			} else {
				r.path(path, false)
			}
			if r.yielded == before {
				r.fail(path, errors.New("no OTLP found: it is empty, or has neither OTLP JSON nor protobuf named "+
					"*.traces.pb, *.logs.pb or *.metrics.pb"))
			}
		}
	}
}

type reader struct {
	signal  Signal
	yield   func(Request, error) bool
	yielded int
	stopped bool
}

// path reads a file or a folder. found says that it was found in a folder, and not named by the user.
func (r *reader) path(path string, found bool) {
	info, err := os.Stat(path)
	switch {
	case r.stopped:
	case err != nil:
		r.fail(path, err)
	case info.IsDir():
		r.folder(path)
	case info.Mode().IsRegular() || !found:
		file, err := os.Open(path)
		if err != nil {
			r.fail(path, err)
			return
		}
		defer file.Close()
		r.stream(path, file, found)
	}
}

func (r *reader) folder(path string) {
	entries, err := os.ReadDir(path)
	if err != nil {
		r.fail(path, err)
	}
	for _, entry := range entries {
		child := filepath.Join(path, entry.Name())
		if !strings.HasPrefix(entry.Name(), ".") && !isLinkToFolder(entry, child) {
			r.path(child, true)
		}
	}
}

// isLinkToFolder finds the links that could lead in a circle.
func isLinkToFolder(entry fs.DirEntry, path string) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (r *reader) check(name string, signal Signal, body []byte) {
	clean, report, err := Check(signal, body)
	if err != nil {
		r.fail(name, err)
		return
	}
	r.emit(Request{Name: name, Signal: signal, Body: clean, Report: report}, nil)
}

func (r *reader) fail(name string, err error) {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	r.emit(Request{Name: name}, fmt.Errorf("%s: %w", name, err))
}

func (r *reader) emit(request Request, err error) {
	r.yielded++
	r.stopped = r.stopped || !r.yield(request, err)
}
