package checks

import (
	"math"
	"strconv"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

// These take the place of some of CEL's own operators. They count their cost before they run, not after; they name
// the types that do not fit; and they let 2 stand for 2.0, since JSON does not tell the two apart.
var binaryOperators = map[string]func(a, b ref.Val) ref.Val{
	operators.Equals:        types.Equal,
	operators.NotEquals:     func(a, b ref.Val) ref.Val { return types.Bool(types.Equal(a, b) != types.True) },
	operators.In:            contains,
	operators.Less:          comparison(func(order types.Int) bool { return order < 0 }),
	operators.LessEquals:    comparison(func(order types.Int) bool { return order <= 0 }),
	operators.Greater:       comparison(func(order types.Int) bool { return order > 0 }),
	operators.GreaterEquals: comparison(func(order types.Int) bool { return order >= 0 }),
	operators.Add:           arithmetic(traits.Adder.Add),
	operators.Subtract:      arithmetic(traits.Subtractor.Subtract),
	operators.Multiply:      arithmetic(traits.Multiplier.Multiply),
	operators.Divide:        arithmetic(traits.Divider.Divide),
}

func contains(item, among ref.Val) ref.Val {
	if container, is := among.(traits.Container); is {
		return container.Contains(item)
	}
	return types.NewErr("in needs a list or a map, and got %s", among.Type().TypeName())
}

func comparison(holds func(order types.Int) bool) func(a, b ref.Val) ref.Val {
	return func(a, b ref.Val) ref.Val {
		if comparer, is := a.(traits.Comparer); is {
			if order, is := comparer.Compare(b).(types.Int); is {
				return types.Bool(holds(order))
			}
		}
		return types.NewErr("wrong type: cannot compare %s with %s", a.Type().TypeName(), b.Type().TypeName())
	}
}

func arithmetic[Trait any](do func(Trait, ref.Val) ref.Val) func(a, b ref.Val) ref.Val {
	return func(a, b ref.Val) ref.Val {
		switch {
		case a.Type() == types.IntType && b.Type() == types.DoubleType:
			a = a.ConvertToType(types.DoubleType)
		case a.Type() == types.DoubleType && b.Type() == types.IntType:
			b = b.ConvertToType(types.DoubleType)
		}
		if operand, is := a.(Trait); is {
			return do(operand, b)
		}
		return types.NewErr("wrong type: cannot calculate with %s", a.Type().TypeName())
	}
}

// mixedNumbers lets the type checker know that an int may stand beside a double in arithmetic.
func mixedNumbers() cel.EnvOption {
	return func(env *cel.Env) (_ *cel.Env, err error) {
		for _, operator := range []string{operators.Add, operators.Subtract, operators.Multiply, operators.Divide} {
			env, err = cel.Function(operator,
				cel.Overload(operator+"int_double", []*cel.Type{cel.IntType, cel.DoubleType}, cel.DoubleType),
				cel.Overload(operator+"double_int", []*cel.Type{cel.DoubleType, cel.IntType}, cel.DoubleType))(env)
			if err != nil {
				return nil, err
			}
		}
		return env, nil
	}
}

// toString writes a whole number as JSON has it, where CEL would give 1.234567e+06.
func toString(v ref.Val) ref.Val {
	if number, is := v.(types.Double); is && math.Abs(float64(number)) <= maxExactInteger {
		return types.String(strconv.FormatFloat(float64(number), 'f', -1, 64))
	}
	return v.ConvertToType(types.StringType)
}

// meterOperators is a decorator of the interpreter's plan.
func meterOperators(node interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, is := node.(interpreter.InterpretableCall)
	if !is {
		return node, nil
	}
	function, args := call.Function(), call.Args()
	switch {
	case binaryOperators[function] != nil:
		return &binary{call: call, left: args[0], right: args[1], do: binaryOperators[function]}, nil
	case function == overloads.TypeConvertString:
		convert := func(values ...ref.Val) ref.Val { return toString(values[0]) }
		return interpreter.NewCall(call.ID(), function, call.OverloadID(), args, convert), nil
	case function == overloads.Matches:
		source := args[1].(interpreter.InterpretableConst).Value().(types.String) // see boundedCalls
		compiled, err := compilePattern(string(source))
		return &match{call: call, text: args[0], pattern: compiled}, err
	}
	return node, nil
}

// binary is a node of the plan that applies one of binaryOperators.
type binary struct {
	call        interpreter.InterpretableCall
	left, right interpreter.InterpretableV2
	do          func(a, b ref.Val) ref.Val
}

func (n *binary) ID() int64 { return n.call.ID() }

func (n *binary) Eval(vars interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(vars, n.Exec)
}

func (n *binary) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	left := n.left.Exec(frame)
	if types.IsError(left) {
		return left
	}
	right := n.right.Exec(frame)
	if types.IsError(right) {
		return right
	}
	frame.CostTracker().EvalBinary(frame, n.ID(), n.call, left, right, nil)
	return types.LabelErrNode(n.ID(), n.do(left, right))
}

// match is a node of the plan that looks for a pattern.
type match struct {
	call    interpreter.InterpretableCall
	text    interpreter.InterpretableV2
	pattern *pattern
}

func (n *match) ID() int64 { return n.call.ID() }

func (n *match) Eval(vars interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(vars, n.Exec)
}

func (n *match) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	value := n.text.Exec(frame)
	text, is := value.(types.String)
	if !is {
		return types.LabelErrNode(n.ID(),
			types.ValOrErr(value, "wrong type: matches needs a string, and got %s", value.Type().TypeName()))
	}
	charge := func() { frame.CostTracker().EvalUnary(frame, n.ID(), n.call, value, nil) }
	charge()
	if !n.pattern.mayMatch(string(text)) {
		return types.False
	}
	for range n.pattern.passes {
		charge()
	}
	return types.Bool(n.pattern.MatchString(string(text)))
}
