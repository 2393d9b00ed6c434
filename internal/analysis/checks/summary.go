package checks

import (
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/synapsee/synapsee/internal/analysis/labels"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

var (
	objectType = types.NewMapType(types.StringType, types.DynType)
	objectList = types.NewListType(objectType)
)

// summary has the fields of a session's summary but for its triage and analysis, and what was asked and answered.
var summary = newKind("Session",
	label("id", func(s *resolve.Summary) string { return s.Session }),
	label("runtime", func(s *resolve.Summary) string { return s.Runtime }),
	label("service", func(s *resolve.Summary) string { return s.Service }),
	label("user", func(s *resolve.Summary) string { return s.User }),
	label("environment", func(s *resolve.Summary) string { return s.Environment }),
	label("build", func(s *resolve.Summary) string { return s.Build }),
	label("composition", func(s *resolve.Summary) string { return s.Composition }),
	field{"attributes", types.NewMapType(types.StringType, types.StringType), func(o *object) ref.Val {
		return types.NewStringStringMap(types.DefaultTypeAdapter, labels.Attributes(o.Conversation))
	}},
	field{"placeholder", types.BoolType, func(o *object) ref.Val { return types.Bool(o.Summary().Placeholder) }},
	field{"hidden_by", stringList, func(o *object) ref.Val { return asJSON(page.NotNil(o.HiddenBy())) }},
	field{"scores", objectType, func(o *object) ref.Val {
		if o.scores == nil {
			return unknown{why: "only a server has scores"}
		}
		return types.NewStringInterfaceMap(types.DefaultTypeAdapter, o.scores[o.Summary().Session])
	}},

	total("start", types.TimestampType, func(o *object) any { return apitypes.Time(o.Summary().Start) }),
	total("end", types.TimestampType, func(o *object) any { return apitypes.Time(o.Summary().End) }),
	total("duration_ms", types.DoubleType, func(o *object) any {
		return apitypes.Milliseconds(o.Summary().End - o.Summary().Start)
	}),
	total("agents", stringList, func(o *object) any { return o.figures().Agents }),
	total("models", stringList, func(o *object) any {
		models := page.Map(o.Summary().Models, func(use resolve.ModelUse) string { return use.Model })
		slices.Sort(models)
		return slices.DeleteFunc(slices.Compact(models), func(name string) bool { return name == "" })
	}),
	total("tools", objectList, func(o *object) any { return asJSON(o.figures().Tools) }),
	total("delegations", objectList, func(o *object) any { return asJSON(o.figures().Delegations) }),
	total("model_calls", types.IntType, func(o *object) any { return o.figures().ModelCalls }),
	total("failed_model_calls", types.IntType, func(o *object) any { return o.figures().FailedModelCalls }),
	total("input_tokens", types.IntType, func(o *object) any { return o.figures().InputTokens }),
	total("output_tokens", types.IntType, func(o *object) any { return o.figures().OutputTokens }),
	total("tokens", objectType, func(o *object) any { return asJSON(o.figures().Tokens) }),
	total("errors", types.IntType, func(o *object) any { return o.figures().Errors }),
	total("events", types.IntType, func(o *object) any { return o.figures().Events }),
	total("cost_usd", types.DynType, func(o *object) any { return asJSON(o.cost().USD) }),
	total("unpriced_calls", types.IntType, func(o *object) any { return o.cost().Unpriced }),

	total("title", types.StringType, func(o *object) any {
		if len(o.Requests) == 0 {
			return o.lacks("the user's requests")
		}
		return labels.Title(o.Requests[0].Text)
	}),
	total("requests", stringList, func(o *object) any {
		if len(o.Requests) == 0 {
			return o.lacks("the user's requests")
		}
		return page.Map(o.Requests, func(r conversation.Request) string { return r.Text.Body })
	}),
	total("answer", types.StringType, func(o *object) any { return o.answer() }),
)

func label(name string, read func(*resolve.Summary) string) field {
	return field{name, types.StringType, func(o *object) ref.Val { return types.String(read(o.Summary())) }}
}

// total is a field that a part of the session does not tell.
func total(name string, celType *types.Type, read func(*object) any) field {
	return field{name, celType, func(o *object) ref.Val {
		if o.Partial {
			return errPartial
		}
		value := read(o)
		if ready, is := value.(ref.Val); is {
			return ready
		}
		return types.DefaultTypeAdapter.NativeToValue(value)
	}}
}

func (v *view) figures() apitypes.Figures { return apitypes.FiguresOf(v.Summary()) }

func (v *view) cost() pricing.Cost {
	var bill pricing.Bill
	bill.AddAll(v.Prices, v.Summary())
	return bill.Cost()
}

// answer is the last turn's. It is empty if the telemetry has replies, and the turn ended without one.
func (v *view) answer() ref.Val {
	if last := v.lastStep(); last != nil {
		if last.Answers() {
			return types.String(last.Said.Body)
		}
		if answer := last.Run.Root().Answer; !answer.Empty() || len(v.Requests) > 0 && (last.IsCall() || last.Failed) {
			return types.String(answer.Body)
		}
	}
	return v.lacks("the answer")
}
