package otlp

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/synapsee/synapsee/internal/base/files"
)

// maxRequestBytes bounds one request, which is held whole. A file of JSON lines may have any size.
const maxRequestBytes = 512 << 20

var (
	errTooLarge = fmt.Errorf("one request is larger than %d MiB", maxRequestBytes>>20)

	// Protobuf starts with a line feed and can go on with a brace, so JSON is known by its first key.
	startsAsJSON = regexp.MustCompile(`^\s*\[?\s*\{\s*("\w+"\s*:|\}\s*(\{|$))`)
	signalInName = regexp.MustCompile(`(?:^|[._-])(traces|logs|metrics)\.\w+$`)
)

// stream tells the format of a file from its first bytes and its name, and reads it.
func (r *reader) stream(name string, file io.Reader, found bool) {
	in, _, err := files.Unwrap(file) // no OTLP protobuf starts as what it undoes
	if err != nil {
		r.fail(name, err)
		return
	}
	head, _ := in.Peek(files.HeadBytes) // an error comes again with the read that follows
	base := strings.TrimSuffix(strings.ToLower(filepath.Base(name)), ".gz")
	var named Signal
	if match := signalInName.FindStringSubmatch(base); match != nil {
		_ = named.UnmarshalText([]byte(match[1])) // the pattern has only signals
	}
	extension := filepath.Ext(base)
	lines := extension == ".jsonl" || extension == ".ndjson"
	switch {
	case startsAsJSON.Match(head) || lines || extension == ".json":
		first, isArray := bytes.CutPrefix(bytes.TrimSpace(head), []byte("["))
		switch {
		case found && named == 0 && !startsAsOTLP(first, lines):
		case isArray && signalOfJSON(first) != 0:
			r.array(name, in)
		default:
			r.json(name, in, lines)
		}
	case !found:
		r.protobuf(name, in, cmp.Or(r.signal, named))
	case extension == ".pb" || extension == ".binpb":
		r.protobuf(name, in, cmp.Or(named, r.signal))
	}
}

// startsAsOTLP looks at the first request or, since a log may have been cut anywhere, at the second line.
func startsAsOTLP(head []byte, lines bool) bool {
	_, second, _ := bytes.Cut(head, []byte("\n"))
	return signalOfJSON(head) != 0 || lines && signalOfJSON(second) != 0
}

func (r *reader) protobuf(name string, in io.Reader, signal Signal) {
	if signal == 0 {
		r.fail(name, errors.New(
			"not OTLP JSON; if it is protobuf, give --signal or name it *.traces.pb, *.logs.pb or *.metrics.pb"))
		return
	}
	body, err := readRequest(in)
	if err != nil {
		r.fail(name, err)
		return
	}
	r.check(name, signal, body)
}

// json reads one request a line if the name says so or the first line is a whole one. A bad line then costs
// only itself. Otherwise it reads requests that span lines, one after another.
func (r *reader) json(name string, in *bufio.Reader, lines bool) {
	var blank []byte
	for number := 1; !r.stopped; number++ {
		line, err := readLine(in)
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			r.fail(name, err)
		case len(bytes.TrimSpace(line)) == 0:
			blank = append(blank, '\n')
		case lines:
			r.jsonRequest(fmt.Sprintf("%s:%d", name, number), line)
		case json.Valid(line):
			lines = true
			if _, err := in.Peek(1); err != nil {
				r.jsonRequest(name, line)
			} else {
				r.jsonRequest(fmt.Sprintf("%s:%d", name, number), line)
			}
		default:
			r.documents(name, io.MultiReader(bytes.NewReader(blank), bytes.NewReader(line), in))
			return
		}
		if err != nil {
			return
		}
	}
}

// array reads requests that were gathered in a list, as by jq --slurp.
func (r *reader) array(name string, in io.Reader) {
	var requests []json.RawMessage
	text, err := readRequest(in)
	if err == nil {
		err = json.Unmarshal(text, &requests)
	}
	if err != nil {
		r.fail(name, fmt.Errorf("not a JSON array of OTLP requests: %w", err))
	}
	for i, request := range requests {
		r.jsonRequest(fmt.Sprintf("%s[%d]", name, i), request)
	}
}

func (r *reader) documents(name string, in io.Reader) {
	rest, err := readRequest(in)
	if err != nil {
		r.fail(name, err)
		return
	}
	for !r.stopped && len(bytes.TrimSpace(rest)) > 0 {
		size := sizeOfJSON(rest)
		r.jsonRequest(name, rest[:size])
		rest = rest[size:]
	}
}

func (r *reader) jsonRequest(name string, text []byte) {
	signal := signalOfJSON(text)
	if signal == 0 {
		if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
			r.fail(name, fmt.Errorf("not OTLP JSON: %w", err))
		} else if string(bytes.TrimSpace(text)) != "{}" {
			r.fail(name, errors.New(
				"not OTLP JSON: expected an object with resourceSpans, resourceLogs or resourceMetrics"))
		}
		return
	}
	body, err := FromJSON(signal, text)
	if err != nil {
		r.fail(name, err)
		return
	}
	r.check(name, signal, body)
}

func readRequest(in io.Reader) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(in, maxRequestBytes+1))
	if len(body) > maxRequestBytes {
		return nil, errTooLarge
	}
	return body, err
}

func readLine(in *bufio.Reader) (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		piece, err = in.ReadSlice('\n')
		line = append(line, piece...)
		if len(line) > maxRequestBytes {
			return nil, errTooLarge
		}
	}
	return line, err
}
