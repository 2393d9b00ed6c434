package apiclient

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

func logs(records ...string) string {
	return `{"resourceLogs":[{"scopeLogs":[{"logRecords":[` + strings.Join(records, ",") + "]}]}]}\n"
}

// sendTo sends lines to a server that gives these answers and then 200s, and returns the events in each request.
func sendTo(t *testing.T, lines string, answers ...int) (result SendResult, posted []int, err error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, report, err := otlp.Check(otlp.Logs, body)
		if err != nil || r.URL.Path != "/adk/v1/logs" || r.Header.Get("Authorization") != "Bearer key" {
			t.Errorf("%s %v: %v", r.URL, r.Header, err)
		}
		w.Header().Set("Content-Type", typeProto)
		if posted = append(posted, report.Accepted); len(posted) <= len(answers) {
			w.WriteHeader(answers[len(posted)-1])
			cause, _ := proto.Marshal(&status.Status{Message: "the cause"})
			_, _ = w.Write(cause)
		}
	}))
	sender := Sender{Client: Options{Server: server.URL + "/", Key: "key"}, Source: "adk", RetryFor: time.Minute}
	result, err = sender.Send(t.Context(), otlp.FileOptions{Paths: []string{"-"}}.Read(strings.NewReader(lines)))
	server.Close()
	return result, posted, err
}

func TestSend(t *testing.T) {
	large := `{"severityText":"` + strings.Repeat("x", partBytes/3) + `"}`
	deep := `{"body":` + strings.Repeat(`{"arrayValue":{"values":[`, otlp.MaxDepth+1) + strings.Repeat("]}}", otlp.MaxDepth+1) + "}"
	for name, c := range map[string]struct {
		lines   string
		answers []int
		posted  []int
		want    SendResult
		wantErr string
	}{
		"retries": {logs("{}"), []int{503, 429, 502}, []int{1, 1, 1, 1}, SendResult{1, 1, 0, []string{}}, ""},
		"splits":  {logs(large, large, large), nil, []int{2, 1}, SendResult{1, 3, 0, []string{}}, ""},
		"goes on after a bad request": {logs("{}") + "oops\n" + logs("{}", "{}", deep), []int{400}, []int{1, 2}, SendResult{1, 2, 1, []string{
			"standard input:1: the cause (HTTP 400)", "standard input:2: not OTLP JSON", "standard input:3: 1 of 3 events refused: ",
		}}, ""},
		"stops at a bad key": {logs("{}") + logs("{}"), []int{401}, []int{1}, SendResult{Problems: []string{}}, "stopped at standard input:1: the cause (HTTP 401)"},
	} {
		t.Run(name, func(t *testing.T) {
			got, posted, err := sendTo(t, c.lines, c.answers...)
			if (err == nil) != (c.wantErr == "") || err != nil && err.Error() != c.wantErr {
				t.Errorf("got error %v, want %q", err, c.wantErr)
			}
			sameStart := cmp.Comparer(func(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) })
			if diff := cmp.Diff(c.want, got, sameStart) + cmp.Diff(c.posted, posted); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestAWebPageIsNoAcknowledgement(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") }))
	defer server.Close()
	sender := Sender{Client: Options{Server: server.URL}}
	_, err := sender.Send(t.Context(), otlp.FileOptions{Paths: []string{"-"}}.Read(strings.NewReader(logs("{}"))))
	if err == nil || !strings.Contains(err.Error(), "not OTLP") {
		t.Errorf("got %v", err)
	}
}
