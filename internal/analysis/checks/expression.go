package checks

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/cost"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/interpreter"

	"github.com/synapsee/synapsee/internal/apitypes"
)

// environments are built when the first check needs them.
var environments = map[apitypes.CheckScope]func() (*cel.Env, error){
	apitypes.EachToolCall:  environment(toolCall),
	apitypes.EachModelCall: environment(modelCall),
	apitypes.EachSession:   environment(nil),
}

// environment declares the variables, of which call has the given kind.
func environment(call *kind) func() (*cel.Env, error) {
	return sync.OnceValues(func() (*cel.Env, error) {
		registry, err := types.NewRegistry()
		if err != nil {
			return nil, err
		}
		options := []cel.EnvOption{
			cel.CustomTypeAdapter(registry), cel.CustomTypeProvider(provider{registry}),
			cel.Variable("session", summary.celType), cel.Variable("before", cel.ListType(toolCall.celType)),
			cel.OptionalTypes(), ext.Strings(), cel.CrossTypeNumericComparisons(true), mixedNumbers(),
			// Otherwise has() is false of arguments that were cut short, and so are no JSON.
			cel.EnableErrorOnBadPresenceTest(true),
			cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), boundedCalls{}),
		}
		if call != nil {
			options = append(options,
				cel.Variable("call", call.celType), cel.Variable("after", cel.ListType(toolCall.celType)))
		}
		return cel.NewEnv(options...)
	})
}

const notBool = "the expression must be true or false, and is of type "

// expression is a compiled when.
type expression struct {
	each    apitypes.CheckScope
	ast     *cel.Ast
	program cel.Program
	// tools, unless nil, are the only ones whose calls it can match.
	tools       []string
	readsScores bool
}

func compile(each apitypes.CheckScope, source string) (*expression, error) {
	env, err := environments[each]()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, mistakeAt(source, first.Location, explain(first.Message, each, textBefore(source, first.Location)))
	}
	if gives := checked.OutputType(); gives.Kind() != types.BoolKind && gives.Kind() != types.DynKind {
		start := common.NewLocation(1, 0)
		return nil, mistakeAt(source, start, notBool+gives.String())
	}
	program, err := env.Program(checked,
		cel.CustomDecoratorV2(meterOperators), cel.CostTracking(callCosts{}), cel.EvalOptions(cel.OptOptimize))
	if err != nil {
		return nil, mistakeAt(source, common.NewLocation(1, 0), err.Error())
	}
	return &expression{
		each: each, ast: checked, program: program, tools: toolsOf(checked.NativeRep().Expr()),
		readsScores: strings.Contains(source, "scores"), // however the field is reached
	}, nil
}

func textBefore(source string, at common.Location) string {
	offset, _ := common.NewTextSource(source).LocationOffset(at)
	runes := []rune(source)
	return strings.TrimSpace(string(runes[:min(max(0, int(offset)), len(runes))]))
}

func mistakeAt(source string, at common.Location, message string) error {
	lines := strings.Split(source, "\n")
	line := min(max(1, at.Line()), len(lines))
	return &Mistake{
		Field: "when", Message: message, Line: line, Column: max(0, at.Column()) + 1,
		Source: strings.ReplaceAll(lines[line-1], "\t", " "),
	}
}

// explain adds to the compiler's message what there is to choose from.
func explain(message string, each apitypes.CheckScope, before string) string {
	message = strings.TrimSuffix(message, " (in container '')")
	undeclared, undefined := strings.HasPrefix(message, "undeclared"), strings.HasPrefix(message, "undefined field")
	switch {
	case strings.HasSuffix(message, "'(double, int)'"):
		return message + ": write the number with a point, as in 3.0"
	case undeclared && each == apitypes.EachSession:
		return message + ": a check of each session has the variables session and before"
	case undeclared:
		return message + ": the variables are call, before, after and session"
	case undefined && strings.HasSuffix(before, "session"):
		return message + ": session has " + summary.names()
	case undefined && strings.HasSuffix(before, "call") && each == apitypes.EachModelCall:
		return message + ": a model call has " + modelCall.names()
	case undefined:
		return message + ": a tool call has " + toolCall.names()
	}
	return message
}

func (k *kind) names() string { return strings.Join(slices.Sorted(maps.Keys(k.fields)), ", ") }

// toolsOf finds call.tool == 'x' or call.tool in ['x', 'y'] among the terms that must all hold. One false term makes
// the whole false in CEL, even if another fails, so other calls need no evaluation.
func toolsOf(e ast.Expr) (tools []string) {
	if e.Kind() != ast.CallKind {
		return nil
	}
	function, args := e.AsCall().FunctionName(), e.AsCall().Args()
	if function == operators.LogicalAnd {
		for i := 0; i < len(args) && tools == nil; i++ {
			tools = toolsOf(args[i])
		}
		return tools
	}
	if len(args) != 2 || args[0].Kind() != ast.SelectKind {
		return nil
	}
	var names []ast.Expr
	switch field := args[0].AsSelect(); {
	case field.FieldName() != "tool" || field.IsTestOnly() || field.Operand().AsIdent() != "call":
	case function == operators.Equals:
		names = args[1:]
	case function == operators.In && args[1].Kind() == ast.ListKind:
		names = args[1].AsList().Elements()
	}
	for _, name := range names {
		literal, is := name.AsLiteral().(types.String)
		if !is {
			return nil
		}
		tools = append(tools, string(literal))
	}
	return tools
}

// apply evaluates the expression for each of its subjects, within one budget for them all.
func (x *expression) apply(v *view, result *Result) {
	subjects := v.subjects(x.each)
	var frame *interpreter.ExecutionFrame
	for i, subject := range subjects {
		if x.tools != nil && subject.named() && !slices.Contains(x.tools, subject.step.Name) {
			continue
		}
		if frame == nil {
			frame, _ = interpreter.NewExecutionFrame(v) // v is an activation
			frame.SetCostTracker(newTracker(v.budget()))
			defer frame.Close()
		}
		v.subject = subject
		value, _, err := x.program.Eval(frame)
		switch {
		case overBudget(err):
			result.Fail(subject.step, len(subjects)-i, "the check costs too much for a session of this size")
			return
		case err != nil && result.Error != nil:
			result.Error.Calls++
		case err != nil:
			result.Fail(subject.step, 1, x.locate(err))
		case value == types.False:
		case value != types.True:
			result.Fail(subject.step, 1, notBool+value.Type().TypeName())
		case subject.step != nil:
			result.Match(subject.step, "")
		case len(v.Steps) > 0:
			result.Match(v.lastStep(), "")
		default:
			result.Fail(nil, 1, "the session matches, but has no model call or tool call that a finding could cite")
		}
	}
}

func overBudget(err error) bool {
	_, cancelled := errors.AsType[interpreter.EvalCancelledError](err)
	_, exceeded := errors.AsType[cost.LimitExceededError](err)
	return cancelled || exceeded
}

// locate puts the position in front of an error of evaluation.
func (x *expression) locate(err error) string {
	message := strings.Replace(err.Error(), "no such overload", "a value has the wrong type", 1)
	if failure, is := errors.AsType[*types.Err](err); is {
		at := x.ast.NativeRep().SourceInfo().GetStartLocation(failure.NodeID())
		if at.Line() > 0 {
			return fmt.Sprintf("when:%d:%d: %s", at.Line(), at.Column()+1, message)
		}
	}
	return message
}
