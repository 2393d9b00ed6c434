package imported

import (
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
)

// Messages and tools are sent as OTLP's own lists and maps, which need no escaping.

func encodeMessages(messages []parse.Message) [][]Attr {
	encoded := make([][]Attr, len(messages))
	for i, m := range messages {
		var calls [][]Attr
		for _, call := range m.ToolCalls {
			calls = append(calls, []Attr{
				{"id", call.ID}, {"name", call.Name}, {"arguments", call.Arguments}, {"hosted", call.Hosted},
				{"result", call.Result},
			})
		}
		encoded[i] = []Attr{
			{"role", m.Role}, {"name", m.Name}, {"content", m.Text}, {"reasoning", m.Reasoning}, {"tool_calls", calls},
			{"tool_call_id", m.CallID}, {"relayed", m.Relayed}, {"opaque", m.Opaque},
			{"images", encodeImages(m.Images)},
		}
	}
	return encoded
}

func decodeMessages(list event.Value) (messages []parse.Message) {
	for item := range list.Items() {
		fields := item.Entries()
		m := parse.Message{
			Role: parse.Role(fields.String("role")), Name: fields.String("name"), Text: fields.String("content"),
			Reasoning: fields.String("reasoning"), CallID: fields.String("tool_call_id"),
			Relayed: isSet(fields, "relayed"), Opaque: isSet(fields, "opaque"), Images: decodeImages(fields.Get("images")),
		}
		for item := range fields.Get("tool_calls").Items() {
			call := item.Entries()
			m.ToolCalls = append(m.ToolCalls, parse.ToolRequest{
				ID: call.String("id"), Name: call.String("name"), Arguments: call.String("arguments"),
				Hosted: isSet(call, "hosted"), Result: call.String("result"),
			})
		}
		messages = append(messages, m)
	}
	return messages
}

func encodeImages(images []parse.Image) (encoded [][]Attr) {
	for _, image := range images {
		encoded = append(encoded, []Attr{{"mark", image.Mark}, {"data", image.Base64}})
	}
	return encoded
}

func decodeImages(list event.Value) (images []parse.Image) {
	for item := range list.Items() {
		fields := item.Entries()
		images = parse.AppendImage(images, fields.String("mark"), fields.String("data"))
	}
	return images
}

func encodeTools(tools []parse.Tool) [][]Attr {
	encoded := make([][]Attr, len(tools))
	for i, t := range tools {
		encoded[i] = []Attr{{"name", t.Name}, {"description", t.Description}, {"parameters", t.Parameters}}
	}
	return encoded
}

func decodeTools(list event.Value) (tools []parse.Tool) {
	for item := range list.Items() {
		fields := item.Entries()
		tools = append(tools, parse.Tool{
			Name: fields.String("name"), Description: fields.String("description"), Parameters: fields.String("parameters"),
		})
	}
	return tools
}

func isSet(attrs event.Attrs, key string) bool {
	set, _ := attrs.Get(key).Bool()
	return set
}
