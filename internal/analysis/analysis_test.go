package analysis_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/analysis"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

var update = flag.Bool("update", false, "rewrite the files of testdata")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("against %s, which -update rewrites (-want +got):\n%s", path, diff)
	}
}

// A recording that is not in findings.txt has no finding at all.
func TestFindingsOfEveryRecording(t *testing.T) {
	var got strings.Builder
	for _, c := range parsertest.All(t) {
		for _, f := range priced(c.Conversation(t), nil).Findings {
			fmt.Fprintf(&got, "%s: %s %s/%s %s\n    %s\n", c.Name, f.Severity, f.Area, f.Rule, f.Fingerprint, f.What)
		}
	}
	golden(t, "findings.txt", got.String())
}

func TestWholeRecords(t *testing.T) {
	for _, name := range []string{"adk/transfer", "claudecode/errors"} {
		text, err := json.MarshalIndent(analysis.Analyze(parsertest.Named(t, name).Conversation(t)), "", " ")
		if err != nil {
			t.Fatal(err)
		}
		golden(t, strings.ReplaceAll(name, "/", "-")+".json", string(text)+"\n")
	}
}

func TestRecordsAgreeWithTheirConversations(t *testing.T) {
	for _, c := range parsertest.All(t) {
		t.Run(c.Name, func(t *testing.T) {
			line := c.Conversation(t)
			r := analysis.Analyze(line)
			if diff := cmp.Diff(r, analysis.Analyze(c.Conversation(t))); diff != "" {
				t.Errorf("a second analysis differs:\n%s", diff)
			}
			var measured int64
			spans := map[[2]string]bool{}
			for _, s := range line.Spans {
				if spans[[2]string{s.TraceID.String(), s.ID.String()}] = true; s.Model != nil {
					measured += s.Model.Tokens.Input()
				}
			}
			if r.Reconstruction.InputTokens != measured {
				t.Errorf("input tokens = %d, want %d", r.Reconstruction.InputTokens, measured)
			}
			for _, step := range r.Reconstruction.Steps {
				if !spans[[2]string{step.TraceID, step.SpanID}] {
					t.Errorf("step %d cites no span of the timeline", step.Step)
				}
			}
			for _, p := range r.Reconstruction.Prompts {
				var sum int64
				for _, s := range p.Sections {
					sum += s.Tokens
				}
				if p.MeasuredTokens > 0 && sum != p.MeasuredTokens {
					t.Errorf("the sections of %s add up to %d, not to the measured %d", p.Agent, sum, p.MeasuredTokens)
				}
			}
			for _, area := range record.Areas {
				if a := r.Areas[area]; a.Checked != (a.Score != nil) || a.Checked != (a.Reason == "") {
					t.Errorf("%s = %+v, want a score or a reason", area, a)
				}
			}
		})
	}
}

func TestWhatIsUnseenIsNotChecked(t *testing.T) {
	for name, want := range map[string][]record.Area{
		"claudecode/default-settings":           {record.MissingTools, record.Hallucination, record.UnusedTools, record.ContextLoss, record.PromptRedundancy, record.UnsupportedPromises},
		"claudecode/subagents":                  {record.Hallucination, record.UnusedTools, record.PromptRedundancy, record.UnsupportedPromises},
		"langgraph/supervisor-langsmith-python": {record.UnusedTools, record.UnsupportedPromises},
		"langgraph/supervisor-openinference":    nil,
	} {
		var got []record.Area
		r := analysis.Analyze(parsertest.Named(t, name).Conversation(t))
		for _, area := range record.Areas {
			if !r.Areas[area].Checked {
				got = append(got, area)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: areas not checked (-want +got):\n%s", name, diff)
		}
	}
}

func TestEmptyConversation(t *testing.T) {
	r := analysis.Analyze(conversation.NewBuilder(parsers.Config{}).Build())
	if r.Score != nil || r.Reconstruction.Outcome.Status != record.Unknown || len(r.Areas) != len(record.Areas) {
		t.Errorf("got %+v, want every area unchecked and no score", r)
	}
}

func BenchmarkRecording(b *testing.B) {
	for _, name := range []string{"claudecode/subagents", "adk/transfer", "langgraph/supervisor-openinference"} {
		b.Run(name, func(b *testing.B) {
			line := parsertest.Named(b, name).Conversation(b)
			events := analysis.Analyze(line).Provenance.Events
			b.ReportAllocs()
			for b.Loop() {
				analysis.Analyze(line)
			}
			b.ReportMetric(float64(events), "events")
		})
	}
}
