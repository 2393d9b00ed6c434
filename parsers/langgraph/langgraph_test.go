package langgraph_test

import (
	"fmt"
	"testing"

	"github.com/synapsee/synapsee/parsers/parsertest"
)

type (
	event = parsertest.Event
	attrs = parsertest.Attrs
)

// span is OpenInference's. Every node is at step 1, as in parallel branches.
func span(id, parent uint64, kind, name, namespace string) event {
	metadata := fmt.Sprintf(`{"thread_id":"t","langgraph_step":1,"langgraph_checkpoint_ns":%q}`, namespace)
	return event{
		Scope: "openinference.instrumentation.langchain", Name: name, ID: id, Parent: parent, Start: int(id), End: 100 - int(id),
		Attrs: attrs{"openinference.span.kind": kind, "metadata": metadata, "llm.model_name": "m"},
	}
}

func TestParallelBranchesAreSiblings(t *testing.T) {
	parsertest.Expect(t, `
		composition team: left, right
		run left
		  model m, 0 in, 0 out
		run right
		  model m, 0 in, 0 out`,
		span(1, 0, "CHAIN", "team", ""),
		span(2, 1, "CHAIN", "left", "left:1"), span(3, 1, "CHAIN", "right", "right:2"),
		span(4, 2, "LLM", "ChatOpenAI", "left:1|model:3"), span(5, 3, "LLM", "ChatOpenAI", "right:2|model:4"))
}

func TestControlFlowIsNoFailure(t *testing.T) {
	for _, c := range []struct {
		status, exceptionType, exceptionMessage string
		failed                                  bool
	}{
		{"GraphInterrupt((Interrupt(value='Sure?'),))", "", "", false},
		{"(Interrupt(value='Sure?'),)", "langgraph.errors.GraphInterrupt", "", false},
		{" ", "Exception", "ParentCommand(Command(graph='__parent__'))", false},
		{"\n\nParentCommand\n    at ToolNode.run", "", "", false},
		{"[{\"value\":\"Sure?\"}]\n\nGraphInterrupt: [{\"value\":\"Sure?\"}]\n    at interrupt", "", "", false},
		{"ValueError('no GraphInterrupt was expected')", "ValueError", "", true},
		{"Recursion limit of 25 reached", "langgraph.errors.GraphRecursionError", "", true},
	} {
		e := span(1, 0, "CHAIN", "review", "review:1")
		e.Error, e.Noted = c.status, []event{{Name: "exception", Attrs: attrs{"exception.type": c.exceptionType, "exception.message": c.exceptionMessage}}}
		if facts, _ := parsertest.Parse(t, e); facts.Failed != c.failed {
			t.Errorf("%+v: failed is %v", c, facts.Failed)
		}
	}
}

func TestATransferOfMoneyIsNoHandoff(t *testing.T) {
	parsertest.Expect(t, `
		run banker
		  tool transfer_to_savings`,
		span(1, 0, "CHAIN", "banker", ""), span(2, 1, "CHAIN", "tools", "tools:1"), span(3, 2, "TOOL", "transfer_to_savings", "tools:1"))
}
