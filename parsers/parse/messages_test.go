package parse_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/parsers/parse"
)

type (
	messages = []parse.Message
	requests = []parse.ToolRequest
)

func TestPromptReadsEveryProvider(t *testing.T) {
	want := messages{
		{Role: "system", Text: "Be brief."},
		{Role: "user", Text: "When?"},
		{Role: "assistant", ToolCalls: requests{{ID: "c1", Name: "times", Arguments: `{"a":1}`}}},
		{Role: "tool", CallID: "c1", Text: "09:40"},
	}
	bodies := map[string]string{
		"OpenAI": `{"messages":[{"role":"developer","content":"Be brief."},{"role":"user","content":"When?"},
			{"role":"assistant","content":null,"tool_calls":[{"id":"c1","type":"function",
			"function":{"name":"times","arguments":"{\"a\":1}"}}]},{"role":"tool","tool_call_id":"c1","content":"09:40"}],
			"tools":[{"type":"function","function":{"name":"times","parameters":{}}}]}`,
		"Responses": `{"instructions":"Be brief.","input":[{"role":"user","content":[{"type":"input_text","text":"When?"}]},
			{"type":"function_call","id":"fc_1","call_id":"c1","name":"times","arguments":"{\"a\":1}"},
			{"type":"function_call_output","call_id":"c1","output":"09:40"}],
			"tools":[{"type":"function","name":"times","parameters":{}}]}`,
		"Anthropic": `{"system":[{"type":"text","text":"Be brief.","cache_control":{"type":"ephemeral"}}],
			"messages":[{"role":"user","content":"When?"},
			{"role":"assistant","content":[{"type":"tool_use","id":"c1","name":"times","input":{"a":1}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","content":[{"type":"text","text":"09:40"}]}]}],
			"tools":[{"name":"times","input_schema":{}}]}`,
		"Bedrock": `{"system":[{"text":"Be brief."},{"cachePoint":{"type":"default"}}],
			"messages":[{"role":"user","content":[{"text":"When?"}]},
			{"role":"assistant","content":[{"toolUse":{"toolUseId":"c1","name":"times","input":{"a":1}}}]},
			{"role":"user","content":[{"toolResult":{"toolUseId":"c1","content":[{"text":"09:40"}]}}]}],
			"toolConfig":{"tools":[{"toolSpec":{"name":"times","inputSchema":{"json":{}}}}]}}`,
		"Gemini": `{"contents":[{"role":"user","parts":[{"text":"When?","thought":null,"function_call":null}]},
			{"role":"model","parts":[{"functionCall":{"id":"c1","name":"times","args":{"a":1}}}]},
			{"role":"user","parts":[{"functionResponse":{"id":"c1","response":"09:40"}}]}],
			"config":{"systemInstruction":{"parts":[{"text":"Be brief."}]},
			"tools":[{"functionDeclarations":[{"name":"times","parameters":{}}]}]}}`,
	}
	for name, body := range bodies {
		got, tools := new(parse.Memo).Prompt(body)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		if diff := cmp.Diff([]parse.Tool{{Name: "times", Parameters: "{}"}}, tools); diff != "" {
			t.Errorf("%s, tools (-want +got):\n%s", name, diff)
		}
	}
}

func TestReplyKeepsReasoningApart(t *testing.T) {
	for _, body := range []string{
		`[{"role":"assistant","parts":[{"type":"reasoning","content":"Hm."},{"type":"text","content":"Yes."}]}]`,
		`["{\"role\":\"assistant\",\"content\":\"Yes.\",\"reasoning\":\"Hm.\"}"]`,
		`{"choices":[{"message":{"role":"assistant","reasoning_content":"Hm.","content":"Yes."}}]}`,
		`{"output":[{"type":"reasoning","content":[],"summary":[{"type":"summary_text","text":"Hm."}]},
			{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Yes."}]}]}`,
		`{"role":"assistant","content":[{"type":"thinking","thinking":"Hm.","signature":"x"},
			{"type":"redacted_thinking","data":"x"},{"type":"text","text":"Yes."}]}`,
		`{"output":{"message":{"role":"assistant","content":[{"reasoningContent":{"reasoningText":{"text":"Hm."}}},
			{"text":"Yes."}]}}}`,
		`{"candidates":[{"content":{"parts":[{"text":"Hm.","thought":true},{"text":"Yes."}]}}]}`,
		`[{"candidates":[{"content":{"parts":[{"text":"Hm.","thought":true}]}}]},
			{"candidates":[{"content":{"parts":[{"text":"Ye"}]}}]},{"candidates":[{"content":{"parts":[{"text":"s."}]}}]}]`,
		`[{"type":"reasoning","text":"Hm."},{"type":"text","text":"Yes."}]`,
		"<think>\nHm.\n</think>\n\nYes.",
	} {
		var said, thought string
		for _, m := range parse.Reply(body) {
			said, thought = said+m.Text, thought+m.Reasoning
		}
		if said != "Yes." || thought != "Hm." {
			t.Errorf("said %q and thought %q in %s", said, thought, body)
		}
	}
}

