package langfuse

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/parsers/evaluation"
	"github.com/synapsee/synapsee/parsers/imported"
)

// importVersion is the scope's version on the spans that are made of an export.
const importVersion = "import"

// Exports is the imported.Format of Langfuse's traces, observations and scores. It makes the spans that an SDK would
// have sent. See https://langfuse.com/docs/api-and-data-platform/features/blob-storage-export-fields.
type Exports struct {
	writer  *imported.Writer
	service string
	origin  *imported.Origin
	// hasTraces says that the traces are exported beside their observations.
	hasTraces bool
}

func (*Exports) Folders(func(string) string, string) []string { return nil }

// Rank puts the traces first.
func (*Exports) Rank(path string) (rank int, wanted bool) {
	folder, name := filepath.Base(filepath.Dir(path)), strings.ToLower(filepath.Base(path))
	if folder != "traces" && !strings.Contains(name, "trace") {
		rank = 1
	}
	return rank, slices.Contains([]string{".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet"}, filepath.Ext(name))
}

func (x *Exports) NewReader(w *imported.Writer, _ fs.FS, _ string) imported.Reader {
	x.writer = w
	return x
}

func (*Exports) Flush() {}

// Read goes by the fields. Blob storage has them as trace_id, and the UI and the API as traceId.
func (x *Exports) Read(row imported.Record) error {
	for i := range row {
		row[i].Key = plainKey(row[i].Key)
	}
	var err error
	switch {
	case has(row, "starttime"):
		return x.readObservation(row)
	case has(row, "name") && (has(row, "value") || has(row, "stringvalue")):
		return x.readScore(row)
	case has(row, "id") && has(row, "timestamp"):
		err = x.readTrace(row)
	case !row.Get("data").IsArray() && !row.Get("trace").IsObject():
		return fmt.Errorf("%w: an observation has a start_time, a score a value, and a trace an id and a timestamp",
			imported.ErrForeign)
	}
	// A page of the API, or one trace with all that is in it.
	for _, key := range []string{"data", "trace", "observations", "scores"} {
		for _, inner := range row.Get(key).Array() {
			if inner.IsObject() && inner.Get("id").Exists() {
				err = cmp.Or(err, x.Read(imported.RecordOf(inner)))
			}
		}
	}
	return err
}

var separators = strings.NewReplacer("_", "", " ", "", "-", "")

func plainKey(key string) string { return strings.ToLower(separators.Replace(key)) }

// timeOf takes the field's name as the docs have it, for its errors.
func timeOf(row imported.Record, name string) (int64, error) {
	return imported.Record{{Key: name, Value: row.Get(plainKey(name))}}.Time(name)
}

// mayBeThousands is a number such as 1,234, whose comma may or may not be a decimal one.
var mayBeThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)

// number takes a decimal comma too, as a spreadsheet may save it. It refuses NaN and the infinities.
func number(name, value string) (float64, error) {
	text := strings.TrimSpace(value)
	if strings.Contains(text, ",") && !mayBeThousands.MatchString(text) {
		text = strings.Replace(text, ",", ".", 1)
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, fmt.Errorf("its %s %.40q is no number such as 0.25", name, value)
	}
	return n, nil
}

func has(row imported.Record, key string) bool {
	return slices.ContainsFunc(row, func(f imported.Field) bool { return f.Key == key })
}

// text is empty for ClickHouse's null in CSV.
func text(row imported.Record, keys ...string) string {
	for _, key := range keys {
		if value := row.Text(key); value != "" && value != `\N` {
			return value
		}
	}
	return ""
}

// traceID keeps an id of OpenTelemetry's, so that a trace which also came by OTLP is the same one.
func traceID(id string) (parsed event.TraceID, isOTel bool) {
	if parsed.UnmarshalText([]byte(strings.ReplaceAll(id, "-", ""))) != nil || id != "" && parsed.IsZero() {
		return imported.TraceID(id), false
	}
	return parsed, !strings.Contains(id, "-")
}

func spanID(id string) (parsed event.SpanID) {
	if parsed.UnmarshalText([]byte(id)) != nil || parsed == 0 {
		return imported.SpanID(id)
	}
	return parsed
}

// rootOf names the span that stands for a trace, as Langfuse does where it makes one.
func rootOf(trace string) event.SpanID { return spanID("t-" + trace) }

// readTrace makes the root of a trace of the earlier SDKs. One of OpenTelemetry's has its own, and only lacks who and
// where.
func (x *Exports) readTrace(row imported.Record) error {
	id := text(row, "id")
	at, err := row.Time("timestamp")
	if err != nil || id == "" {
		return cmp.Or(err, errors.New("the trace has no id"))
	}
	x.hasTraces = true
	trace, isOTel := traceID(id)
	attrs := []imported.Attr{{Key: typeKey, Value: "event"}}
	if !isOTel {
		attrs = []imported.Attr{
			{Key: typeKey, Value: "span"},
			{Key: InputKey, Value: text(row, "input")}, {Key: OutputKey, Value: text(row, "output")},
		}
	}
	x.write(row, "langfuse.trace.metadata.", imported.Event{
		Name: text(row, "name"), TraceID: trace, ID: rootOf(id), Start: at, End: at, Attrs: attrs,
	})
	return nil
}

