// Package browser tests the dashboard in Chromium. The tests are the *.spec.ts files; Go starts the stacks and fills them.
package browser

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"

	trace "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
)

// Fixtures gives the requests for each workspace besides demo.
func Fixtures() map[string][]otlp.Request {
	return map[string][]otlp.Request{
		"hostile": hostile(), "tracked": tracked(), "refunds": refunds(), "large": large(), "wide": wide(false),
		"crowd": crowd(), "mesh": wide(true), "triage": threads(6), "statuses": threads(3),
	}
}

// script writes one trace in the GenAI conventions.
type script struct {
	trace int
	spans []*trace.Span
}

func (s *script) add(parent int, name string, from, to int, attrs ...any) (id int) {
	id = len(s.spans) + 1
	s.spans = append(s.spans, eventtest.Span(s.trace, id, parent, name, from, to, attrs...))
	return id
}

func (s *script) agent(parent int, name string, from, to int, attrs ...any) int {
	return s.add(parent, "invoke_agent "+name, from, to, append(attrs, "gen_ai.operation.name", "invoke_agent", "gen_ai.agent.name", name)...)
}

func (s *script) tool(parent int, name string, from, to int, attrs ...any) int {
	return s.add(parent, "execute_tool "+name, from, to, append(attrs, "gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", name)...)
}

func (s *script) chat(parent, from, to, tokens int, prompt, reply string) int {
	return s.add(parent, "chat", from, to, "gen_ai.operation.name", "chat", "gen_ai.request.model", "gpt-4o",
		"gen_ai.usage.input_tokens", tokens, "gen_ai.usage.output_tokens", 40,
		"gen_ai.input.messages", messages("user", prompt), "gen_ai.output.messages", messages("assistant", reply))
}

func (s *script) fail(id int, message string) { eventtest.Failed(s.spans[id-1], message) }

func messages(role, text string) string {
	encoded, _ := json.Marshal([]any{map[string]any{"role": role, "parts": []any{map[string]string{"type": "text", "content": text}}}})
	return string(encoded)
}

// hostile has markup wherever telemetry can put text, an id that needs escaping, and a span whose parent is missing.
func hostile() []otlp.Request {
	const markup = `<img src=/leak onerror="document.title='run'">`
	const reply = markup + "\n\n<script>document.title='run'</script>\n\n![pixel](/leak) [press](javascript:document.title='run') **needle** 退款已处理"
	s := script{trace: 1}
	root := s.agent(0, markup, 0, 900, "gen_ai.conversation.id", `a/b?c=1#d %25 % é<b>`, "user.id", markup, markup, markup)
	s.chat(root, 10, 200, 100, markup, reply)
	s.fail(s.tool(root, markup, 210, 300, "gen_ai.tool.call.arguments", `{"__proto__":"<b>x</b>","id":12345678901234567890}`, "gen_ai.tool.call.result", markup), markup)
	s.agent(root, "constructor", 310, 800)
	s.tool(99, "orphan", 820, 850)
	from := eventtest.From{Service: markup}
	return []otlp.Request{from.Spans(s.spans...), from.Logs(eventtest.In(1, root, eventtest.Log(5, markup)))}
}

// large is one trace of 10,000 spans.
func large() (requests []otlp.Request) {
	const workers, steps = 99, 50
	s := script{trace: 2}
	root := s.agent(0, "planner", 0, workers*1000, "gen_ai.conversation.id", "large")
	for w := range workers {
		worker := s.agent(root, fmt.Sprint("worker_", w%5), w*1000, w*1000+1000)
		for i := range steps {
			at := w*1000 + i*20
			s.chat(worker, at, at+12, 500+i*90, fmt.Sprint("Check part ", w), fmt.Sprintf("Step %d of part %d is done.", i, w))
			s.tool(worker, fmt.Sprintf("check_%d", i%7), at+13, at+19)
		}
	}
	s.fail(len(s.spans), "the last step failed")
	for batch := range slices.Chunk(s.spans, 2000) {
		requests = append(requests, eventtest.From{Service: "batch"}.Spans(batch...))
	}
	return requests
}

