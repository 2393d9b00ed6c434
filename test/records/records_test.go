package records_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/testkit/llmtest"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

func TestMain(m *testing.M) {
	localstack.RunChild()
	stack.Main(m)
}

func analyze(t *testing.T, args ...string) (r findings.Record) {
	t.Helper()
	out, ok := stack.Run(t, append([]string{"analyze", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(out), &r); !ok || err != nil {
		t.Fatal(out, err)
	}
	return r
}

func TestSessionsAreAnalysedByThemselves(t *testing.T) {
	scripted := llmtest.New(t, func(llm.Request) llmtest.Answer { return llmtest.Answer{Text: `{"findings":[]}`} })
	s := stack.Up(t, append(scripted.Flags("anthropic"), "--analyze-after=1s")...)
	c := s.Client(t)
	await := func(id string, events int64) apitypes.Analysis {
		t.Helper()
		c.AwaitIdle()
		var got apitypes.Session
		stack.Eventually(t, 90*time.Second, func() error {
			if c.Get("/api/v1/sessions/"+id, &got); got.Analysis.State != apitypes.Analysed || got.Analysis.Events != events {
				return fmt.Errorf("%s: %+v", id, got.Analysis)
			}
			return nil
		})
		return got.Analysis
	}
	c.Send(recordstest.Request("grows", 1, 0), recordstest.Request("stays", 2, 0))
	await("stays", 2)
	if a := await("grows", 2); *a.Findings != (apitypes.FindingCounts{}) {
		t.Errorf("a clean session has %+v", a.Findings)
	}
	s.Restart(t, syscall.SIGTERM)
	c.Send(recordstest.Request("grows", 3, 3))
	grown := await("grows", 7)
	var all page.List[apitypes.RecordSummary]
	if c.Get("/api/v1/records", &all); len(all.Items) != 3 || *grown.Findings == (apitypes.FindingCounts{}) || len(scripted.Requests()) != 0 {
		t.Errorf("after %d calls of the model: %+v", len(scripted.Requests()), all.Items)
	}

	server, workspace := "--server="+s.API, "--workspace="+c.Workspace
	if r := analyze(t, server, workspace, "grows"); r.Automatic || r.Model.WindowsRead != 1 || r.Provenance.PromptVersion == "" {
		t.Errorf("on request: %+v", r)
	}
	if r := analyze(t, server, workspace, "--rules-only", "--trace", analyze(t, server, workspace, "--record", grown.RecordID).Findings[0].Evidence[0].TraceID); r.Model != nil || r.Provenance.Events != 5 {
		t.Errorf("of a trace: %+v", r)
	}
	if out, ok := stack.Run(t, "analyze", server, workspace, "nobody"); ok || !strings.Contains(out, "no such session") {
		t.Error(out)
	}

	// Files give what the server gives.
	recording := parsertest.Named(t, "claudecode/default-settings")
	c.Send(recording.Requests(t)...)
	c.AwaitIdle()
	local := analyze(t, recording.Dir)
	stored := analyze(t, server, workspace, "--rules-only", local.SessionID)
	stored.ID, stored.CreatedAt, stored.Links = "", time.Time{}, local.Links
	if diff := cmp.Diff(stored.ReviewedRecord, local.ReviewedRecord); diff != "" {
		t.Error(diff)
	}
}
