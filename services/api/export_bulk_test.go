package api_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/parquet-go/parquet-go"
	metrics "go.opentelemetry.io/proto/otlp/metrics/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/run/redact"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/chat"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/proto/pb"
)

// exported is an export's archive.
type exported struct {
	apitypes.ExportManifest
	files fs.FS
}

func (f fixture) export(query string) exported {
	f.Helper()
	answer := f.do(http.MethodGet, "/export?"+query, nil)
	archive, err := zip.NewReader(bytes.NewReader(answer.Body.Bytes()), int64(answer.Body.Len()))
	if err != nil {
		f.Fatalf("export %s: %v in %d %.300s", query, err, answer.Code, answer.Body)
	}
	x := exported{files: archive}
	x.ExportManifest = decode[apitypes.ExportManifest](f, x.read(apitypes.ExportManifestName))
	return x
}

func (x exported) read(name string) []byte { return must.Get(fs.ReadFile(x.files, name)) }

func (x exported) requests() []otlp.Request {
	return page.Map(x.Files, func(file apitypes.ExportFile) (request otlp.Request) {
		must.Succeed(request.Signal.UnmarshalText([]byte(strings.Split(file.Name, ".")[1])))
		var err error
		request.Body, request.Report, err = otlp.Check(request.Signal, x.read(file.Name))
		must.Succeed(err)
		return request
	})
}

func (x exported) runs() (runs []chat.Run) {
	for line := range bytes.Lines(x.read("chat.jsonl")) {
		var run chat.Run
		must.Succeed(json.Unmarshal(line, &run))
		runs = append(runs, run)
	}
	return runs
}

func rowsOf[Row any](x exported, table string) []Row {
	file := x.read(table + ".parquet")
	return must.Get(parquet.Read[Row](bytes.NewReader(file), int64(len(file))))
}

type exportedMessage struct {
	Session   string `parquet:"session_id"`
	Role      string `parquet:"role"`
	Agent     string `parquet:"agent"`
	Text      string `parquet:"text"`
	Tool      string `parquet:"tool"`
	Arguments string `parquet:"arguments"`
	Result    string `parquet:"result"`
	Failed    bool   `parquet:"failed"`
	SpanID    string `parquet:"span_id"`
}

// addMasked stores requests, masked as the decoder would.
func (f fixture) addMasked(requests ...otlp.Request) {
	builder := bundle.Builder{Masker: redact.New(f.deps.Masker, parsers.Config{})}
	for _, request := range requests {
		for e := range event.InRequest(event.Kind(request.Signal), "otlp", request.Body) {
			builder.Add(f.workspace, int64(eventtest.At(0)), e)
		}
	}
	var bundles []*pb.Bundle
	builder.Flush(func(b *pb.Bundle) { bundles = append(bundles, b.CloneVT()) })
	f.add(bundles...)
}

// summaries gives a workspace's sessions by id, less what the server has made up for them.
func (f fixture) summaries() map[string]apitypes.Session {
	all := map[string]apitypes.Session{}
	for _, s := range allPages[apitypes.Session](f, "/sessions", 1000) {
		s.Name, s.Updated = "", s.End
		s.Title, s.Attributes = "", nil // these are read in the background
		all[s.ID] = s
	}
	return all
}

// sharedTrace has a worker's span around a run for each person. It alone names their team's user.
func sharedTrace(id int, people ...string) otlp.Request {
	spans := []*trace.Span{eventtest.Span(id, 1000, 0, "work", 0, 90_000, "user.id", "cron", "batch", "all of them")}
	for i, person := range people {
		n := 10 * (i + 1)
		spans = append(spans,
			eventtest.Span(id, n, 1000, "invoke_agent", n, n+9, "gen_ai.operation.name", "invoke_agent",
				"gen_ai.agent.name", person, "gen_ai.conversation.id", person+"-chat"),
			eventtest.Span(id, n+1, n, "chat", n+1, n+8, "gen_ai.operation.name", "chat", "gen_ai.usage.input_tokens", n,
				"gen_ai.input.messages", `[{"role":"user","parts":[{"type":"text","content":"secret of `+person+`"}]}]`))
	}
	return eventtest.From{Service: "shop", Scope: "genai"}.Spans(spans...)
}