// wide is a network of over 500 nodes: 25 services, each a team with tools of its own and a few that all share.
// If joined, one agent calls every team, which makes it all one group.
func wide(joined bool) (requests []otlp.Request) {
	random := rand.New(rand.NewPCG(1, 2))
	verbs := []string{"get", "list", "update", "create", "check", "cancel", "export", "score", "merge", "notify", "audit", "sync", "price", "close"}
	shared := []string{"web_search", "send_email", "run_sql"}
	for n, service := range []string{
		"billing", "support", "travel", "legal", "hiring", "sales", "fraud", "claims", "search", "payroll", "orders", "returns", "pricing",
		"catalog", "shipping", "risk", "ads", "docs", "deploy", "oncall", "research", "tax", "loans", "stock", "growth",
	} {
		var spans []*trace.Span
		for run := range 1 + random.IntN(5) {
			s := script{trace: 100 + n*10 + run}
			at := run * 7 * 3_600_000
			caller := 0
			if joined {
				caller = s.agent(0, "router", at, at+9000)
			}
			lead := s.agent(caller, service+"_lead", at, at+9000, "gen_ai.conversation.id", fmt.Sprint(service, "-", run))
			s.chat(lead, at, at+400, 900, "Handle the request.", "Done.")
			for w, role := range []string{"reader", "writer", "checker", "analyst"} {
				worker := s.agent(lead, service+"_"+role, at+500+w*2000, at+2400+w*2000)
				tools := []string{}
				for v := w; v < len(verbs); v += 4 {
					tools = append(tools, slices.Repeat([]string{verbs[v] + "_" + service}, 1+random.IntN(3))...)
				}
				if (n+w)%6 == 0 {
					tools = append(tools, shared[n%len(shared)])
				}
				for i, tool := range tools {
					begin := at + 600 + w*2000 + i*100
					if call := s.tool(worker, tool, begin, begin+10+random.IntN(80)); n%7 == 0 && i == 0 && random.IntN(2) == 0 {
						s.fail(call, "timed out")
					}
				}
			}
			spans = append(spans, s.spans...)
		}
		if joined {
			service = "platform"
		}
		requests = append(requests, eventtest.From{Service: service}.Spans(spans...))
	}
	return requests
}

// crowd is a session with more agents than the network shows.
func crowd() []otlp.Request {
	s := script{trace: 3}
	lead := s.agent(0, "lead", 0, 1000, "gen_ai.conversation.id", "crowd")
	for n := range 599 {
		s.agent(lead, fmt.Sprint("worker_", n), n, n+1)
	}
	return []otlp.Request{eventtest.From{Service: "crowd"}.Spans(s.spans...)}
}

// threads is a session for each hour, from thread-0 on, for tests that change them.
func threads(count int) (requests []otlp.Request) {
	for n := range count {
		s, at := script{trace: 1000 + n}, n*3_600_000
		clerk := s.agent(0, fmt.Sprint("clerk_", n), at, at+900, "gen_ai.conversation.id", fmt.Sprint("thread-", n))
		s.chat(clerk, at+10, at+200, 100, "What is in the list?", "Three jars.")
		s.tool(clerk, "read_file", at+210, at+300, "gen_ai.tool.call.arguments", `{"path":"stock.txt"}`, "gen_ai.tool.call.result", "jars: 3")
		requests = append(requests, eventtest.From{Service: "shop"}.Spans(s.spans...))
	}
	return requests
}

// refunds is three sessions: a large refund, a small one, and one whose amount has another name.
func refunds() (requests []otlp.Request) {
	for n, arguments := range []string{`{"order":"A-17","amount":740}`, `{"order":"A-18","amount":20}`, `{"sum":900}`} {
		s, at := script{trace: 2000 + n}, n*3_600_000
		support := s.agent(0, "support", at, at+900, "gen_ai.conversation.id", fmt.Sprint("refund-", n))
		s.tool(support, "issue_refund", at+10, at+90, "gen_ai.tool.call.arguments", arguments, "gen_ai.tool.call.result", `{"ok":true}`)
		s.chat(support, at+100, at+300, 100, "Please refund my order.", "It is refunded.")
		requests = append(requests, eventtest.From{Service: "shop"}.Spans(s.spans...))
	}
	return requests
}
