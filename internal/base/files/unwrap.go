package files

import (
	"bufio"
	"bytes"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// HeadBytes is how much of an unwrapped file can be peeked at.
const HeadBytes = 64 << 10

// Unwrap undoes gzip and zstd, and the byte order marks and UTF-16 of Windows tools. plain says that there were none,
// so that an offset in what it gives is one in the file.
func Unwrap(file io.Reader) (in *bufio.Reader, plain bool, err error) {
	in, plain = bufio.NewReaderSize(file, HeadBytes), true
	through := func(r io.Reader) { in, plain = bufio.NewReaderSize(r, HeadBytes), false }
	startsWith := func(magic string) bool {
		head, _ := in.Peek(len(magic)) // an error comes again with the read that follows
		return bytes.Equal(head, []byte(magic))
	}
	var inflated io.Reader
	if startsWith("\x1f\x8b") {
		inflated, err = gzip.NewReader(in)
	} else if startsWith("\x28\xb5\x2f\xfd") {
		inflated, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1)) // which leaves nothing to close
	}
	if err != nil {
		return nil, false, err
	}
	if inflated != nil {
		through(inflated)
	}
	if startsWith("\xef\xbb\xbf") || startsWith("\xff\xfe") || startsWith("\xfe\xff") {
		through(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	}
	return in, plain, nil
}