func TestExportOfEveryRecording(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var bundles []*pb.Bundle
	for _, recording := range parsertest.All(t) {
		bundles = append(bundles, recording.Bundles(t, f.workspace)...)
	}
	f.add(bundles...)
	f.addMasked(sharedTrace(9001, "ann", "bob", "cy"))
	f.addScript(longSession(1100, 4)) // of several windows
	want := f.summaries()

	t.Run("otlp", func(t *testing.T) {
		x := f.export("format=otlp")
		again := f.in(t, "again")
		var bundles []*pb.Bundle
		for _, request := range x.requests() {
			bundles = append(bundles, recordstest.Pack(again.workspace, request)...)
		}
		again.add(bundles...)
		byArrival := cmpopts.IgnoreFields(apitypes.Triage{}, "Archived") // an import that comes late is archived
		if diff := cmp.Diff(want, again.summaries(), byArrival); diff != "" || x.Sessions != len(want) || len(x.Gaps) > 0 {
			t.Errorf("%d of %d sessions with the gaps %v, and (-stored +sent back):\n%s", x.Sessions, len(want), x.Gaps, diff)
		}
	})
	t.Run("parquet", func(t *testing.T) {
		x := f.export("format=parquet")
		type figures struct {
			Session string `parquet:"session_id"`
			Kind    string `parquet:"kind"`
			Tokens  int64  `parquet:"output_tokens"`
		}
		tokens, inSessions, inCalls := map[string]int64{}, map[string]int64{}, map[string]int64{}
		for id, s := range want {
			tokens[id], inCalls[id] = s.OutputTokens, 0
		}
		for _, row := range rowsOf[figures](x, "sessions") {
			inSessions[row.Session] += row.Tokens
		}
		for _, row := range rowsOf[figures](x, "calls") {
			if row.Kind == "model" {
				inCalls[row.Session] += row.Tokens
			}
		}
		if diff := cmp.Diff(tokens, inSessions) + cmp.Diff(tokens, inCalls); diff != "" {
			t.Errorf("output tokens (-the API +sessions, then +calls):\n%s", diff)
		}

		got := map[string][]exportedMessage{}
		for _, m := range rowsOf[exportedMessage](x, "messages") {
			got[m.Session] = append(got[m.Session], m)
		}
		for id := range want {
			_, messages, err := transcript.Read(f.do(http.MethodGet, "/sessions/"+url.PathEscape(id)+"/export", nil).Body)
			must.Succeed(err)
			var rows []exportedMessage
			for _, m := range messages {
				rows = append(rows, exportedMessage{id, m.Role, m.Agent, m.Text, m.Tool, m.Arguments, m.Result, m.Failed, m.SpanID})
			}
			if diff := cmp.Diff(rows, got[id]); diff != "" {
				t.Errorf("%s (-its own export +the table):\n%s", id, diff)
			}
		}
	})
	t.Run("chat", func(t *testing.T) {
		x := f.export("format=chat")
		runs, gaps := x.runs(), map[string]int{}
		for _, gap := range x.Gaps {
			gaps[gap.Reason] = gap.Sessions
		}
		silent, redacted := gaps["messages were not recorded"], gaps["runtime left some content out, which is empty here"]
		if len(runs)+silent != len(want) || silent > len(want)/10 || redacted == 0 || len(gaps) != 2 {
			t.Errorf("%d lines and the gaps %v for %d sessions", len(runs), x.Gaps, len(want))
		}
		for _, run := range runs {
			var calls int64
			var open []chat.ToolCall
			for _, m := range run.Messages {
				if m.Role == "tool" && len(open) > 0 && open[0].ID == m.ToolCallID {
					open, calls = open[1:], calls+1
					continue
				}
				if m.Role == "tool" || len(open) > 0 {
					t.Fatalf("%s: a message of %s comes while the calls %v wait for their results", run.ID, m.Role, open)
				}
				open = m.ToolCalls
			}
			for _, use := range want[run.ID].Tools {
				calls -= use.Calls
			}
			if calls < 0 {
				t.Errorf("%s lacks %d of its tool calls", run.ID, -calls)
			}
		}
	})
}

