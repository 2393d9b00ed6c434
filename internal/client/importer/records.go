package importer

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/base/files"
	"github.com/synapsee/synapsee/parsers/imported"
)

// maxRecordBytes bounds one record, which is held whole. A file may have any size.
const maxRecordBytes = 128 << 20

var (
	errTooLarge = fmt.Errorf("it is larger than %d MiB", maxRecordBytes>>20)
	errNotUTF8  = errors.New("it is not UTF-8: save the file in that encoding")
)

// A visit takes a record with its number, which is its line where it has one, or else why it cannot be read.
// It reports whether to go on.
type visit func(number int, record imported.Record, err error) bool

type layout int

const (
	jsonLines layout = iota
	// jsonValues is a list of objects, or objects that span lines.
	jsonValues
	table
)

var (
	startsList      = regexp.MustCompile(`^\s*\[\s*[{\]]`)
	startsSpanning  = regexp.MustCompile(`^\s*\{(.*[{\[,])?[ \t]*\r?\n\s*(["}]|[ \t]\{)`)
	hasLineOfObject = regexp.MustCompile(`(?m)^\{.*\}\s*$`)
	startsLineList  = regexp.MustCompile(`^\s*\[.*\]\r?\n\s*\[`)
)

// withLineFeeds mends a file whose lines end in carriage returns alone, and reports whether it had to.
func withLineFeeds(in *bufio.Reader) (*bufio.Reader, bool) {
	head, _ := in.Peek(files.HeadBytes) // an error comes again with the read that follows
	if !bytes.Contains(bytes.TrimSpace(head), []byte("\r")) || bytes.Contains(head, []byte("\n")) {
		return in, false
	}
	return bufio.NewReaderSize(returnsAsFeeds{in}, files.HeadBytes), true
}

type returnsAsFeeds struct{ io.Reader }

func (r returnsAsFeeds) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}

// layoutOf goes by a file's start.
func layoutOf(in *bufio.Reader) layout {
	head, _ := in.Peek(files.HeadBytes) // an error comes again with the read that follows
	start := bytes.TrimSpace(head)
	switch {
	case len(start) == 0 || bytes.HasPrefix(start, []byte(`{"`)) && gjson.ValidBytes(firstLine(start)):
		return jsonLines
	case startsList.Match(head) && !startsLineList.Match(head), startsSpanning.Match(head):
		return jsonValues
	case start[0] == '{' || start[0] == '[' || hasLineOfObject.Match(head):
		return jsonLines
	}
	return table
}

func firstLine(text []byte) []byte {
	line, _, _ := bytes.Cut(text, []byte("\n"))
	return line
}

func parseRecord(text string) (imported.Record, error) {
	if !utf8.ValidString(text) {
		return nil, errNotUTF8
	}
	if !gjson.Valid(text) {
		return nil, fmt.Errorf("it is not JSON: %w", json.Unmarshal([]byte(text), new(json.RawMessage)))
	}
	object := gjson.Parse(text)
	if !object.IsObject() {
		return nil, fmt.Errorf("%w: it is no JSON object", imported.ErrForeign)
	}
	return imported.RecordOf(object), nil
}

// position is where the lines that were read end.
type position struct {
	offset int64
	line   int
}

// readLines moves a position on before it visits each line. In a file that grows, it leaves a last line that is not
// whole yet.
func readLines(in *bufio.Reader, at *position, grows bool, visit visit) error {
	var buffer []byte
	for {
		line, size, err := readLine(in, &buffer)
		isLast := errors.Is(err, io.EOF)
		if err != nil && !isLast {
			return err
		}
		if size == 0 || isLast && grows && !gjson.Valid(line) {
			return nil
		}
		at.offset += size
		number := at.line + 1
		if !isLast {
			at.line++
		}
		var record imported.Record
		switch {
		case size > maxRecordBytes:
			err = errTooLarge
		case strings.TrimSpace(line) == "":
			continue
		default: // files that were joined have a byte order mark each
			record, err = parseRecord(strings.TrimPrefix(line, "\ufeff"))
		}
		if !visit(number, record, err) {
			return nil
		}
	}
}

