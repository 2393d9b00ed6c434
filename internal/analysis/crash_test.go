package analysis_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/synapsee/synapsee/internal/analysis"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/script"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

func TestACrashIsAFailureWithAFindingAtItsOrigin(t *testing.T) {
	const message = "KeyError: 'plan'"
	partial := parse.Message{Role: parse.RoleAssistant, Text: "Your order is"}
	for _, c := range []struct {
		name, rule, step string
		play             func(stage)
	}{
		{"a node after the agent", "crash", "parse", func(s stage) {
			s.user("Hello").Reply("Sure").Span().Parent().Start("parse").Throw(message)
		}},
		{"a node before any call", "crash", "guard", func(s stage) { s.user("Hello").Span().Start("guard").Throw(message) }},
		{"a span within a node", "crash", "inner", func(s stage) {
			s.user("Hello").Reply("Sure").Span().Start("outer").Start("inner").Throw(message)
		}},
		{"the agent itself", "crash", "helper", func(s stage) {
			s.user("Hello").Call("get_order", `{}`, "shipped").Span().Throw(message)
		}},
		{"the agent, in a span that is not marked", "crash", "helper", func(s stage) {
			s.user("Hello").Call("get_order", `{}`, "shipped").Span().Fail(message)
		}},
		{"the agent, after a tool's failure that it survived", "crash", "helper", func(s stage) {
			s.user("Hello").Fail("get_order", `{}`, "no access").Span().Throw(message)
		}},
		{"a stream that breaks", "ended_on_error", "model", func(s stage) {
			s.user("Hello").Span().Model(s.History, nil, partial).Throw(message)
		}},
		{"a stream that breaks, in a run that is not marked", "ended_on_error", "model", func(s stage) {
			s.user("Hello").Span().Model(s.History, nil, partial).Fail(message)
		}},
	} {
		for _, shape := range script.Shapes {
			if shape.Name == "adk" && strings.Contains(c.name, "survived") {
				continue // a tool that throws leaves no message there, so the two errors cannot be told apart
			}
			t.Run(c.name+"/"+shape.Name, func(t *testing.T) {
				r := analyze(t, shape, "", "get_order", c.play)
				if o := r.Reconstruction.Outcome; o.Status != record.Failed || !o.Crashed || len(r.Findings) != 1 {
					t.Fatalf("outcome %+v, findings %+v", o, r.Findings)
				}
				f := r.Findings[0]
				cited := r.Reconstruction.Steps[f.Evidence[0].Step-1]
				if f.Rule != c.rule || f.Severity != record.High || !strings.Contains(f.What, message) || cited.Name != c.step {
					t.Errorf("the finding is %+v, and cites %+v", f, cited)
				}
				if r.Fault.Step.Step != cited.Step || r.Score != nil && *r.Score == 100 {
					t.Errorf("the fault is %+v, and the score %v", r.Fault, r.Score)
				}
			})
		}
	}
}

func TestWhatIsCaughtOrMeantIsNoCrash(t *testing.T) {
	for name, play := range map[string]func(stage){
		"a node that is retried": func(s stage) {
			s.user("Hello").Span().Start("plan").Fail("TimeoutError")
			s.Reply("Hi.")
		},
		"a run that is retried": func(s stage) {
			first := s.user("Hello").Span()
			first.Fail("TimeoutError")
			first.Parent().Agent("helper").Model(s.History, nil, parse.Message{Role: parse.RoleAssistant, Text: "Hi."})
		},
		"a side job of the application": func(s stage) {
			s.user("Hello").Reply("Hi.").Span().Parent().Start("POST /metrics").Fail("connection refused")
		},
		"a pause":             func(s stage) { s.user("Hello").Reply("Hi.").Span().Throw("GraphInterrupt((Interrupt(value='ok?'),))") },
		"a stream left early": func(s stage) { s.user("Hello").Reply("Hi.").Span().Throw("GeneratorExit()") },
	} {
		r := analyze(t, script.GenAI, "", "get_order", play)
		if o := r.Reconstruction.Outcome; o.Status != record.Completed || len(r.Findings) > 0 {
			t.Errorf("%s: outcome %+v, findings %+v", name, o, r.Findings)
		}
	}
}

func TestRecordedEndings(t *testing.T) {
	for _, c := range parsertest.All(t) {
		if truth := c.Truth(t); truth != nil && truth.Ending != nil {
			t.Run(c.Name, func(t *testing.T) { truth.Ending.Check(t, c.Verdict(t)) })
		}
	}
}

func TestACrashKeepsItsFingerprintWhateverTheIDsInItsSpansName(t *testing.T) {
	fingerprint := func(span, message string) string {
		play := func(s stage) { s.user("Hello").Reply("Sure").Span().Parent().Start(span).Throw(message) }
		return analyze(t, script.GenAI, "", "get_order", play).Findings[0].Fingerprint
	}
	for _, names := range [][2]string{
		{"POST /tickets/7", "POST /tickets/8123"},
		{"save order_90a1f3", "save order_b7712c"},
		{"job 1b4e28ba-2fa1-11d2-883f-b9a761bde3fb", "job dead6ba7-abcd-4fed-bead-00c04fd430c8"},
	} {
		if fingerprint(names[0], "KeyError: 'a'") != fingerprint(names[1], "KeyError: 'b'") {
			t.Errorf("%q are two problems", names)
		}
	}
	first := fingerprint("step_1", "KeyError: 'a'")
	if first == fingerprint("step_2", "KeyError: 'a'") || first == fingerprint("step_1", "TypeError: a") {
		t.Error("two places, or two kinds of error, are one problem")
	}
}

