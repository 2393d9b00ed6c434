package conversation_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	logs "go.opentelemetry.io/proto/otlp/logs/v1"

	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	. "github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/proto/pb"
)

func build(t *testing.T, requests ...otlp.Request) *conversation.Conversation {
	builder := conversation.NewBuilder(parsers.Config{})
	for _, r := range requests {
		if err := builder.AddRequest(event.Kind(r.Signal), "topic", r.Body); err != nil {
			t.Fatal(err)
		}
	}
	return builder.Build()
}

func tree(spans []*conversation.Span) string {
	var told []string
	for _, s := range spans {
		if len(s.Children) == 0 {
			told = append(told, s.Name)
		} else {
			told = append(told, s.Name+"("+tree(s.Children)+")")
		}
	}
	return strings.Join(told, " ")
}

func TestLogsAloneMakeATreeOfSpans(t *testing.T) {
	got := strings.ReplaceAll(tree(parsertest.Named(t, "claudecode/subagents").Conversation(t).Roots), "claude-opus-5-6", "m")
	if diff := cmp.Diff("main(m Read m Agent(Explore(m Bash m Read m)) Agent(style-reviewer(m Read m Read m Bash m)) m)", got); diff != "" {
		t.Error(diff)
	}
}

func TestADerivedIDLeadsToTheRealSpanOnceThatComes(t *testing.T) {
	all := parsertest.Named(t, "claudecode/with-traces").Requests(t)
	var logsAlone []otlp.Request
	for _, r := range all {
		if r.Signal == otlp.Logs {
			logsAlone = append(logsAlone, r)
		}
	}
	before, after, calls := build(t, logsAlone...), build(t, all...), 0
	for _, derived := range before.Spans {
		now := after.Span(derived.TraceID, derived.ID)
		if now == nil || now.Kind != derived.Kind || !derived.Derived {
			t.Fatalf("%s %s now leads to %+v", derived.Name, derived.ID, now)
		}
		if derived.Kind != conversation.AgentKind && !now.Derived {
			calls++
		}
	}
	if calls != 18 {
		t.Errorf("%d of 18 calls lead to a real span", calls)
	}
}

func TestAPromptLoggedAMessageAtATimeIsWhole(t *testing.T) {
	from := From{Service: "s", Scope: "opentelemetry.instrumentation.openai_v2"}
	said := func(at int, role, text string) *logs.LogRecord {
		record := In(1, 1, Log(at, ""))
		record.EventName, record.Body = "gen_ai."+role+".message", Value(Attrs("content", text))
		return record
	}
	got := build(t, from.Logs(said(2, "user", "hi"), said(1, "system", "be brief")),
		from.Spans(Span(1, 1, 0, "chat m", 0, 9, "gen_ai.operation.name", "chat", "gen_ai.request.model", "m")))
	want := []parse.Message{{Role: parse.RoleSystem, Text: "be brief"}, {Role: parse.RoleUser, Text: "hi"}}
	if diff := cmp.Diff(want, got.Span(TraceID(1), 1).Content().Input); diff != "" {
		t.Error(diff)
	}
}

// However much stays unpacked, and whatever a Builder made before, events read as they were packed.
func TestEventsSurviveKeepingAndReuse(t *testing.T) {
	for _, keepBytes := range []int{0, 50 << 10, 8 << 20} {
		builder := conversation.NewBuilder(parsers.Config{})
		builder.KeepBytes = keepBytes
		for _, name := range []string{"langgraph/supervisor-openinference", "claudecode/with-traces", "adk/transfer", "langgraph/swarm-openinference"} {
			builder.Reset()
			want := map[event.SpanID]string{}
			describe := func(e *event.Event) string { return fmt.Sprint(e.Scope, e.Resource.Map(), string(e.OTLP)) }
			builder.Parsed = func(e *event.Event, _ *pb.Facts) { want[e.ID] = describe(e) }
			for _, packed := range parsertest.Named(t, name).Bundles(t, "w") {
				if err := builder.Add(packed); err != nil {
					t.Fatal(err)
				}
			}
			line := builder.Build()
			events := line.Logs
			for _, s := range line.Spans {
				if s.Own != nil {
					events = append(events, s.Own)
				}
			}
			got := map[event.SpanID]string{}
			for _, e := range events {
				got[e.Raw().ID] = describe(e.Raw())
			}
			if len(got) == 0 || !maps.Equal(want, got) {
				t.Errorf("%s, keeping %d bytes: the %d events that were read differ from the %d that were added", name, keepBytes, len(got), len(want))
			}
		}
	}
}