func (x *Exports) readObservation(row imported.Record) error {
	id, ofTrace := text(row, "id"), text(row, "traceid")
	if id == "" || ofTrace == "" {
		return errors.New("an observation needs an id and a trace_id")
	}
	start, err := timeOf(row, "start_time")
	end := start
	if err == nil && text(row, "endtime") != "" {
		end, err = timeOf(row, "end_time")
	}
	if err != nil {
		return err
	}
	usage, cost, err := spending(row)
	if err != nil {
		return err
	}
	trace, isOTel := traceID(ofTrace)
	parent := spanID(text(row, "parentobservationid"))
	if parent == 0 && !isOTel && x.hasTraces && spanID(id) != rootOf(ofTrace) {
		parent = rootOf(ofTrace)
	}
	x.write(row, MetadataPrefix, imported.Event{
		Name: text(row, "name"), TraceID: trace, ID: spanID(id), ParentID: parent, Start: start, End: end,
		Attrs: []imported.Attr{
			{Key: typeKey, Value: strings.ToLower(cmp.Or(text(row, "type"), "span"))},
			{Key: InputKey, Value: text(row, "input")},
			{Key: OutputKey, Value: text(row, "output")},
			{Key: levelKey, Value: strings.ToUpper(text(row, "level"))},
			{Key: statusKey, Value: text(row, "statusmessage")},
			{Key: modelKey, Value: text(row, "providedmodelname", "model")},
			{Key: parametersKey, Value: text(row, "modelparameters")},
			{Key: usageKey, Value: usage},
			{Key: costKey, Value: cost},
		},
	})
	return nil
}

// spending gives usage_details and cost_details as JSON.
func spending(row imported.Record) (usage, cost string, err error) {
	for _, key := range []string{"usagedetails", "usage", "costdetails"} {
		value := text(row, key)
		if value != "" && (!gjson.Valid(value) || !gjson.Parse(value).IsObject()) {
			return "", "", fmt.Errorf("its %s is no JSON object: %.60q", strings.Replace(key, "details", "_details", 1), value)
		}
		if key != "costdetails" && strings.Contains(value, ":") {
			usage = cmp.Or(usage, value)
		}
	}
	total := costOf(gjson.Parse(text(row, "costdetails")))
	if stated := text(row, "totalcost", "calculatedtotalcost"); total == 0 && stated != "" {
		total, err = number("total_cost", stated)
	}
	if total > 0 {
		cost = `{"total":` + strconv.FormatFloat(total, 'f', -1, 64) + "}"
	}
	return usage, cost, err
}

// write adds who and where, and the metadata.
func (x *Exports) write(row imported.Record, metadataPrefix string, e imported.Event) {
	session, service := text(row, "sessionid"), name
	e.Attrs = append(e.Attrs,
		imported.Attr{Key: "session.id", Value: session},
		imported.Attr{Key: "user.id", Value: text(row, "userid")},
		imported.Attr{Key: "langfuse.environment", Value: text(row, "environment")},
		imported.Attr{Key: "langfuse.release", Value: text(row, "release")})
	metadata := imported.RecordOf(gjson.Parse(text(row, "metadata")))
	for _, f := range metadata {
		// Langfuse keeps there what OTLP had around the span.
		switch origin, _, _ := strings.Cut(f.Key, "."); {
		case f.Key == "resourceAttributes":
			service = cmp.Or(gjson.Get(f.Value.String(), `service\.name`).Str, service)
		case f.Key == "resourceAttributes.service.name":
			service = cmp.Or(f.Value.Str, service)
		case origin != "resourceAttributes" && origin != "scope" && origin != "attributes":
			e.Attrs = append(e.Attrs, imported.Attr{Key: metadataPrefix + f.Key, Value: f.Value.String()})
		}
	}
	if x.origin == nil || service != x.service {
		x.service, x.origin = service, x.writer.Origin(Scope, importVersion, service, "")
	}
	if session != "" || e.ParentID == 0 && (!x.hasTraces || !has(row, "starttime")) {
		x.writer.Count(cmp.Or(session, e.TraceID.String()))
	}
	x.writer.Write(x.origin, e)
}

// readScore makes the log record that the gateway makes of an SDK's score.
func (x *Exports) readScore(row imported.Record) error {
	trace, _ := traceID(text(row, "traceid"))
	score := evaluation.LangfuseScore{
		ID: text(row, "id"), TraceID: trace.String(), ObservationID: spanID(text(row, "observationid")).String(),
		SessionID: text(row, "sessionid"), Name: text(row, "name"), DataType: strings.ToUpper(text(row, "datatype")),
		Comment: text(row, "comment"),
	}
	if score.TraceID == "" && score.SessionID == "" && text(row, "datasetrunid") != "" {
		return nil // it is of an experiment, and of no run
	}
	at, err := row.Time("timestamp")
	if err == nil {
		score.Value, err = scoreValue(row, score.DataType)
	}
	if err != nil || score.ID == "" {
		return cmp.Or(err, errors.New("the score has no id"))
	}
	record, err := score.LogRecord(time.Unix(0, at))
	if err != nil {
		return err
	}
	request, err := otlp.FromJSON(otlp.Logs, fmt.Appendf(nil,
		`{"resourceLogs":[{"scopeLogs":[{"scope":{"name":%q,"version":%q},"logRecords":[%s]}]}]}`,
		Scope, importVersion, record))
	if err == nil {
		x.writer.WriteLogs(request)
	}
	return err
}

func scoreValue(row imported.Record, dataType string) (any, error) {
	value := strings.TrimSpace(text(row, "value"))
	switch dataType {
	case "CATEGORICAL", "TEXT", "CORRECTION":
		return cmp.Or(text(row, "stringvalue"), value), nil
	case "BOOLEAN":
		if truth, err := strconv.ParseBool(value); err == nil {
			return truth, nil
		}
	}
	return number("value", value)
}
