// Package e2e drives the real binary and engines as a user would.
package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

func TestMain(m *testing.M) {
	localstack.RunChild()
	stack.Main(m)
}

// graphFigures counts by Cypher what a summary counts, per session. The graph has no model calls.
func graphFigures(c *stack.Client) map[string]apitypes.Figures {
	sessions := map[string]apitypes.Figures{}
	each := func(query string, add func(f *apitypes.Figures, cells []string)) {
		for _, row := range c.Cypher(query) {
			var cells []string
			if err := json.Unmarshal([]byte(row), &cells); err != nil {
				c.T.Fatal(err)
			}
			f := sessions[cells[0]]
			add(&f, cells[1:])
			sessions[cells[0]] = f
		}
	}
	each(`MATCH (a:Agent)-[:PARTICIPATES_IN]->(s:Session) RETURN [s.id, a.name]`, func(f *apitypes.Figures, cells []string) {
		f.Agents = append(f.Agents, cells[0])
	})
	each(`MATCH (a:Agent)<-[:MADE_BY]-(c:ToolCall)-[:USES]->(t:Tool), (c)-[:IN_TRACE]->(:Trace)-[:IN_SESSION]->(s:Session)
		RETURN [s.id, a.name, t.name, toString(c.ok)]`, func(f *apitypes.Figures, cells []string) {
		use := apitypes.ToolUse{Agent: cells[0], Tool: cells[1], Calls: 1}
		if ok, _ := strconv.ParseBool(cells[2]); !ok {
			use.Failures = 1
		}
		f.Tools = append(f.Tools, use)
	})
	each(`MATCH (a:Agent)<-[:SENT_BY]-(m:Message {kind: 'delegation'})-[:SENT_TO]->(b:Agent), (m)-[:IN_TRACE]->(:Trace)-[:IN_SESSION]->(s:Session)
		RETURN [s.id, a.name, b.name]`, func(f *apitypes.Figures, cells []string) {
		f.Delegations = append(f.Delegations, apitypes.Delegation{From: cells[0], To: cells[1], Count: 1})
	})
	return sessions
}

// sendAll posts each recording to a workspace of its own.
func sendAll(t *testing.T) map[string]*stack.Client {
	clients := map[string]*stack.Client{}
	for _, recording := range parsertest.All(t) {
		clients[recording.Name] = stack.Shared(t).Client(t)
		clients[recording.Name].Send(recording.Requests(t)...)
	}
	stack.Shared(t).Client(t).AwaitIdle()
	return clients
}

func TestEveryRecording(t *testing.T) {
	clients := sendAll(t)
	for _, recording := range parsertest.All(t) {
		t.Run(recording.Name, func(t *testing.T) {
			c := *clients[recording.Name]
			c.T = t
			summaries := c.Sessions()
			offline := map[string]apitypes.Figures{}
			for _, s := range parsertest.Outline(t, recording.Requests(t)...).Sessions {
				offline[s.ID] = s.Figures
			}
			if diff := cmp.Diff(offline, summaries); diff != "" {
				t.Errorf("the stack differs from synapsee parse:\n%s", diff)
			}
			for id, listed := range summaries {
				var alone apitypes.Figures
				c.Get("/api/v1/sessions/"+url.PathEscape(id), &alone)
				if diff := cmp.Diff(listed, alone); diff != "" {
					t.Errorf("the summary of %s differs from the list's:\n%s", id, diff)
				}
			}
			checkStepsOpen(&c)
			if truth := recording.Truth(t); truth != nil {
				truth.Check(t, summaries)
				truth.ModelCalls, truth.InputTokens, truth.OutputTokens = 0, 0, 0
				truth.CacheReadTokens, truth.CacheWriteTokens, truth.ReasoningTokens = nil, nil, nil
				truth.Check(t, graphFigures(&c))
			}
			if want, pinned := stories[recording.Name]; pinned {
				if diff := cmp.Diff(want, storyOf(&c)); diff != "" {
					t.Errorf("the graph's story (-want +got):\n%s", diff)
				}
			}
		})
	}
}

// checkStepsOpen follows every run, call and message of the graph to its span, derived ones too.
func checkStepsOpen(c *stack.Client) {
	spans := map[string][]string{}
	for _, row := range c.Cypher(`MATCH (n) WHERE n:Trace OR n:ToolCall OR n:Message RETURN n.trace_id, n.span_id`) {
		traceID, spanID, _ := strings.Cut(row, " ")
		if spans[traceID] == nil {
			for _, span := range traceSpans(c, traceID) {
				spans[traceID] = append(spans[traceID], span.ID)
			}
		}
		if !slices.Contains(spans[traceID], spanID) {
			c.T.Errorf("trace %s has no span %s", traceID, spanID)
		}
	}
}

