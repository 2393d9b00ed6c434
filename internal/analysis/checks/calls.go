package checks

import (
	"cmp"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

var stringList = types.NewListType(types.StringType)

// ofAnyCall are the fields that tool calls and model calls share.
var ofAnyCall = []field{
	{"agent", types.StringType, func(o *object) ref.Val { return types.String(o.step.Agent.Name) }},
	{"step", types.IntType, func(o *object) ref.Val { return types.Int(o.step.N) }},
	{"turn", types.IntType, func(o *object) ref.Val { return types.Int(o.step.Turn) }},
	{"request", types.StringType, func(o *object) ref.Val { return o.text(o.step.Request.Body, "the user's request") }},
	{"text", types.StringType, (*object).output},
	{"result", types.DynType, func(o *object) ref.Val { return parsedIfKnown(o.output()) }},
	{"failed", types.BoolType, func(o *object) ref.Val { return o.ending(types.Bool(o.step.Failed || o.step.Denied)) }},
	{"error", types.StringType, func(o *object) ref.Val {
		if !o.step.Failed {
			return o.ending(types.String(""))
		}
		return o.text(o.step.Error, "the error's message")
	}},
	{"duration_ms", types.DoubleType, func(o *object) ref.Val {
		if o.step.Inferred {
			return o.lacks("the call's duration")
		}
		return types.Double(apitypes.Milliseconds(o.step.Span.End - o.step.Span.Start))
	}},
}

var toolCall = newKind("ToolCall", slices.Concat(ofAnyCall, []field{
	{"tool", types.StringType, (*object).name},
	{"arguments", types.DynType, func(o *object) ref.Val {
		return parsedIfKnown(o.text(argumentsOf(o.step), "the call's arguments"))
	}},
	{"denied", types.BoolType, func(o *object) ref.Val { return o.ending(types.Bool(o.step.Denied)) }},
})...)

var modelCall = newKind("ModelCall", slices.Concat(ofAnyCall, []field{
	{"model", types.StringType, (*object).name},
	{"tools", stringList, func(o *object) ref.Val {
		var names []ref.Val
		for _, call := range o.step.Calls {
			names = append(names, types.String(call.Name))
		}
		return listOf(names)
	}},
	{"input_tokens", types.IntType, func(o *object) ref.Val { return o.tokens(o.step.Tokens.Input()) }},
	{"output_tokens", types.IntType, func(o *object) ref.Val { return o.tokens(o.step.Tokens.Generated()) }},
	{"cost_usd", types.DynType, func(o *object) ref.Val { return asJSON(o.Prices.OfCall(o.step.Span.Model)) }},
})...)

// lacks gives the unknown for what the telemetry does not have, with the settings that might reveal it.
func (v *view) lacks(what string) ref.Val {
	why := "the telemetry does not have " + what
	if settings := v.HiddenBy(); len(settings) > 0 {
		why += "; the runtime sends more with " + strings.Join(settings, " and ")
	}
	return unknown{why: why}
}

func (v *view) text(body, what string) ref.Val {
	if body == "" {
		return v.lacks(what)
	}
	return types.String(body)
}

func parsedIfKnown(value ref.Val) ref.Val {
	if text, known := value.(types.String); known {
		return parsed(string(text))
	}
	return value
}

func (o *object) named() bool { return o.step.Name != "" && o.step.Name != conversation.UnnamedTool }

func (o *object) name() ref.Val {
	if !o.named() {
		return o.lacks("the name of what was called")
	}
	return types.String(o.step.Name)
}

// ending gives a value that is known only of a call that is known to have been made.
func (o *object) ending(value ref.Val) ref.Val {
	if onlyRequested(o.step) {
		return o.lacks("what came of the call")
	}
	return value
}

func (o *object) tokens(count int64) ref.Val {
	if o.step.Tokens.Input()+o.step.Tokens.Generated() == 0 && !o.step.Failed {
		return o.lacks("the call's token counts")
	}
	return types.Int(count)
}

// output is a tool's result or a model's reply. It is empty only where the call is known to have given none.
func (o *object) output() ref.Val {
	s := o.step
	body := cmp.Or(s.Result.Body, s.Said.Body)
	switch {
	case body != "", s.Denied, s.Embeds, s.Failed && s.Kind == conversation.ModelCall:
		return types.String(body)
	case s.Kind == conversation.ToolCall && s.Failed:
		return o.text(s.Error, "the call's result")
	case s.Kind == conversation.ToolCall:
		return o.lacks("the call's result")
	case len(s.Calls) > 0 && len(s.Prompt) > 0 && !s.Redacted: // it asked for tools, and said nothing
		return types.String("")
	}
	return o.lacks("the model's reply")
}

// argumentsOf gives those that the tool got. Some runtimes report them as a bare value or in Python's notation, and
// then the model's request has them as JSON.
func argumentsOf(s *conversation.Step) string {
	got := strings.TrimSpace(s.Verbatim.Arguments)
	if got == "" || got != s.Arguments.Body && s.Arguments.IsJSON() && !isObject(got) {
		return s.Arguments.Body
	}
	return got
}