// readLine passes over a line that is too large, and gives only its size.
func readLine(in *bufio.Reader, buffer *[]byte) (line string, size int64, err error) {
	*buffer = (*buffer)[:0]
	for {
		piece, err := in.ReadSlice('\n')
		size += int64(len(piece))
		goesOn := errors.Is(err, bufio.ErrBufferFull)
		if !goesOn && size == int64(len(piece)) {
			return string(piece), size, err
		}
		if size <= maxRecordBytes {
			*buffer = append(*buffer, piece...)
		}
		if !goesOn {
			return string(*buffer), size, err
		}
	}
}

// bounded fails once more than a record's bytes were read since the last one.
type bounded struct {
	io.Reader
	read int
}

func (b *bounded) Read(p []byte) (int, error) {
	if b.read > maxRecordBytes {
		return 0, errTooLarge
	}
	n, err := b.Reader.Read(p)
	b.read += n
	return n, err
}

// readValues ends at the first value that is malformed, since nothing says where the next one starts.
func readValues(in *bufio.Reader, visit visit) error {
	head, _ := in.Peek(files.HeadBytes) // as for layoutOf
	limit := &bounded{Reader: in}
	isList, decoder := startsList.Match(head), json.NewDecoder(limit)
	if isList {
		_, _ = decoder.Token() // it was just seen
	}
	var raw json.RawMessage
	var compact bytes.Buffer
	for number := 1; decoder.More(); number++ {
		limit.read = 0
		if err := decoder.Decode(&raw); err != nil {
			return fmt.Errorf("record %d and those after it cannot be read: %w", number, err)
		}
		compact.Reset()
		_ = json.Compact(&compact, raw) // it was just decoded; its indents are no part of any tool's arguments
		record, err := parseRecord(compact.String())
		if !visit(number, record, err) {
			return nil
		}
	}
	if isList {
		if _, err := decoder.Token(); err != nil {
			return fmt.Errorf("its list does not end: %w", err)
		}
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("what follows its records was not read")
	}
	return nil
}

// readTable reads CSV. Its header is the first row with a cell id, after any title.
func readTable(in *bufio.Reader, visit visit) error {
	head, _ := in.Peek(files.HeadBytes) // as for layoutOf
	separator, found := separatorOf(string(head))
	if !found {
		visit(1, nil, fmt.Errorf("%w: it is neither JSON nor CSV with a column id", imported.ErrForeign))
		return nil
	}
	limit := &bounded{Reader: in}
	rows := csv.NewReader(limit)
	rows.Comma, rows.FieldsPerRecord, rows.ReuseRecord = separator, -1, true
	var header []string
	for {
		limit.read = 0
		cells, err := rows.Read()
		var record imported.Record
		var line int
		switch malformed, isRow := errors.AsType[*csv.ParseError](err); {
		case errors.Is(err, io.EOF):
			return nil
		case isRow:
			line, err = malformed.StartLine, fmt.Errorf("it is not CSV: %w", malformed.Err)
		case err != nil:
			return err
		case header == nil || isBlank(cells) || slices.Equal(trimmed(cells[:1]), header[:1]) && isHeader(cells):
			if isHeader(cells) {
				header = trimmed(cells)
			}
			continue
		default:
			line, _ = rows.FieldPos(0)
			record, err = rowRecord(header, cells)
		}
		if !visit(line, record, err) {
			return nil
		}
	}
}

func separatorOf(head string) (separator rune, found bool) {
	for line := range strings.Lines(head) {
		for _, separator := range ",;\t|" {
			cells := strings.Split(strings.ReplaceAll(line, `"`, ""), string(separator))
			if len(cells) > 1 && isHeader(cells) {
				return separator, true
			}
		}
	}
	return 0, false
}

func isHeader(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return strings.EqualFold(strings.TrimSpace(cell), "id") })
}

func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

func trimmed(cells []string) []string {
	cells = slices.Clone(cells)
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

func rowRecord(header, cells []string) (imported.Record, error) {
	if len(cells) > len(header) && !isBlank(cells[len(header):]) {
		return nil, fmt.Errorf("it has %d cells, and the header %d", len(cells), len(header))
	}
	record := make(imported.Record, len(header))
	for i, key := range header {
		record[i].Key = key
		if i >= len(cells) {
			continue
		}
		if !utf8.ValidString(cells[i]) {
			return nil, errNotUTF8
		}
		record[i].Value = textValue(strings.TrimSpace(cells[i]))
	}
	return record, nil
}

func textValue(text string) gjson.Result { return gjson.Result{Type: gjson.String, Str: text} }
