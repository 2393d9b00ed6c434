package gateway

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

// readProto returns the body of an HTTP request, inflated and as protobuf.
func readProto(r *http.Request, media string, signal otlp.Signal, memory *lease) ([]byte, *failure) {
	if media == "" {
		return nil, fail(http.StatusUnsupportedMediaType, "Content-Type must be %s or %s", typeProto, typeJSON)
	}
	body, f := readBody(r, memory)
	if f != nil || media == typeProto {
		return body, f
	}
	buf := memory.buffer(len(body))
	if buf == nil {
		return nil, errBusy
	}
	body, err := otlp.AppendFromJSON(buf, signal, body)
	if err != nil {
		return nil, fail(http.StatusBadRequest, "%v", err)
	}
	return body, nil
}

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

func readBody(r *http.Request, memory *lease) ([]byte, *failure) {
	if r.ContentLength > otlp.MaxRequestBytes {
		return nil, errTooLarge
	}
	wire := &wireReader{Reader: http.MaxBytesReader(nil, r.Body, otlp.MaxRequestBytes)}
	var body []byte
	var err error
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); {
	case encoding == "" || encoding == "identity" || r.ContentLength == 0:
		body, err = readAll(wire, int(r.ContentLength), memory)
	case encoding == "gzip":
		const usualRatio = 8
		inflater := gzipReaders.Get().(*gzip.Reader)
		defer gzipReaders.Put(inflater)
		err = inflater.Reset(wire)
		if err == nil {
			body, err = readAll(inflater, usualRatio*int(r.ContentLength), memory)
		}
	default:
		return nil, fail(http.StatusUnsupportedMediaType, "Content-Encoding must be gzip or none")
	}
	var tooLarge *http.MaxBytesError
	switch {
	case err == nil:
		return body, nil
	case errors.As(err, &tooLarge):
		return nil, errTooLarge
	case errors.Is(err, errNoMemory):
		return nil, errBusy
	case wire.broke:
		return nil, errCutShort
	}
	return nil, fail(http.StatusBadRequest, "the body is not valid gzip: %v", err)
}

// wireReader tells a fault of the connection, which is worth a retry, from a fault of what came over it.
type wireReader struct {
	io.Reader
	broke bool
}

func (r *wireReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.broke = r.broke || err != nil && err != io.EOF
	return n, err
}

var errNoMemory = errors.New("over the memory budget")

// readAll takes memory as the bytes arrive, so that a stated length alone cannot use up the budget.
func readAll(r io.Reader, expected int, memory *lease) ([]byte, error) {
	if expected < 0 {
		expected = 32 << 10
	}
	buf := memory.buffer(min(expected, 1<<20))
	for buf != nil {
		n, err := r.Read(buf[len(buf):cap(buf)])
		buf = buf[:len(buf)+n]
		switch {
		case len(buf) > otlp.MaxRequestBytes:
			return nil, &http.MaxBytesError{Limit: otlp.MaxRequestBytes}
		case err == io.EOF:
			return buf, nil
		case err != nil:
			return nil, err
		case len(buf) == cap(buf):
			size := min(4*len(buf), otlp.MaxRequestBytes)
			if expected >= len(buf) {
				size = min(size, expected)
			}
			// One byte more leaves room to see the end, or that the limit is passed.
			buf = memory.grow(buf, size+1)
		}
	}
	return nil, errNoMemory
}