func TestStructuredOutputStaysWhole(t *testing.T) {
	for _, text := range []string{
		`{"title":"A","content":"B"}`, `{"role":"admin","id":7}`, `{"type":"file","name":"a.go"}`, `["a","b"]`,
		`[{"text":"a tweet","likes":3}]`, `[{"type":"file","name":"a.go","url":"http://x"}]`, `{"choices":["a","b"]}`,
		`{"output":"42"}`, `[1] is a footnote`, `{"parts":["bolt","nut"],"total":2}`, `{"type":"phone_call","at":3}`,
		`{"type":"message","content":"hello","to":"Ann"}`,
	} {
		if diff := cmp.Diff(parse.Said("assistant", text), parse.Reply(text)); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestAttachmentsLeaveAMarkAndNoBytes(t *testing.T) {
	for block, mark := range map[string]string{
		`{"type":"uri","modality":"image","uri":"gs://b/t.png"}`:                             "[image: gs://b/t.png]",
		`{"type":"blob","modality":"audio","mime_type":"audio/wav","content":"AAAA"}`:        "[audio: audio/wav]",
		`{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}`:              "[image: image/png]",
		`{"type":"input_image","image_url":"https://x/t.png"}`:                               "[image: https://x/t.png]",
		`{"type":"input_file","filename":"a.pdf","file_data":"AAAA"}`:                        "[file: a.pdf]",
		`{"type":"file","file":{"file_id":"file-1"}}`:                                        "[file: file-1]",
		`{"type":"image","source":{"type":"base64","media_type":"image/gif","data":"AAAA"}}`: "[image: image/gif]",
		`{"document":{"format":"pdf","name":"terms","source":{"bytes":"AAAA"}}}`:             "[file: terms]",
		`{"video":{"format":"mp4","source":{"s3Location":{"uri":"s3://b/v"}}}}`:              "[video: s3://b/v]",
		`{"inlineData":{"mimeType":"image/png","data":"AAAA"}}`:                              "[image: image/png]",
	} {
		got, _ := new(parse.Memo).Prompt(`[{"role":"user","content":[` + block + `]}]`)
		if diff := cmp.Diff(messages{{Role: "user", Text: mark, Opaque: true}}, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", block, diff)
		}
	}
}

func TestHostedToolsKeepTheirResults(t *testing.T) {
	for body, want := range map[string]parse.ToolRequest{
		`[{"role":"assistant","parts":[{"type":"server_tool_call","id":"s","name":"search","server_tool_call":{"q":1}},
			{"type":"server_tool_call_response","id":"s","server_tool_call_response":{"r":2}}]}]`: {
			ID: "s", Name: "search", Arguments: `{"q":1}`, Result: `{"r":2}`,
		},
		`[{"type":"server_tool_use","id":"s","name":"web_search","input":{"q":1}},
			{"type":"web_search_tool_result","tool_use_id":"s","content":[{"url":"u"}]}]`: {
			ID: "s", Name: "web_search", Arguments: `{"q":1}`, Result: `[{"url":"u"}]`,
		},
		`{"output":[{"type":"file_search_call","id":"s","queries":["q"],"results":[{"text":"t","score":1}]}]}`: {
			ID: "s", Name: "file_search", Arguments: `["q"]`, Result: `[{"text":"t","score":1}]`,
		},
		`{"candidates":[{"content":{"parts":[{"executableCode":{"code":"1+1"}},{"codeExecutionResult":{"output":"2"}}]}}]}`: {
			Name: "code_execution", Arguments: "1+1", Result: "2",
		},
		`[{"role":"assistant","parts":[{"type":"tool_call","id":"s","name":"search","builtin":true},
			{"type":"tool_call_response","id":"s","builtin":true,"result":"r"}]}]`: {ID: "s", Name: "search", Result: "r"},
	} {
		want.Hosted = true
		if diff := cmp.Diff(messages{{Role: "assistant", ToolCalls: requests{want}}}, parse.Reply(body)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", body, diff)
		}
	}
}
