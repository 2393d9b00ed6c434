package parsertest

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/analysis"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/pricing"
)

// Ending is how a run ends, as far as its telemetry shows.
type Ending struct {
	Outcome record.Status `json:"outcome"`
	// Error is words of the error of a failed run, and Span a pattern for the name of the span that it came from.
	Error string `json:"error"`
	Span  string `json:"span"`
}

// Verdict is all that Synapsee says of how a session went.
type Verdict struct {
	Record  *record.Record
	Entries []apitypes.Entry
	Errors  int64
	// SpanName looks a cited span up.
	SpanName func(record.Citation) string
}

// Verdict analyses the case, with no server.
func (c Case) Verdict(t testing.TB) Verdict {
	t.Helper()
	prices, err := pricing.Load(pricing.Config{})
	if err != nil {
		t.Fatal(err)
	}
	read := c.Conversation(t)
	v := Verdict{Record: analysis.Analyze(read), Entries: apitypes.EntriesOf(read, prices, nil)}
	v.SpanName = func(cited record.Citation) string { return read.Steps[cited.Step-1].Span.Name }
	for _, s := range Outline(t, c.Requests(t)...).Sessions {
		v.Errors += s.Errors
	}
	return v
}

// Check wants one finding for a run that failed, at the place of its error, and none for any other run.
func (want *Ending) Check(t testing.TB, got Verdict) {
	t.Helper()
	r := got.Record
	outcome := r.Reconstruction.Outcome
	if outcome.Status != want.Outcome || outcome.Crashed != (want.Outcome == record.Failed) {
		t.Errorf("the outcome is %+v, want %s", outcome, want.Outcome)
	}
	if want.Outcome != record.Failed {
		isCrash := func(e apitypes.Entry) bool { return e.Kind == apitypes.KindCrash }
		if len(r.Findings) > 0 || r.Fault != nil || slices.ContainsFunc(got.Entries, isCrash) {
			t.Errorf("want no finding, fault or crash; the findings are %+v", r.Findings)
		}
		return
	}
	if len(r.Findings) != 1 {
		t.Fatalf("want one finding, got %+v", r.Findings)
	}
	finding := r.Findings[0]
	cited := finding.Evidence[0]
	if finding.Severity != record.High || !strings.Contains(finding.What, want.Error) {
		t.Errorf("the finding is %s: %s; want a high one that quotes %q", finding.Severity, finding.What, want.Error)
	}
	if name := got.SpanName(cited); !regexp.MustCompile(want.Span).MatchString(name) {
		t.Errorf("the finding cites the span %q, want %q", name, want.Span)
	}
	if r.Fault == nil || r.Fault.Step.Step != cited.Step {
		t.Errorf("the fault is %+v, want step %d", r.Fault, cited.Step)
	}
	if r.Score != nil && *r.Score == 100 {
		t.Error("the score is 100")
	}
	shows := func(e apitypes.Entry) bool {
		return e.SpanID == cited.SpanID && e.Status == "error" && strings.Contains(e.Error, want.Error)
	}
	if !slices.ContainsFunc(got.Entries, shows) {
		t.Errorf("no entry of the conversation shows the error of span %s", cited.SpanID)
	}
	if got.Errors == 0 {
		t.Error("the session counts no error")
	}
}
