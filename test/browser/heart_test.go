//go:build heavy

package browser

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/testkit/llmtest"
)

const inventedLinks = `[a](/sessions/made-up) [b [1]](</records/made-up> "title") [c][r] [d](/problems/made-up)
[e](\sessions\made-up) <http://127.0.0.1/sessions/made-up> a[^1]

[r]: /traces/made-up
[^1]: [f](/sessions/made-up)`

// heartFlags start the model of heart.spec.ts. It answers from its prompt, so the page shows what reached it.
func heartFlags(t *testing.T) []string {
	ids, build, stalled := regexp.MustCompile(`"([0-9a-f]{32})","([0-9a-f]{16})"`), regexp.MustCompile(`build \d+`), false
	return llmtest.New(t, func(request llm.Request) llmtest.Answer {
		last := request.Messages[len(request.Messages)-1]
		switch cited := ids.FindStringSubmatch(last.Text); {
		case request.Schema != nil || len(request.Tools) == 0: // the analysis
			return llmtest.Answer{Text: "{}"}
		case strings.Contains(last.Text, "markup"):
			return llmtest.Answer{Text: "Text <img src=/leak> ![chart](/leak) [outside](https://example.com/leak) [script](javascript:alert(1)) [api](/traces/../leak)"}
		case strings.Contains(last.Text, "Guess"):
			return llmtest.Answer{Calls: []llm.Call{{Name: "no_such_tool", Arguments: []byte("{}")}}}
		case strings.Contains(last.Text, "there is no tool"):
			return llmtest.Answer{Text: inventedLinks}
		case cited == nil:
			query := `{"query": "MATCH (c:ToolCall {ok: false}) RETURN c.trace_id, c.span_id, c.tool LIMIT 1"}`
			return llmtest.Answer{Calls: []llm.Call{{Name: "query_graph", Arguments: []byte(query)}}}
		case !stalled:
			stalled = true
			return llmtest.Answer{Text: "So [far](/sessions/unchecked)", Hold: make(chan struct{})}
		default:
			return llmtest.Answer{Text: fmt.Sprintf("## What happened\n\nSee [the failed call](/traces/%s?span=%s). It followed %s.\n\n"+
				"| Step | Outcome |\n|---|---|\n| `issue_refund` | failed |\n\n## Fix\n\n- Check the order **first**.", cited[1], cited[2], build.FindString(request.Messages[0].Text))}
		}
	}).Flags("openai")
}
