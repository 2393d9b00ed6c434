package llm

import (
	"encoding/json"
	"testing"

	"github.com/tidwall/gjson"
)

func TestOnlyAConversationWithToolsIsCached(t *testing.T) {
	messages := []Message{{Role: User, Text: "why?"}, {Role: Assistant, Calls: []Call{{ID: "a", Name: "find"}}}, {Role: ToolResult, CallID: "a"}}
	for want, tools := range map[string][]Tool{`[[],[],["ephemeral"]]`: {{Name: "find"}}, `[[],[],[]]`: nil} {
		params, _ := anthropicParams("m", Request{Messages: messages, Tools: tools})
		body, err := json.Marshal(params)
		if got := gjson.GetBytes(body, "messages.#.content.#.cache_control.type").Raw; err != nil || got != want {
			t.Errorf("got %s, want %s: %v", got, want, err)
		}
	}
}