func TestExportKeepsToItsSelection(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addMasked(sharedTrace(1, "ann", "bob", "cy"))
	f.addMasked(sharedTrace(1, "ann", "bob", "cy")) // repeats leave once
	f.in(t, "other").addMasked(sharedTrace(1, "dee", "eve", "ann", "fay"))

	one := f.export("format=otlp&agent=bob")
	if text := string(one.read(one.Files[0].Name)); len(one.Files) != 1 || one.Files[0].Rows != 2 ||
		strings.Count(text, "secret of") != 1 || !strings.Contains(text, "secret of bob") {
		t.Errorf("bob's events are %+v: %q", one.Files, text)
	}
	again := f.in(t, "again")
	again.addMasked(one.requests()...)
	if diff := cmp.Diff(f.summaries()["bob-chat"].Figures, again.summaries()["bob-chat"].Figures); diff != "" {
		t.Errorf("(-in the shared trace +alone):\n%s", diff)
	}
	if all := f.export("format=otlp"); all.Files[0].Rows != 7 {
		t.Errorf("all of the trace is %+v", all.Files)
	}

	call[any](f, http.MethodPost, "/scores", fields{"items": []fields{{"name": "passed", "value": false, "session_id": "cy-chat"}}})
	want := []chat.Run{{
		ID: "cy-chat", Service: "shop", User: "cron", Started: apitypes.Time(int64(eventtest.At(30))), Passed: new(false),
		Messages: []chat.Message{{Role: "user", Content: "secret of cy"}},
	}}
	if diff := cmp.Diff(want, f.export("format=chat&limit=1").runs()); diff != "" {
		t.Errorf("the newest session (-want +got):\n%s", diff)
	}
	for agent, want := range map[string][]int64{"nobody": {0, 0, 0, 0, 0}, "cy": {1, 1, 2, 1, 0}, "bob": {1, 1, 2, 0, 0}} {
		files := f.export("format=parquet&agent=" + agent).Files
		if rows := page.Map(files, func(file apitypes.ExportFile) int64 { return file.Rows }); !slices.Equal(rows, want) {
			t.Errorf("the tables of %s are %+v", agent, files)
		}
	}

	f.as(access.Usage).refused(http.MethodGet, "/export?format=parquet", nil, 403, "role read")
	f.refused(http.MethodGet, "/export?format=csv", nil, 422, "parquet")
	f.refused(http.MethodGet, "/export?format=chat&agnet=bob", nil, 422, "agnet")
	acts := page.Map(get[page.List[apitypes.AuditEntry]](f, "/audit?action=sessions.export").Items,
		func(e apitypes.AuditEntry) string { return e.Target + " " + e.Detail })
	if want := []string{"chat limit=1", "otlp ", "otlp agent=bob"}; !slices.Equal(acts[3:], want) {
		t.Errorf("the audit log has %q", acts)
	}

	f.refused(http.MethodGet, "/export?format=chat&from=soon", nil, 422, "query.from")
	bob := apitypes.Time(int64(eventtest.At(25))).Format(time.RFC3339Nano)
	for query, want := range map[string]int{"from=" + bob: 2, "to=" + bob: 2, "min_tokens=30": 1, "score=passed=false": 1} {
		if got := f.export("format=chat&" + query).Sessions; got != want {
			t.Errorf("%s selects %d sessions, want %d", query, got, want)
		}
	}

	must.Succeed(f.deps.Store.Delete(t.Context(), "events", "workspace = ?", f.workspace))
	for _, format := range []string{"otlp", "chat", "parquet"} {
		gaps := f.export("format=" + format).Gaps
		if len(gaps) != 1 || gaps[0].Sessions != 3 || !strings.Contains(gaps[0].Reason, "expired") {
			t.Errorf("without events, %s has the gaps %+v", format, gaps)
		}
	}
}

