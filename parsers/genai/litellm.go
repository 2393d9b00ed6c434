package genai

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

// LiteLLM's callback gives a call no span of its own if the application has one open: it writes over that span, where
// only one call's figures stay. Beside that it makes a raw span for each call, with the provider's own fields.

const (
	liteLLMScope = "litellm"
	showRequests = "USE_OTEL_LITELLM_REQUEST_SPAN=true"
)

func isLiteLLMRaw(e *event.Event) bool {
	return e.Scope == liteLLMScope && e.Name == "raw_gen_ai_request"
}

// rawField finds llm.<provider>.<name>, and gives it as JSON. That of a stream has none.
func rawField(e *event.Event, name string) string {
	for _, a := range e.Attrs {
		if rest, found := strings.CutPrefix(a.Key, "llm."); found && strings.HasSuffix(rest, "."+name) {
			return parse.PythonAsJSON(a.Value.String())
		}
	}
	return ""
}

func parseLiteLLM(e *event.Event, out *pb.Facts) {
	if isLiteLLMRaw(e) {
		var usage parse.Usage
		usage.Read(gjson.Parse(rawField(e, "usage")))
		out.Model = usage.Describe(&pb.ModelCall{Model: rawField(e, "model")})
		return
	}
	usage := Usage(e.Attrs)
	usage.Read(gjson.Parse(parse.PythonAsJSON(e.Attrs.String("metadata.usage_object")))) // its only word of the cache
	call := ModelCallWith(e, usage)
	call.Tentative, out.Model = out.Model.Tentative, call
	if e.Scope != liteLLMScope {
		call.Tentative, out.HiddenBy = true, showRequests
	}
}

func (p Parser) liteLLMRawContent(e *event.Event) (c parse.Content) {
	c.Input = p.Memo.AppendMessages(nil, gjson.Parse(rawField(e, "messages")), parse.AnyMessage)
	c.Tools = p.Memo.Tools(gjson.Parse(rawField(e, "tools")))
	if choices := rawField(e, "choices"); choices != "" {
		c.Output = parse.Reply(`{"choices":` + choices + "}")
	} else {
		c.Output = parse.Reply(rawField(e, "content"))
	}
	return c
}
