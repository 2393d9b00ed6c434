//go:build heavy

package live

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

// TestEndings plays runs that crash, each twice, and runs that only pause, stop or recover.
func TestEndings(t *testing.T) {
	run(t, nil, "true") // installs the packages, once
	s := stack.Shared(t)
	for _, r := range runtimes {
		if r.endings == "" {
			continue
		}
		for _, instrumentation := range r.instrumentations {
			t.Run(r.name+"/"+instrumentation, func(t *testing.T) {
				t.Parallel()
				client := s.Client(t)
				program := "test/live/runtimes/" + r.endings + " --again --instrumentation " + instrumentation
				checkEndings(t, client, play(t, client, "http/protobuf", s.OTLPHTTP, program))
			})
		}
	}
}

func checkEndings(t *testing.T, client *stack.Client, paths []string) {
	var withErrors page.List[apitypes.Session]
	client.Get("/api/v1/sessions?limit=100&has_errors=true", &withErrors)
	fingerprints := map[string][]string{}
	for _, path := range paths {
		story := filepath.Base(filepath.Dir(path))
		truth := parsertest.ReadTruth(t, path)
		id := truth.Sessions[0]
		got := verdict(client, id)
		t.Run(story, func(t *testing.T) {
			truth.Ending.Check(t, got)
			listed := slices.ContainsFunc(withErrors.Items, func(s apitypes.Session) bool { return s.ID == id })
			if listed != (got.Errors > 0) {
				t.Errorf("the session has %d errors, and has_errors is %v", got.Errors, listed)
			}
		})
		for _, f := range got.Record.Findings {
			fault := strings.TrimSuffix(story, "-again")
			fingerprints[fault] = append(fingerprints[fault], f.Fingerprint)
		}
	}
	for fault, seen := range fingerprints {
		if len(slices.Compact(seen)) > 1 {
			t.Errorf("%s has another fingerprint in each run", fault)
		}
	}
}

func verdict(client *stack.Client, id string) parsertest.Verdict {
	var analysed record.Record
	client.Call(http.MethodPost, "/api/v1/records", apitypes.AnalysisRequest{SessionID: id}, &analysed)
	var session apitypes.Session
	client.Get("/api/v1/sessions/"+id, &session)
	var conversation page.List[apitypes.Entry]
	client.Get("/api/v1/sessions/"+id+"/conversation", &conversation)
	spanName := func(cited record.Citation) string {
		var span apitypes.Span
		client.Get("/api/v1/traces/"+cited.TraceID+"/spans/"+cited.SpanID, &span)
		return span.Name
	}
	return parsertest.Verdict{Record: &analysed, Entries: conversation.Items, Errors: session.Errors, SpanName: spanName}
}