func TestMaskedEventsKeepTheirIdentityThroughAnExport(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	from := eventtest.From{Service: "claude-code", Scope: "com.anthropic.claude_code.events"}
	for _, letter := range "AB" { // they differ only in what is masked
		secret := "sk-ant-api03-" + strings.Repeat(string(letter)+"x7Qp", 19)
		f.addMasked(from.Logs(eventtest.Log(0, "claude_code.api_request", "event.name", "api_request", "session.id", "s",
			"prompt.id", "p", "input_tokens", 10, "note", secret)))
		point := &metrics.NumberDataPoint{
			Attributes: eventtest.Attrs("session.id", "s", "note", secret), Value: &metrics.NumberDataPoint_AsInt{AsInt: 1},
		}
		sum := &metrics.Sum{AggregationTemporality: 1, DataPoints: []*metrics.NumberDataPoint{point}}
		f.addMasked(eventtest.Request(otlp.Metrics, &metrics.MetricsData{ResourceMetrics: []*metrics.ResourceMetrics{{
			ScopeMetrics: []*metrics.ScopeMetrics{{Metrics: []*metrics.Metric{{Name: "n", Data: &metrics.Metric_Sum{Sum: sum}}}}},
		}}}))
	}
	requests := f.export("format=otlp").requests()
	if strings.Contains(string(requests[0].Body), "x7Qp") {
		t.Fatal("nothing was masked")
	}
	for _, to := range []fixture{f, f.in(t, "again")} {
		to.addMasked(requests...)
		totals := get[page.List[apitypes.Metric]](to, "/sessions/s/metrics").Items
		if events := to.summaries()["s"].Events; events != 2 || len(totals) != 1 || totals[0].Value != 2 {
			t.Errorf("the workspace %s has %d events and the metrics %+v", to.workspace, events, totals)
		}
	}
}

// pausedAnswer holds an export at its first write until it may go on.
type pausedAnswer struct {
	http.ResponseWriter
	pause func()
}

func (w pausedAnswer) Write(b []byte) (int, error) {
	w.pause()
	return w.ResponseWriter.Write(b)
}

func TestAnExportThatFailsDoesNotEndInOrder(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var people []string
	for i := range 2001 { // more than one page
		people = append(people, fmt.Sprint("person-", i))
	}
	people[89] = syntheticIDs(0, 20_000, 1) // one of the newest says enough to fill every buffer
	var requests []otlp.Request
	for i, some := range slices.Collect(slices.Chunk(people, 90)) {
		requests = append(requests, sharedTrace(i+1, some...))
	}
	f.addMasked(requests...)
	if whole := f.export("format=chat"); len(whole.runs()) != len(people) {
		t.Fatalf("got %+v", whole.Files)
	}

	paused, goOn := make(chan bool), make(chan bool)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.handler.ServeHTTP(pausedAnswer{w, sync.OnceFunc(func() {
			paused <- true
			<-goOn
		})}, r)
	}))
	defer server.Close()
	const most = 3
	outcomes := make(chan error, most)
	for range most {
		request := must.Get(http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+"/api/v1/export?format=chat", nil))
		request.Header = f.request(http.MethodGet, "/", nil).Header
		go func() {
			response, err := server.Client().Do(request)
			if err == nil {
				_, err = io.Copy(io.Discard, response.Body)
				response.Body.Close()
			}
			outcomes <- err
		}()
		<-paused
	}
	f.refused(http.MethodGet, "/export?format=chat", nil, 429, fmt.Sprint(most, " exports"))
	must.Succeed(f.deps.Store.Conn().Exec(t.Context(), "DROP TABLE events"))
	close(goOn)
	for range most {
		if <-outcomes == nil {
			t.Error("an export whose store failed ended in order")
		}
	}
	f.refused(http.MethodGet, "/export?format=chat", nil, 503, "store")
}
