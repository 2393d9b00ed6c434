package langfuse_test

import (
	"testing"

	"github.com/synapsee/synapsee/parsers/parsertest"
)

func observation(id, parent uint64, kind, name string, fields map[string]string) parsertest.Event {
	attrs := parsertest.Attrs{"langfuse.observation.type": kind}
	for key, value := range fields {
		attrs["langfuse.observation."+key] = value
	}
	return parsertest.Event{
		Scope: "langfuse-sdk", Name: name, ID: id, Parent: parent, Start: int(id), End: 100 - int(id), Attrs: attrs,
	}
}

func TestEveryFormOfUsage(t *testing.T) {
	// fresh, cache read, cache write, output, reasoning
	for details, want := range map[string][5]int64{
		`{"input":1000,"output":50}`: {1000, 0, 0, 50, 0},
		`{"prompt_tokens":1000,"completion_tokens":50,"prompt_tokens_details":{"cached_tokens":600},
			"completion_tokens_details":{"reasoning_tokens":30}}`: {400, 600, 0, 20, 30},
		`{"input_tokens":1000,"output_tokens":50,"input_tokens_details":{"cached_tokens":600}}`: {400, 600, 0, 50, 0},
		`{"input_tokens":1000,"output_tokens":50,"cache_read_input_tokens":600,
			"cache_creation_input_tokens":100}`: {1000, 600, 100, 50, 0},
		`{"input":400,"input_cached_tokens":600,"output":20,"output_reasoning_tokens":30}`:        {400, 600, 0, 20, 30},
		`{"input":1000,"input_cache_read":600,"output":50,"output_reasoning":30,"total":1050}`:    {400, 600, 0, 20, 30},
		`{"input":400,"input_audio":100,"input_priority":500,"output":50,"total":550}`:            {500, 0, 0, 50, 0},
		`{"input":400,"input_cache_creation":0,"input_ephemeral_5m_input_tokens":70,"output":50}`: {400, 0, 70, 50, 0},
	} {
		facts, _ := parsertest.Parse(t, observation(1, 0, "generation", "g", map[string]string{"usage_details": details}))
		n := facts.Model.Tokens
		if got := [5]int64{n.Fresh, n.CacheRead, n.CacheWrite, n.Output, n.Reasoning}; got != want {
			t.Errorf("%s: got %v, want %v", details, got, want)
		}
	}
}

func TestAStatedCost(t *testing.T) {
	for details, want := range map[string]float64{`{"input":0.25,"output":0.5}`: 0.75, `{"input":0.25,"total":1}`: 1} {
		facts, _ := parsertest.Parse(t, observation(1, 0, "generation", "g", map[string]string{"cost_details": details}))
		if got := facts.Model.GetCostUsd(); got != want {
			t.Errorf("%s: got %v, want %v", details, got, want)
		}
	}
}

func TestAPlainObservedFunctionIsTheAgent(t *testing.T) {
	parsertest.Expect(t, `
		run answer: asked ‹When?›, said ‹At nine.›
		  model m, 0 in, 0 out: asked ‹When?›, said ‹At nine.›
		  tool times [failed]: given ‹{"day": 1}›, error ‹closed›`,
		observation(1, 0, "span", "answer",
			map[string]string{"input": `{"args": [], "kwargs": {"question": "When?"}}`, "output": "At nine."}),
		observation(2, 1, "span", "helper", nil),
		observation(3, 2, "generation", "g", map[string]string{"model.name": "m", "input": "When?", "output": "At nine."}),
		observation(4, 1, "tool", "times",
			map[string]string{"input": `{"args": [], "kwargs": {"day": 1}}`, "level": "ERROR", "status_message": "closed"}),
	)
}
