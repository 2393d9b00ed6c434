// Package vercelai reads the Vercel AI SDK's spans: its GenAI ones, and the ai.* ones of its legacy format.
package vercelai

import (
	"cmp"
	"strings"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/genai"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	genAIScope = "gen_ai"
	// operationKey marks a legacy span, whose scope users may choose.
	operationKey = "ai.operationId"

	notOurs = parse.Declined("the scope is not " + genAIScope + ", and there is no " + operationKey)
)

type Parser struct{ Memo *parse.Memo }

func (Parser) Name() string { return "vercel-ai" }

func (Parser) Parse(e *event.Event, out *pb.Facts) error {
	switch operation := e.Attrs.String(operationKey); {
	case operation != "":
		parseLegacy(e, operation, out)
	case e.Scope != genAIScope:
		return notOurs
	default:
		if err := (genai.Parser{}).Parse(e, out); err != nil {
			return err
		}
		out.Noise = e.Attrs.String("gen_ai.operation.name") == "agent_step"
	}
	readContext(e.Attrs, out.Context)
	return nil
}

func parseLegacy(e *event.Event, operation string, out *pb.Facts) {
	switch operation {
	case "ai.generateText", "ai.streamText", "ai.generateObject", "ai.streamObject":
		out.Run = &pb.Run{Identity: pb.Run_THIS_SPAN, Agent: e.Attrs.String("ai.telemetry.functionId")}
	case "ai.toolCall":
		out.Tool = &pb.ToolCall{Name: e.Attrs.String("ai.toolCall.name")}
	default:
		if isModelCall(operation) {
			out.Model = legacyModelCall(e)
		}
	}
}

// isModelCall holds for a request to the provider, such as ai.streamText.doStream.
func isModelCall(operation string) bool {
	return strings.HasSuffix(operation, ".doGenerate") || strings.HasSuffix(operation, ".doStream") ||
		strings.HasSuffix(operation, ".doEmbed")
}

// readContext takes the session and the user from what the application passed, since the SDK knows neither.
func readContext(attrs event.Attrs, to *pb.Context) {
	for _, a := range attrs {
		for _, prefix := range [...]string{"ai.settings.context.", "ai.settings.runtimeContext.",
			"ai.telemetry.metadata."} {
			switch key, given := strings.CutPrefix(a.Key, prefix); {
			case !given:
			case key == "sessionId" || key == "conversationId" || key == "threadId":
				to.Session = cmp.Or(to.Session, a.Value.String())
			case key == "userId":
				to.User = cmp.Or(to.User, a.Value.String())
			}
		}
	}
}
