package entries

import (
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/transcript"
)

// Messages gives a conversation as it is exported: without the entries that hold nothing that was said or done.
func Messages(entries []apitypes.Entry) (messages []transcript.Message) {
	for _, e := range entries {
		m := transcript.Message{
			Role: e.Kind, Time: e.Time, Agent: e.Agent, To: e.To, Model: e.Model, Text: e.Text, Tool: e.Tool, Arguments: e.Arguments, Result: e.Result,
			Failed: e.Status != "ok", Error: e.Error, Redacted: e.Redacted, TraceID: e.TraceID, SpanID: e.SpanID,
		}
		if e.Kind == apitypes.KindToolCall {
			m.Role = transcript.Tool
		}
		if silent := e.Kind == transcript.Assistant && e.Text == "" && !e.Redacted && !m.Failed; !silent && e.Kind != apitypes.KindRun {
			messages = append(messages, m)
		}
	}
	return messages
}
