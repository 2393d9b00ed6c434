package checks

import (
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/pricing"
)

// Session is what checks are applied to.
type Session struct {
	*conversation.Conversation
	Prices *pricing.Table
	// Partial says that the Conversation is only some of the session, so what came before or after a call is not known.
	Partial bool
}

// view is a session as expressions see it. All checks share what it has worked out.
type view struct {
	Session
	scores                       map[string]map[string]any
	toolCalls, modelCalls, whole []*object
	// subject is the call that is being checked, or the session.
	subject *object

	// size is worked out on demand.
	size int
}

func newView(s Session, scores map[string]map[string]any) *view {
	s.Read()
	v := &view{Session: s, scores: scores}
	called := toolCallsOf(s.Conversation)
	calls := make([]ref.Val, len(called))
	for _, step := range s.Steps {
		at := len(v.toolCalls)
		switch {
		case at < len(called) && step == called[at]:
			o := &object{kind: toolCall, view: v, step: step, earlier: calls[:at], later: calls[at+1:]}
			calls[at] = o
			v.toolCalls = append(v.toolCalls, o)
		case step.Kind == conversation.ModelCall:
			o := &object{kind: modelCall, view: v, step: step, earlier: calls[:at], later: calls[at:]}
			v.modelCalls = append(v.modelCalls, o)
		}
	}
	v.whole = []*object{{kind: summary, view: v, earlier: calls}}
	return v
}

// toolCallsOf gives those that checks see. Where the runtime reports its tool calls, a model's request that has neither
// a report nor a result was not carried out.
func toolCallsOf(c *conversation.Conversation) (calls []*conversation.Step) {
	reported := slices.ContainsFunc(c.Steps, func(s *conversation.Step) bool {
		return s.Kind == conversation.ToolCall && !s.Inferred
	})
	for _, s := range c.Steps {
		if s.Kind == conversation.ToolCall && (!reported || !onlyRequested(s)) {
			calls = append(calls, s)
		}
	}
	return calls
}

func onlyRequested(s *conversation.Step) bool { return s.Inferred && !s.Hosted && s.Result.Empty() }

// lastStep is where the session ended, or nil.
func (v *view) lastStep() *conversation.Step {
	if len(v.Steps) == 0 {
		return nil
	}
	return conversation.LastOf(v.Steps)
}

func (v *view) subjects(each apitypes.CheckScope) []*object {
	switch each {
	case apitypes.EachToolCall:
		return v.toolCalls
	case apitypes.EachModelCall:
		return v.modelCalls
	}
	return v.whole
}

var errPartial = unknown{why: "only a part of the session was analysed"}

// ResolveName and Parent make it an activation, which gives an expression its variables.
func (v *view) ResolveName(name string) (any, bool) {
	switch {
	case name == "call":
		return v.subject, true
	case name == "session":
		return v.whole[0], true
	case name != "before" && name != "after":
		return nil, false
	case v.Partial:
		return types.WrapErr(errPartial), true
	case name == "before":
		return listOf(v.subject.earlier), true
	}
	return listOf(v.subject.later), true
}

func (v *view) Parent() interpreter.Activation { return nil }
