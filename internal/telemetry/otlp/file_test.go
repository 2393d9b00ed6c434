package otlp

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/synapsee/synapsee/internal/testkit/must"
)

const (
	logsFileJSON = `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":{"stringValue":"é"}},{}]}]}]}`
	tracesJSON   = `{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"01010101010101010101010101010101","spanId":"0202020202020202"}]}]}]}`
)

func gzipped(s string) string {
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	must.Get(w.Write([]byte(s)))
	must.Get(0, w.Close())
	return buf.String()
}

func TestRead(t *testing.T) {
	logsProto := string(must.Get(FromJSON(Logs, []byte(logsFileJSON))))
	pretty := strings.ReplaceAll(logsFileJSON, "[", "[\r\n  ")
	// Its first resource is 123 bytes long, so that it starts with a line feed and a brace.
	bracedProto := string(must.Get(FromJSON(Logs, []byte(strings.Replace(logsFileJSON, "é", strings.Repeat("x", 113), 1)))))
	if !strings.HasPrefix(bracedProto, "\n{") {
		t.Fatalf("the sample starts with %.2q", bracedProto)
	}
	type files map[string]string
	for name, c := range map[string]struct {
		files  files
		paths  string
		signal Signal
		want   []string // how each request or error starts
	}{
		"a folder": {files{
			"2.logs.pb": logsProto, "1.json": tracesJSON, "sub/logs.pb.gz": gzipped(logsProto), ".hidden.logs.pb": "x",
			"truth.json": `{"agents":[]}`, "want.json": `[{"a":{"resourceSpans":1}}]`, "NOTES.md": "# logs", "empty.json": "",
		}, ".", 0, []string{"1.json traces 1", "2.logs.pb logs 2", "sub/logs.pb.gz logs 2"}},
		"a comment":             {files{"a.json": "// saved\n" + logsFileJSON}, "a.json", 0, []string{"a.json: not OTLP JSON: invalid character '/'"}},
		"a folder without OTLP": {files{"truth.json": "{}"}, ".", 0, []string{".: no OTLP found"}},
		"bad files among good ones": {files{
			"a.traces.pb": logsProto[:9], "b.json": logsFileJSON[:40], "c.pb": logsProto, "d.logs.pb.gz": gzipped(logsProto)[:30], "e.json": logsFileJSON,
		}, "gone .", 0, []string{
			"gone: no such file", "a.traces.pb: not OTLP traces", "b.json: not OTLP logs in JSON: it ends",
			"c.pb: not OTLP JSON; if it is protobuf, give --signal", "d.logs.pb.gz: unexpected EOF", "e.json logs 2",
		}},
		"a named file that is not OTLP":  {files{"truth.json": `{"a":1}`}, "truth.json", 0, []string{"truth.json: not OTLP JSON"}},
		"protobuf that starts like JSON": {files{"dump": bracedProto}, "dump", Logs, []string{"dump logs 2"}},
		"protobuf on standard input":     {files{"-": gzipped(logsProto)}, "-", Logs, []string{"standard input logs 2"}},
		"JSON lines": {files{"-": logsFileJSON + "\r\n\r\n{}\n" + logsFileJSON[:30] + "\n" + tracesJSON}, "-", 0, []string{
			"standard input:1 logs 2", "standard input:4: not OTLP logs", "standard input:5 traces 1",
		}},
		"JSON lines cut at the start": {files{"a.jsonl": logsFileJSON[9:] + "\n" + logsFileJSON}, ".", 0, []string{"a.jsonl:1: not OTLP", "a.jsonl:2 logs 2"}},
		"indented requests in a row":  {files{"a": "\n" + pretty + "\n" + pretty}, "a", 0, []string{"a logs 2", "a logs 2"}},
		"requests in an array": {files{"a.json": "[\n" + pretty + "," + tracesJSON + "]", "b.jsonl": "[" + pretty}, ".", 0, []string{
			"a.json[0] logs 2", "a.json[1] traces 1", "b.jsonl: not a JSON array",
		}},
		"as Windows tools save it": {files{
			"a.json": "\ufeff" + pretty, "b.json": must.Get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(logsFileJSON)),
		}, ".", 0, []string{"a.json logs 2", "b.json logs 2"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			for path, content := range c.files {
				must.Get(0, os.MkdirAll(filepath.Dir(path), 0o700))
				must.Get(0, os.WriteFile(path, []byte(content), 0o600))
			}
			var got []string
			for request, err := range (FileOptions{strings.Fields(c.paths), c.signal}).Read(strings.NewReader(c.files["-"])) {
				if err != nil {
					got = append(got, err.Error())
				} else {
					got = append(got, fmt.Sprint(request.Name, " ", request.Signal, " ", request.Report.Accepted))
				}
			}
			if !slices.EqualFunc(got, c.want, strings.HasPrefix) {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(c.want, "\n"))
			}
		})
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(logsFileJSON + "\n" + tracesJSON))
	f.Add([]byte("\ufeff{\n" + logsFileJSON[1:] + tracesJSON))
	f.Add([]byte(gzipped(string(must.Get(FromJSON(Logs, []byte(logsFileJSON)))))))
	f.Fuzz(func(t *testing.T, content []byte) {
		yielded := false
		for request, err := range (FileOptions{[]string{"-"}, Logs}).Read(bytes.NewReader(content)) {
			if yielded = true; err == nil {
				if _, report, err := Check(request.Signal, request.Body); err != nil || report.Refused > 0 {
					t.Fatalf("a body is not clean: %+v, %v", report, err)
				}
			}
		}
		if !yielded {
			t.Fatal("neither a request nor an error")
		}
	})
}
