package api_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/proto/pb"
)

// addChat stores a session with a trace for each turn from the first given on. Every prompt has the whole history.
func (f fixture) addChat(session string, firstTrace, from, to int, said map[int][2]string) {
	type message struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	}
	history := []message{{"system", "You are a courteous clerk."}}
	var builder bundle.Builder
	for turn := 1; turn <= to; turn++ {
		texts, given := said[turn]
		if !given {
			texts = [2]string{"And then?", "Nothing new."}
		}
		history = append(history, message{"user", texts[0]}, message{"assistant", texts[1]})
		if turn < from {
			continue
		}
		n, at, last := firstTrace+turn, turn*100, len(history)-1
		request := eventtest.From{Service: "desk"}.Spans(
			eventtest.Span(n, 1, 0, "invoke_agent", at, at+9, "gen_ai.operation.name", "invoke_agent",
				"gen_ai.agent.name", fmt.Sprint("agent", turn), "gen_ai.conversation.id", session),
			eventtest.Span(n, 2, 1, "chat", at+1, at+8, "gen_ai.operation.name", "chat",
				"gen_ai.input.messages", string(must.Get(json.Marshal(history[:last]))),
				"gen_ai.output.messages", string(must.Get(json.Marshal(history[last:])))))
		for e := range event.InRequest(event.Span, "otlp_spans", request.Body) {
			builder.Add(f.workspace, e.End, e)
		}
	}
	var bundles []*pb.Bundle
	builder.Flush(func(b *pb.Bundle) { bundles = append(bundles, b.CloneVT()) })
	f.add(bundles...)
}

func TestSearchGivesTheTurnsInWhichWordsWereSaid(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addChat("long", 0, 1, 12, map[int][2]string{
		2: {"Is my kettle on its way?", "It left the Leeds depot."},
		7: {"I asked about a kettle.", "It is in York."},
		9: {"Cancel the toaster.", "It is cancelled."},
	})
	f.addChat("resumed", 100, 3, 6, map[int][2]string{1: {"Any umbrellas?", "Only green ones."}})
	for q, want := range map[string]string{
		`"Leeds depot"`: "long agent2 reply",
		"kettle":        "long agent7 prompt, long agent2 prompt",
		"kettle leeds":  "long agent2 prompt",
		"leeds york":    "long agent7 reply",
		"cancelled":     "long agent9 reply",
		"courteous":     "resumed agent3 prompt, long agent1 prompt",
		"green":         "resumed agent3 reply",
	} {
		// Pages of one hit part a turn from those that repeat it.
		for _, limit := range []int{50, 1} {
			var got []string
			for cursor, more := "", true; more; {
				list := get[page.List[apitypes.Hit]](f,
					fmt.Sprintf("/search?limit=%d&q=%s&cursor=%s", limit, url.QueryEscape(q), cursor))
				for _, hit := range list.Items {
					got = append(got, hit.SessionID+" "+hit.Agent+" "+hit.Field)
				}
				cursor, more = list.NextCursor, list.NextCursor != ""
			}
			if strings.Join(got, ", ") != want {
				t.Errorf("%s found %q in pages of %d, want %s", q, got, limit, want)
			}
		}
	}
	// More turns repeat these words than a page would otherwise read.
	f.addChat("longer", 200, 1, 100, map[int][2]string{1: {"Any wellingtons?", "No."}})
	hits := get[page.List[apitypes.Hit]](f, "/search?limit=1&q=wellingtons").Items
	name := get[apitypes.Session](f, "/sessions/longer").Name
	if len(hits) != 1 || hits[0].Agent != "agent1" || hits[0].SessionName != name {
		t.Errorf("the first page has %+v, want the first turn of %s", hits, name)
	}
}

var firstWords = regexp.MustCompile(`^[A-Za-z][\w-]*(?:[ ,.:]+[\w-]+){2,5}`)

// Whatever the runtime, search agrees with the session's page on who said something, and in which turn.
func TestSearchAgreesWithTheConversation(t *testing.T) {
	t.Parallel()
	all := newFixture(t)
	names := []string{
		"langgraph/supervisor-openinference", "adk/transfer", "claudecode/agent-sdk", "langfuse/javascript",
	}
	for n, name := range names {
		f := all.in(t, fmt.Sprint("w", n))
		f.load(name)
		for _, session := range get[page.List[apitypes.Session]](f, "/sessions").Items {
			entries := get[page.List[apitypes.Entry]](f, "/sessions/"+session.Name+"/conversation?limit=200").Items
			asked := map[string]bool{"": true}
			for _, entry := range entries {
				phrase := firstWords.FindString(entry.Text + entry.Result)
				if asked[phrase] {
					continue
				}
				asked[phrase] = true
				has := func(e apitypes.Entry) bool {
					return strings.Contains(strings.ToLower(e.Text+e.Result+e.Arguments), strings.ToLower(phrase))
				}
				first := entries[slices.IndexFunc(entries, has)]
				isFirst := false
				for _, hit := range f.found(`"` + phrase + `"`) {
					isFirst = isFirst || hit.TraceID == first.TraceID && hit.Agent == first.Agent
					if !slices.ContainsFunc(entries, func(e apitypes.Entry) bool { return e.TraceID == hit.TraceID && has(e) }) {
						t.Errorf("%s: %q is not in the turn of %+v", name, phrase, hit)
					}
				}
				if !isFirst {
					t.Errorf("%s: no hit says that %s said %q first", name, first.Agent, phrase)
				}
			}
		}
	}
}

func TestSearchKeepsToTheSessionsThatFiltersSelect(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.load("langgraph/supervisor-openinference", "adk/transfer", "claudecode/agent-sdk", "claudecode/resume")
	for query, want := range map[string]string{
		"q=refund&runtime=adk":            "session-helpdesk-001",
		"q=refund&tool=track_parcel":      "thread-support-001",
		"q=shelves&runtime=claude-code":   "e19663d3-9f0a-4942-828a-4f33fdcad702",
		"q=shelves&runtime=langgraph":     "",
		"q=refund&service=no-such-sender": "",
	} {
		hits := get[page.List[apitypes.Hit]](f, "/search?"+query).Items
		got := slices.Compact(page.Map(hits, func(h apitypes.Hit) string { return h.SessionID }))
		if strings.Join(got, " ") != want {
			t.Errorf("%s found %q, want %q", query, got, want)
		}
	}
}

func TestAConversationStartsAtTheTurnAskedFor(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addChat("long", 0, 1, 40, nil)
	all := get[page.List[apitypes.Entry]](f, "/sessions/long/conversation?limit=1000").Items
	for _, agent := range []string{"agent30", "agent36"} { // in the first window, and in the second
		want := all[slices.IndexFunc(all, func(e apitypes.Entry) bool { return e.Agent == agent }):]
		var got []apitypes.Entry
		for cursor := ""; got == nil || cursor != ""; {
			list := get[page.List[apitypes.Entry]](f,
				"/sessions/long/conversation?limit=7&from_trace="+want[0].TraceID+"&cursor="+cursor)
			got, cursor = append(got, list.Items...), list.NextCursor
			if got == nil {
				break
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("from the turn of %s (-want +got):\n%s", agent, diff)
		}
	}
}
