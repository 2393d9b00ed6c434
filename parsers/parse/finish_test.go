package parse

import "testing"

func TestReasonInJSON(t *testing.T) {
	for response, want := range map[string]string{
		`{"choices": [{"finish_reason": "length"}]}`:                                  "length",
		`{"content":{},"finishReason":"MAX_TOKENS"}`:                                  "MAX_TOKENS",
		`{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"}}`: "max_output_tokens",
		`{"text":"{\"finish_reason\":\"length\"}","stop_reason":"end_turn"}`:          "end_turn",
		`{"incomplete_details":null,"output":[{"arguments":{"reason":"length"}}]}`:    "",
		`{"finish_reason":null}`:                                                      "",
		`eason"`:                                                                      "",
	} {
		if got := reasonInJSON(response); got != want {
			t.Errorf("%s: got %q, want %q", response, got, want)
		}
	}
}
