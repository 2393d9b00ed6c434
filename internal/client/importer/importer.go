// Package importer reads transcripts and other tools' exports, and sends them to a server as OTLP.
//
// It keeps no record of what it has sent. The same files give the same events, which the server counts once.
package importer

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/parsers/claudecode"
	"github.com/synapsee/synapsee/parsers/codex"
	"github.com/synapsee/synapsee/parsers/imported"
	"github.com/synapsee/synapsee/parsers/langfuse"
)

// NewFormat gives the format of some name for one import, or nil.
func NewFormat(name string) imported.Format {
	return map[string]imported.Format{
		"claude-code": new(claudecode.Transcripts), "codex": codex.Rollouts{}, "langfuse": new(langfuse.Exports),
		"chat": new(imported.Chat),
	}[name]
}

// maxProblems is how many are told one by one.
const maxProblems = 100

// Result sums up an import so far.
type Result struct {
	Files    int `json:"files"`
	Sessions int `json:"sessions"`
	Events   int `json:"events"`
	// Bytes counts those that were read, as they are stored.
	Bytes int64 `json:"bytes"`
	// PassedOver names the files in a folder that are of another format.
	PassedOver []string `json:"passed_over"`
	// Failures counts the records and files that were left out, and Problems has the causes of the first.
	Failures int      `json:"failures"`
	Problems []string `json:"problems"`
}

// Importer is one import. It is not safe for concurrent use.
type Importer struct {
	Format        imported.Format
	Service, User string
	Stdin         io.Reader
	// Send takes a request, whose body it must not keep. It gives what the server refused, or an error that ends the
	// import.
	Send func(context.Context, otlp.Request) (refused []string, err error)
	// Progress, if set, is called often, and Problem for each that the Result lists.
	Progress func(Result)
	Problem  func(string)
	// Follows says that the files may still be written to.
	Follows bool

	result  Result
	writer  imported.Writer
	sources map[string]*source
	// current names the file that is being read, and err has ended the import.
	current string
	err     error
}

// source is how far a file has been read.
type source struct {
	File
	position
	// reader is nil unless it can go on at the position.
	reader imported.Reader
}

// Result gives the figures so far.
func (im *Importer) Result() Result {
	result := im.result
	result.Sessions = im.writer.Sessions
	result.Problems, result.PassedOver = append([]string{}, result.Problems...), append([]string{}, result.PassedOver...)
	return result
}

// Fail notes something that was left out.
func (im *Importer) Fail(err error) {
	im.result.Failures++
	if len(im.result.Problems) == maxProblems {
		return
	}
	im.result.Problems = append(im.result.Problems, err.Error())
	if im.Problem != nil {
		im.Problem(err.Error())
	}
}

// Import reads what is new in some files. A bad record or file goes into the Result, and the others are still read.
func (im *Importer) Import(ctx context.Context, found []File) error {
	im.writer.Service, im.writer.User = im.Service, im.User
	im.writer.Send = func(signal otlp.Signal, body []byte) { im.send(ctx, signal, body) }
	known := im.sources
	im.sources = make(map[string]*source, len(found))
	for _, file := range found {
		s := known[file.Path]
		if s == nil || !file.continues(s.File) {
			im.result.Files++
			s = &source{File: file}
			im.read(ctx, s)
		} else if file.isRegular() && (file.Size() != s.Size() || !file.Info.ModTime().Equal(s.Info.ModTime())) {
			s.File = file
			im.read(ctx, s)
		}
		if im.err != nil {
			return im.err
		}
		im.sources[file.Path] = s
		im.release(s)
	}
	im.writer.Flush()
	return im.err
}

// continues tells a file that has at most grown from one that was replaced.
func (f File) continues(before File) bool {
	return f.Info == nil || os.SameFile(f.Info, before.Info) && f.Size() >= before.Size()
}

// keepReader is how long a file's reader is kept after its last change. Later the file is read from its start again.
const keepReader = 10 * time.Minute

func (im *Importer) release(s *source) {
	if !im.Follows || s.Info == nil || time.Since(s.Info.ModTime()) > keepReader {
		s.reader = nil
	}
}

// Follow imports what is added to some paths, until ctx ends.
func (im *Importer) Follow(ctx context.Context, paths []string, every time.Duration) error {
	for pause := every; ops.Sleep(ctx, pause) == nil; {
		begun := time.Now()
		found, _ := Find(im.Format, paths) // a path that is missing was told of at the start, and may yet come
		pause = max(every, 50*time.Since(begun))
		if err := im.Import(ctx, found); err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}

func (im *Importer) send(ctx context.Context, signal otlp.Signal, body []byte) {
	if im.err != nil {
		return
	}
	request := otlp.Request{Name: im.current, Signal: signal}
	var refused []string
	request.Body, request.Report, im.err = otlp.Check(signal, body)
	if im.err == nil {
		refused, im.err = im.Send(ctx, request)
	}
	for _, cause := range refused {
		im.Fail(errors.New(cause))
	}
	if im.err == nil {
		im.result.Events += request.Report.Accepted
	}
}
