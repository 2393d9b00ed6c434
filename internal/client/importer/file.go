package importer

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/synapsee/synapsee/internal/base/files"
	"github.com/synapsee/synapsee/parsers/imported"
)

func (im *Importer) read(ctx context.Context, s *source) {
	im.current = s.Path
	if s.Path == Stdin {
		im.current = "standard input"
	}
	pass := filePass{Importer: im, source: s, ctx: ctx, sent: s.offset, recognised: s.offset > 0}
	err := pass.read()
	im.writer.Muted = false
	if s.reader != nil {
		s.reader.Flush()
	}
	if !pass.resumable {
		s.reader = nil
	}
	pass.settleForeign()
	if err != nil && im.err == nil {
		if pathError, is := errors.AsType[*os.PathError](err); is {
			err = pathError.Err
		}
		im.Fail(fmt.Errorf("%s: %w", im.current, err))
	}
}

// filePass reads one file up to its present end.
type filePass struct {
	*Importer
	*source
	ctx context.Context
	// sent is the offset up to which an earlier pass has come.
	sent      int64
	resumable bool
	// numbered formats a record's place in the file.
	numbered string
	// foreign holds the first problems, until a record shows that the file is of the format at all.
	foreign    []error
	unlisted   int
	recognised bool
}

func (p *filePass) read() error {
	if p.Path == Stdin {
		return p.readFromStart(p.Stdin)
	}
	file, err := os.Open(p.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	if p.reader == nil {
		return p.readFromStart(file)
	}
	if _, err := file.Seek(p.offset, io.SeekStart); err != nil {
		return err
	}
	p.resumable, p.numbered = true, "%s:%d: %w"
	return readLines(bufio.NewReaderSize(p.counted(file), files.HeadBytes), &p.position, true, p.visit)
}

func (p *filePass) readFromStart(file io.Reader) error {
	counted := p.counted(file)
	in, plain, err := files.Unwrap(counted)
	if err != nil {
		return err
	}
	p.position, p.numbered = position{}, "%s:%d: %w"
	p.reader = p.Format.NewReader(&p.writer, os.DirFS(filepath.Dir(p.Path)), filepath.Base(p.Path))
	if magic, _ := in.Peek(len(parquetMagic)); string(magic) == parquetMagic {
		stored, isFile := file.(io.ReaderAt)
		if !isFile || !plain || !p.isRegular() {
			return errors.New("it is Parquet, which can be read only from a plain file")
		}
		p.numbered = "%s: row %d: %w"
		defer func() { p.result.Bytes += p.Size() - counted.read }()
		return readParquet(stored, p.Size(), p.visit)
	}
	in, mended := withLineFeeds(in)
	switch layoutOf(in) {
	case jsonValues:
		p.numbered = "%s: record %d: %w"
		return readValues(in, p.visit)
	case table:
		return readTable(in, p.visit)
	}
	p.resumable = plain && !mended && p.isRegular()
	return readLines(in, &p.position, p.Follows && p.isRegular(), p.visit)
}

func (p *filePass) visit(number int, record imported.Record, err error) bool {
	p.writer.Muted = p.sent > 0 && p.offset <= p.sent
	if err == nil {
		err = p.reader.Read(record)
		if !errors.Is(err, imported.ErrForeign) && !p.recognised {
			p.recognised = true
			p.settleForeign()
		}
	}
	if err != nil && !p.writer.Muted {
		p.fail(fmt.Errorf(p.numbered, p.current, number, err))
	}
	if p.err == nil {
		p.err = p.ctx.Err()
	}
	return p.err == nil
}

func (p *filePass) fail(err error) {
	switch {
	case p.recognised:
		p.Fail(err)
	case len(p.foreign) < maxProblems:
		p.foreign = append(p.foreign, err)
	default:
		p.unlisted++
	}
}

// settleForeign tells of the problems that were held. A file that is all of another format is one problem, or none if
// it only lay in a folder.
func (p *filePass) settleForeign() {
	held := p.foreign
	p.foreign = nil
	switch {
	case len(held) == 0:
	case p.recognised || !errors.Is(held[0], imported.ErrForeign):
		for _, err := range held {
			p.Fail(err)
		}
		p.result.Failures += p.unlisted
	case p.named:
		p.Fail(held[0])
	case !slices.Contains(p.result.PassedOver, p.Path) && len(p.result.PassedOver) < maxProblems:
		p.result.PassedOver = append(p.result.PassedOver, p.Path)
	}
}

// counter tells of the bytes that are read.
type counter struct {
	io.Reader
	importer *Importer
	read     int64
}

func (im *Importer) counted(r io.Reader) *counter { return &counter{Reader: r, importer: im} }

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	im := c.importer
	c.read += int64(n)
	im.result.Bytes += int64(n)
	if im.Progress != nil {
		im.result.Sessions = im.writer.Sessions
		im.Progress(im.result)
	}
	return n, err
}
