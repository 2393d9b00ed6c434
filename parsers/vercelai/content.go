package vercelai

import (
	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/genai"
	"github.com/synapsee/synapsee/parsers/parse"
)

func (p Parser) Content(e *event.Event) (c parse.Content) {
	answer := e.Attrs.String("ai.response.text", "ai.response.object")
	switch operation := e.Attrs.String(operationKey); {
	case operation == "":
		return genai.Parser(p).Content(e)
	case operation == "ai.toolCall":
		c.CallID, c.Arguments = e.Attrs.String("ai.toolCall.id"), e.Attrs.String("ai.toolCall.args")
		c.Result = parse.Unquote(e.Attrs.String("ai.toolCall.result"))
	case isModelCall(operation):
		c.Input = p.Memo.AppendMessages(nil, gjson.Parse(e.Attrs.String("ai.prompt.messages")), parse.AnyMessage)
		reply := parse.Message{
			Role: parse.RoleAssistant, Text: answer, Reasoning: e.Attrs.String("ai.response.reasoning"),
		}
		for _, call := range gjson.Parse(e.Attrs.String("ai.response.toolCalls")).Array() {
			reply.ToolCalls = append(reply.ToolCalls, parse.Request(call))
		}
		reply.SplitThinking()
		c.Output = parse.AppendSaid(nil, reply)
		for definition := range e.Attrs.Get("ai.prompt.tools").Items() {
			c.Tools = append(c.Tools, p.Memo.Tools(gjson.Parse(definition.String()))...)
		}
	default:
		prompt, _ := p.Memo.Prompt(e.Attrs.String("ai.prompt"))
		c.Input = parse.LastSaid(parse.RoleUser, prompt)
		c.Output = parse.Said(parse.RoleAssistant, answer)
	}
	return c
}