func TestALaterTurnMendsACrashWithOrWithoutContent(t *testing.T) {
	for _, name := range []string{"adk/python-transfer-built-in", "adk/python-transfer-no-content"} {
		r := analysis.Analyze(parsertest.Named(t, name).Conversation(t))
		if r.Reconstruction.Outcome.Status != record.Completed || r.Findings[0].Rule != "ended_on_error" {
			t.Errorf("%s: outcome %+v, findings %+v", name, r.Reconstruction.Outcome, r.Findings)
		}
	}
}

func TestFindingsWithOneCauseAreOne(t *testing.T) {
	const refusal = "time data '2027-03-14' does not match format '%d/%m/%Y'"
	rules := func(findings []record.Finding) []string {
		return slices.Sorted(slices.Values(page.Map(findings, func(f record.Finding) string { return f.Rule })))
	}
	r := analyze(t, script.GenAI, "", "book_seat get_fare", func(s stage) {
		s.user("Book a seat for 14 March 2027.")
		for range 3 {
			s.Fail("book_seat", `{"day":"2027-03-14"}`, refusal)
		}
		s.Reply("Your seat is booked. The confirmation is ZX-48213.")
		s.user("What is the fare?").Call("get_fare", `{}`, `{"fare":120}`).Reply("It is $873.41.")
	})
	if got := rules(r.Findings); !slices.Equal(got, []string{"invented_amount", "success_after_failure"}) {
		t.Fatalf("findings = %v, want one for the booking, and one for the fare that has another cause", got)
	}
	f := r.Findings[0]
	if got := rules(f.Consequences); !slices.Equal(got, []string{"ignored_failure", "invented_id", "repeated_failure"}) {
		t.Errorf("consequences = %v", got)
	}
	if !strings.Contains(f.What, refusal) || !strings.Contains(f.Fix, refusal) {
		t.Errorf("%+v does not name the cause", f)
	}
	if got := *r.Areas[record.ErrorRecovery].Score + *r.Areas[record.Hallucination].Score; got != 200-40-20 {
		t.Errorf("the two areas have %d points", got)
	}
}

func TestNoScoreWithUnderHalfChecked(t *testing.T) {
	for name, scored := range map[string]bool{"claudecode/default-settings": false, "claudecode/subagents": true} {
		if r := analysis.Analyze(parsertest.Named(t, name).Conversation(t)); (r.Score != nil) != scored {
			t.Errorf("%s has the score %v", name, r.Score)
		}
	}
}

func TestALateEvaluatorIsNoPartOfTheRun(t *testing.T) {
	const hour = 3_600_000
	chat := []any{"gen_ai.operation.name", "chat", "gen_ai.request.model", "m", "gen_ai.usage.output_tokens", 10}
	request := eventtest.From{Service: "shop", Scope: "shop"}.Spans(
		eventtest.Span(1, 1, 0, "invoke_agent desk", 0, 4000, "gen_ai.operation.name", "invoke_agent", "gen_ai.agent.name", "desk"),
		eventtest.Span(1, 2, 1, "chat m", 100, 3900, chat...),
		eventtest.Failed(eventtest.Span(1, 3, 1, "judge", hour, hour+900, "openinference.span.kind", "EVALUATOR"), "quota"),
		eventtest.Failed(eventtest.Span(1, 4, 3, "chat m", hour, hour+800, chat...), "quota"),
	)
	builder := conversation.NewBuilder(parsers.Config{})
	if err := builder.AddRequest(event.Span, "", request.Body); err != nil {
		t.Fatal(err)
	}
	r := analysis.Analyze(builder.Build())
	if took := r.Provenance.End.Sub(r.Provenance.Start); took != 4*time.Second {
		t.Errorf("the run took %s", took)
	}
	if r.Reconstruction.Outcome.Status != record.Completed || len(r.Findings) > 0 {
		t.Errorf("outcome %+v, findings %+v", r.Reconstruction.Outcome, r.Findings)
	}
}

func TestAnApplicationsFailedSpanIsAnErrorOnlyAroundTheAgents(t *testing.T) {
	const request, work, job = 1, 2, 3
	for failed, want := range map[int]int64{work: 1, job: 0} {
		spans := []*tracepb.Span{
			eventtest.Span(1, request, 0, "request", 0, 5000),
			eventtest.Span(1, work, request, "support", 10, 4500),
			eventtest.Span(1, job, request, "POST /metrics", 4600, 4700),
			eventtest.Span(1, 4, work, "invoke_agent desk", 20, 4000,
				"gen_ai.operation.name", "invoke_agent", "gen_ai.agent.name", "desk"),
			eventtest.Span(1, 5, 4, "chat m", 100, 3900, "gen_ai.operation.name", "chat", "gen_ai.request.model", "m"),
		}
		eventtest.Failed(spans[failed-1], "KeyError: 'plan'")
		builder := conversation.NewBuilder(parsers.Config{})
		body := eventtest.From{Service: "shop", Scope: "shop"}.Spans(spans...).Body
		if err := builder.AddRequest(event.Span, "", body); err != nil {
			t.Fatal(err)
		}
		c := builder.Build()
		crashed := analysis.Analyze(c).Reconstruction.Outcome.Crashed
		if got := c.Units[0].Summary.Crashes; got != want || crashed != (want == 1) {
			t.Errorf("with %s failed, the summary has %d crashes, and the record says %t", spans[failed-1].Name, got, crashed)
		}
	}
}
