package otlp

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/synapsee/synapsee/internal/testkit/must"
)

const metricsJSON = `{"resourceMetrics":[{"resource":{"attributes":[{"key":"k","value":{"boolValue":true}}]},"scopeMetrics":[{"metrics":[
{"name":"a","histogram":{"dataPoints":[{"bucketCounts":["1",2],"explicitBounds":[0.5]},{"exemplars":[{"spanId":"0202020202020202"}]}]}},
{"exponentialHistogram":{"dataPoints":[{"scale":-1,"positive":{"bucketCounts":[300]}}]}},{"sum":{"dataPoints":[{"asInt":"1e3"}]}}]}]}]}`

const logsJSON = `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":{"arrayValue":{"values":[{"bytesValue":"AA=="},{"stringValue":"\ud83d\ude00"}]}}},{"traceId":"00"}]}]}]}`

func seedsInJSON() map[Signal][]byte {
	return map[Signal][]byte{Traces: spanJSON(`"kind":2,"x":[{}],"status":{"code":2}`), Logs: []byte(logsJSON), Metrics: []byte(metricsJSON)}
}

// checkPromises holds what Check accepts against the reference decoder, a second Check and Split.
func checkPromises(t *testing.T, signal Signal, body []byte) error {
	clean, report, err := Check(signal, body)
	if err != nil {
		return err
	}
	if err := proto.Unmarshal(clean, newRequest(signal)); err != nil && !strings.Contains(err.Error(), "UTF-8") {
		t.Fatalf("the reference decoder refuses what Check passed: %v", err)
	}
	for _, parts := range [][][]byte{{clean}, Split(signal, clean, 40)} {
		events := 0
		for _, part := range parts {
			again, partReport, err := Check(signal, part)
			if err != nil || !bytes.Equal(again, part) {
				t.Fatalf("a clean part is not clean: %+v, %v", partReport, err)
			}
			events += partReport.Accepted
		}
		if events != report.Accepted {
			t.Fatalf("%d events became %d in %d parts", report.Accepted, events, len(parts))
		}
	}
	return nil
}

func FuzzCheck(f *testing.F) {
	for signal, body := range seedsInJSON() {
		f.Add(uint8(signal-1), must.Get(FromJSON(signal, body)))
	}
	f.Add(uint8(0), traces(nested(3), spanWith(text("a")), spanWith(text(strings.Repeat("b", 200)))))
	f.Fuzz(func(t *testing.T, signal uint8, body []byte) { _ = checkPromises(t, Signals[signal%3], body) })
}

func FuzzFromJSON(f *testing.F) {
	for signal, body := range seedsInJSON() {
		f.Add(uint8(signal-1), body)
	}
	f.Add(uint8(1), must.Get(os.ReadFile(claudeJSONFile))[:600])
	f.Fuzz(func(t *testing.T, signal uint8, text []byte) {
		if size := sizeOfJSON(text); size > len(text) || size == 0 && len(text) > 0 {
			t.Fatalf("SizeOfJSON is %d of %d", size, len(text))
		}
		if body, err := FromJSON(Signals[signal%3], text); err == nil {
			if err := checkPromises(t, Signals[signal%3], body); err != nil {
				t.Fatalf("FromJSON wrote malformed protobuf: %v", err)
			}
		}
	})
}