type span struct {
	ID          string  `json:"span_id"`
	Parent      string  `json:"parent_span_id"`
	Name        string  `json:"name"`
	DurationMS  float64 `json:"duration_ms"`
	Placeholder bool    `json:"placeholder"`
}

func traceSpans(c *stack.Client, traceID any) []span {
	c.T.Helper()
	var trace struct{ Spans []span }
	c.Get(fmt.Sprint("/api/v1/traces/", traceID), &trace)
	return trace.Spans
}

// story is a graph's compositions, its runs as parent > child, and its messages, each list sorted.
type story struct{ Compositions, Runs, Messages []string }

func storyOf(c *stack.Client) story {
	sorted := func(query string) []string { return slices.Sorted(slices.Values(c.Cypher(query))) }
	return story{
		sorted(`MATCH (:Session)-[:FORMS]->(c:Composition)<-[:MEMBER_OF]-(a:Agent) WITH c, a.name AS name ORDER BY name WITH c, collect(name) AS names RETURN string.join(names, ' ')`),
		sorted(`MATCH (r:Trace)-[:RUN_BY]->(a:Agent) OPTIONAL MATCH (r)-[:CHILD_OF]->(:Trace)-[:RUN_BY]->(p:Agent) RETURN coalesce(p.name + ' > ', '') + a.name`),
		sorted(`MATCH (a:Agent)<-[:SENT_BY]-(m:Message)-[:SENT_TO]->(b:Agent) RETURN a.name, m.kind, b.name`),
	}
}

var (
	reviewStory = story{
		[]string{"Explore main style-reviewer"},
		[]string{"main", "main > Explore", "main > style-reviewer"},
		[]string{"Explore reply main", "main delegation Explore", "main delegation style-reviewer", "style-reviewer reply main"},
	}
	supervisorStory = story{
		[]string{"billing_agent order_agent supervisor"},
		[]string{"supervisor", "supervisor", "supervisor", "supervisor", "supervisor > billing_agent", "supervisor > order_agent"},
		[]string{"supervisor delegation billing_agent", "supervisor delegation order_agent"},
	}
	stories = map[string]story{
		"claudecode/default-settings": {Runs: []string{"main"}},
		"claudecode/resume":           {Runs: []string{"main", "main"}},
		"claudecode/subagents":        reviewStory,
		"claudecode/with-traces":      reviewStory,
		"claudecode/background-nested": {
			[]string{"Explore main release-planner"},
			[]string{"main", "main", "main > release-planner", "release-planner > Explore"},
			[]string{"Explore reply release-planner", "main delegation release-planner", "main message release-planner", "release-planner delegation Explore", "release-planner reply main"},
		},
		"langgraph/react-openinference":         {Runs: []string{"weather_agent"}},
		"langgraph/supervisor-openinference":    supervisorStory,
		"langgraph/supervisor-langsmith-python": supervisorStory,
		"langgraph/swarm-openinference": {
			[]string{"flight_agent hotel_agent"},
			[]string{"flight_agent", "flight_agent > hotel_agent", "hotel_agent", "hotel_agent > flight_agent"},
			[]string{"flight_agent delegation hotel_agent", "hotel_agent delegation flight_agent"},
		},
		"adk/transfer": {
			[]string{"billing_agent helpdesk"},
			[]string{"billing_agent", "helpdesk", "helpdesk > billing_agent"},
			[]string{"helpdesk delegation billing_agent"},
		},
		"adk/agent-tool": {
			[]string{"assistant translator"},
			[]string{"assistant", "assistant > translator"},
			[]string{"assistant delegation translator", "translator reply assistant"},
		},
		"adk/sequential-parallel": {
			[]string{"gather news_reader planner price_reader report_pipeline writer"},
			[]string{"gather > news_reader", "gather > price_reader", "report_pipeline", "report_pipeline > gather", "report_pipeline > planner", "report_pipeline > writer"},
			[]string{"gather delegation news_reader", "gather delegation price_reader", "report_pipeline delegation gather", "report_pipeline delegation planner", "report_pipeline delegation writer"},
		},
	}
)
