package export

import (
	"archive/zip"
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"

	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/app/sqlviews"
)

// groupBytes is the size, before compression, at which a row group is written. The writer holds one in memory.
const groupBytes = 64 << 20

var compression = &zstd.Codec{Level: zstd.SpeedFastest}

// tableOptions are those of every file. Plain is the encoding that every reader knows.
func tableOptions(more ...parquet.WriterOption) []parquet.WriterOption {
	return append(more, parquet.Compression(compression), parquet.DefaultEncoding(&parquet.Plain),
		parquet.DataPageStatistics(false))
}

// messageRow is a row of messages.parquet: a transcript.Message in its session.
type messageRow struct {
	SessionID string    `parquet:"session_id"`
	Position  int64     `parquet:"position"`
	Role      string    `parquet:"role,dict"`
	Time      time.Time `parquet:"time,timestamp(microsecond)"`
	Agent     string    `parquet:"agent,dict"`
	ToAgent   string    `parquet:"to_agent,dict"`
	Model     string    `parquet:"model,dict"`
	Text      string    `parquet:"text"`
	Reasoning string    `parquet:"reasoning"`
	Tool      string    `parquet:"tool,dict"`
	Arguments string    `parquet:"arguments"`
	Result    string    `parquet:"result"`
	Failed    bool      `parquet:"failed"`
	Error     string    `parquet:"error"`
	Redacted  bool      `parquet:"redacted"`
	TraceID   string    `parquet:"trace_id"`
	SpanID    string    `parquet:"span_id"`
}

// parquetFiles writes the messages as the sessions come, and then each view's rows of those sessions.
type parquetFiles struct {
	*entryReader
	file     *file
	messages *parquet.GenericWriter[messageRow]
	rows     []messageRow
	// position counts the messages of the session under way, and held the bytes of the row group.
	position int64
	held     int
}

func newParquet(j *job) (*parquetFiles, error) {
	file, err := j.archive.create("messages.parquet", zip.Store)
	var options []parquet.WriterOption
	// Their least and greatest values, of any length, would stay in memory until the file's end.
	for _, column := range []string{"text", "reasoning", "arguments", "result", "error"} {
		options = append(options, parquet.SkipPageBounds(column))
	}
	f := &parquetFiles{file: file, messages: parquet.NewGenericWriter[messageRow](file, tableOptions(options...)...)}
	f.entryReader = newEntryReader(j, f)
	return f, err
}

func (f *parquetFiles) write(w *sessions.Whole, s stretch) error {
	text := func(s string) string {
		f.held += len(s) + 8
		return validText(s)
	}
	f.rows = f.rows[:0]
	for _, m := range transcript.Messages(s.entries) {
		f.position++
		f.rows = append(f.rows, messageRow{
			SessionID: text(w.Session), Position: f.position, Role: m.Role, Time: m.Time,
			Agent: text(m.Agent), ToAgent: text(m.To), Model: text(m.Model),
			Text: text(m.Text), Reasoning: text(m.Reasoning),
			Tool: text(m.Tool), Arguments: text(m.Arguments), Result: text(m.Result),
			Failed: m.Failed, Error: text(m.Error), Redacted: m.Redacted,
			TraceID: text(m.TraceID), SpanID: text(m.SpanID),
		})
	}
	f.file.Rows += int64(len(f.rows))
	if _, err := f.messages.Write(f.rows); err != nil || f.held < groupBytes {
		return err
	}
	f.held = 0
	return f.messages.Flush()
}

func (f *parquetFiles) end(*sessions.Whole) (gap string, err error) {
	if f.position == 0 {
		return gapSilent, nil
	}
	f.position = 0
	return "", nil
}

func (f *parquetFiles) finish(ctx context.Context) error {
	if err := f.messages.Close(); err != nil {
		return err
	}
	for _, view := range sqlviews.All {
		if err := f.writeView(ctx, view); err != nil {
			return err
		}
	}
	return nil
}

// validText is needed since DuckDB and Arrow refuse a whole file for one string that is not UTF-8.
func validText(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}
