package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/telemetry/source"
	"github.com/synapsee/synapsee/parsers/evaluation"
)

// Langfuse's SDKs send scores to the host that gets their spans, but not as OTLP.
const (
	// langfuseScoresPath takes a score, or from version 5 of the SDK a list of them.
	langfuseScoresPath = "/api/public/scores"
	// langfuseIngestionPath takes a batch of events, which from version 3 are all scores.
	langfuseIngestionPath = "/api/public/ingestion"

	// maxLangfuseBytes is above the largest batch of any SDK. It bounds the memory of decoding, which is not leased.
	maxLangfuseBytes = 4 << 20
	// maxLangfuseScores does the same for a batch of tiny items.
	maxLangfuseScores = 10_000
)

// langfuseItem is one item of a request. id is its event's in a batch, and else its own.
type langfuseItem struct {
	id    string
	score evaluation.LangfuseScore
	err   error
}

// langfuseCall is a request of scores.
type langfuseCall struct {
	ingestion, single bool
	items             []langfuseItem
}

// serveLangfuseScores passes scores on as log records, so that they are masked, kept and deleted as telemetry is.
func (g *Gateway) serveLangfuseScores(w http.ResponseWriter, r *http.Request, ingestion bool) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		writeFailure(w, typeJSON, fail(http.StatusMethodNotAllowed, "of Langfuse's API only the sending of scores is served"))
		return
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(receiveTimeout)) // a writer in a test has none
	call := langfuseCall{ingestion: ingestion}
	_, f := g.export(r.Context(), request{
		protocol: "http", source: source.Langfuse, signal: otlp.Logs,
		authorization: r.Header.Get("Authorization"), workspaceHeader: r.Header.Get(workspace.Header),
		read: func(memory *lease) ([]byte, *failure) { return call.read(r, memory) },
	})
	if f != nil {
		writeFailure(w, typeJSON, f)
		return
	}
	status, answer := call.answer()
	w.Header().Set("Content-Type", typeJSON)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer)
}

// read gives the valid scores as an OTLP request.
func (c *langfuseCall) read(r *http.Request, memory *lease) ([]byte, *failure) {
	// A web page can post any other type without asking.
	if mediaType(r) != typeJSON {
		return nil, fail(http.StatusUnsupportedMediaType, "Content-Type must be %s", typeJSON)
	}
	body, f := readBody(r, memory)
	if f != nil {
		return nil, f
	}
	if len(body) > maxLangfuseBytes {
		return nil, fail(http.StatusRequestEntityTooLarge, "a request of scores may have %d MiB", maxLangfuseBytes>>20)
	}
	if err := c.decode(body); err != nil {
		return nil, fail(http.StatusBadRequest, "the body is no request of Langfuse's scores: %v", err)
	}
	records, now := []json.RawMessage{}, time.Now()
	for i := range c.items {
		item := &c.items[i]
		if item.err != nil {
			continue
		}
		record, err := item.score.LogRecord(now.Add(time.Duration(i)))
		if err == nil {
			records = append(records, record)
		}
		item.err = err
	}
	list, _ := json.Marshal(records) // each was just encoded
	converted, err := otlp.FromJSON(otlp.Logs, []byte(`{"resourceLogs":[{"scopeLogs":[{"logRecords":`+string(list)+`}]}]}`))
	if err != nil {
		return nil, fail(http.StatusBadRequest, "%v", err)
	}
	return converted, nil
}

func (c *langfuseCall) decode(body []byte) (err error) {
	var list struct{ Batch []json.RawMessage }
	switch {
	case c.ingestion:
		err = json.Unmarshal(body, &list)
	case bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")):
		err = json.Unmarshal(body, &list.Batch)
	default:
		c.single, list.Batch = true, []json.RawMessage{body}
	}
	if len(list.Batch) > maxLangfuseScores {
		return errors.New("it has more than 10,000")
	}
	c.items = make([]langfuseItem, len(list.Batch))
	for i, encoded := range list.Batch {
		if c.ingestion {
			c.items[i] = decodeLangfuseEvent(encoded)
		} else {
			c.items[i].err = json.Unmarshal(encoded, &c.items[i].score)
		}
	}
	return err
}

func decodeLangfuseEvent(encoded []byte) langfuseItem {
	var event struct {
		ID, Type, Timestamp string
		Body                evaluation.LangfuseScore
	}
	err := json.Unmarshal(encoded, &event)
	if event.Type != "score-create" {
		err = errors.New("only score-create is taken here; traces come as OTLP, from version 3 of Langfuse's Python SDK")
	}
	event.Body.Timestamp = event.Timestamp
	return langfuseItem{event.ID, event.Body, err}
}

// answer has the statuses and fields that the SDKs look for.
func (c *langfuseCall) answer() (status int, body any) {
	type object = map[string]any
	successes, failures := []object{}, []object{}
	for _, item := range c.items {
		if item.err == nil {
			successes = append(successes, object{"id": item.id, "status": http.StatusCreated})
		} else {
			failures = append(failures, object{"id": item.id, "status": http.StatusBadRequest, "message": item.err.Error()})
		}
	}
	switch {
	case c.ingestion:
		return http.StatusMultiStatus, object{"successes": successes, "errors": failures}
	case c.single && len(failures) > 0:
		return http.StatusBadRequest, failures[0]
	case c.single:
		return http.StatusOK, object{"id": c.items[0].score.ID}
	case len(failures) > 0:
		return http.StatusMultiStatus, object{"accepted": len(successes), "rejected": len(failures), "errors": failures}
	}
	return http.StatusAccepted, object{"message": "Accepted"}
}
