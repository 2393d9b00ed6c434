package conversation_test

import (
	"fmt"
	"strings"
	"testing"

	trace "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/synapsee/synapsee/internal/analysis"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/script"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

func play(t *testing.T, session *script.Session) *conversation.Conversation {
	t.Helper()
	c, err := session.Conversation()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func prices(t *testing.T) *pricing.Table {
	t.Helper()
	table, err := pricing.Load(pricing.Config{})
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestEveryViewCallsAnErrorResultFailed(t *testing.T) {
	const failure = "Error: the order is locked"
	for _, shape := range script.Shapes {
		for name, run := range map[string]func(*script.Agent, parse.ToolRequest){
			"in its span": func(a *script.Agent, call parse.ToolRequest) { a.Run(call, failure, false) },
			"in the next prompt": func(a *script.Agent, call parse.ToolRequest) {
				a.Span().Tool(call, "", false)
				a.Read(call, failure)
			},
			"with no span": func(a *script.Agent, call parse.ToolRequest) { a.Read(call, failure) },
		} {
			if shape.Name == "adk" && name == "in the next prompt" {
				continue // its spans always have a result
			}
			t.Run(shape.Name+"/"+name, func(t *testing.T) {
				session, agent := script.New(shape), &script.Agent{Name: "desk"}
				run(agent, agent.Hear(session, "Cancel B-20931.").Ask("cancel_order", `{"id":"B-20931"}`))
				agent.Reply("Your order has been cancelled.")

				// Each view gets a Conversation of its own, so that none relies on another having read it.
				cited := analysis.Analyze(play(t, session)).Findings[0].Evidence[1]
				entries := apitypes.EntriesOf(play(t, session), prices(t), nil)
				call := entries[len(entries)-2]
				if call.SpanID != cited.SpanID || call.Status != "error" || call.Error != failure {
					t.Errorf("the finding cites %+v, and the page shows %+v", cited, call)
				}
				if exported := transcript.Messages(entries); !exported[len(exported)-2].Failed {
					t.Errorf("the export has %+v", exported)
				}
				for _, span := range apitypes.TraceOf(play(t, session), prices(t)).Spans {
					if span.Kind == "tool" && span.Status != "error" {
						t.Errorf("the trace has %+v", span)
					}
				}
				if f := apitypes.FiguresOf(&play(t, session).Units[0].Summary); name == "in its span" && f.Errors != 1 {
					t.Errorf("the figures count %d errors", f.Errors)
				}
			})
		}
	}
}

func TestASpanAgreesWithItsStepInEveryRecording(t *testing.T) {
	for _, recording := range parsertest.All(t) {
		unread := recording.Conversation(t)
		for _, step := range recording.Conversation(t).Read().Steps {
			if step.Inferred || step.Span.Kind == conversation.AgentKind {
				continue
			}
			span := unread.Span(step.Span.TraceID, step.Span.ID)
			content := span.Content()
			if span.Status() != step.Status() || content.Error != step.Error ||
				step.IsCall() && content.Result != step.Verbatim.Result || len(content.Documents) != len(step.Documents) {
				t.Errorf("%s: step %d is %s (%q), and its span %s with %+v",
					recording.Name, step.N, step.Status(), step.Error, span.Status(), content)
			}
		}
	}
}

func TestAnEmptySpanIsFilledFromTheModelCallsAroundIt(t *testing.T) {
	c := parsertest.Named(t, "adk/transfer").Conversation(t)
	for _, span := range c.Spans {
		if span.Tool != nil && span.Failed {
			got := apitypes.SpanDetailOf(c, span, prices(t)).Content
			if got.Arguments != `{"id":"INV-9"}` || !strings.Contains(got.Error, "payment gateway timed out") {
				t.Errorf("got %+v", got)
			}
			return
		}
	}
	t.Error("no tool failed")
}

func TestWhatIsNewInAPrompt(t *testing.T) {
	// In a prompt, a capital starts an agent's answer. Brackets mark what was said before the telemetry begins.
	calls := []struct {
		newTurn      bool
		prompt, want string
	}{
		{true, "hi Hello yes", "(hi) (Hello) yes"},
		{false, "hi Hello yes Looking", ""},
		{true, "hi Hello yes Sure? yes", "yes"},
		{false, "hi Hello yes Sure? yes Looking wait", "wait"},
		{true, "yes", "yes"},
		{false, "yes", ""},
	}
	session := script.New(script.GenAI)
	var run *script.Span
	for _, call := range calls {
		if call.newTurn {
			run = session.Turn().Agent("desk")
		}
		var prompt []parse.Message
		for word := range strings.FieldsSeq(call.prompt) {
			role := parse.RoleUser
			if word[0] < 'a' {
				role = parse.RoleAssistant
			}
			prompt = append(prompt, parse.Message{Role: role, Text: word})
		}
		run.Model(prompt, nil, parse.Message{Role: parse.RoleAssistant})
	}
	for i, step := range play(t, session).Read().Steps {
		var got []string
		for _, u := range step.News {
			if u.Earlier {
				u.Text = fmt.Sprintf("(%s)", u.Text)
			}
			got = append(got, u.Text)
		}
		if strings.Join(got, " ") != calls[i].want {
			t.Errorf("%+v gave %q", calls[i], got)
		}
	}
}

func TestASpanOfASharedTraceNamesItsOwnSession(t *testing.T) {
	run := func(id int, session string) *trace.Span {
		return eventtest.Span(1, id, 1, "invoke_agent desk", id, 9,
			"gen_ai.operation.name", "invoke_agent", "gen_ai.conversation.id", session)
	}
	request := eventtest.From{Service: "shop"}.Spans(eventtest.Span(1, 1, 0, "worker", 0, 10), run(2, "a"), run(3, "b"))
	builder := conversation.NewBuilder(parsers.Config{})
	if err := builder.AddRequest(event.Span, "", request.Body); err != nil {
		t.Fatal(err)
	}
	c := builder.Build()
	for id, want := range map[event.SpanID]string{2: "a", 3: "b"} {
		if got := apitypes.SpanDetailOf(c, c.SpanInTrace(id), prices(t)).SessionID; got != want {
			t.Errorf("span %s is of the session %q, want %q", id, got, want)
		}
	}
}
