package checks

import (
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/cost"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// Cost is counted and not timed, so that the same events give the same record. A unit is about one field read, one
// comparison or bytesPerUnit of text. A check's budget grows with the session, as the analysis's own cost does.
const (
	baseBudget    = 20_000
	budgetPerStep = 2000
	maxBudget     = 2_000_000
	bytesPerUnit  = 32
	// maxLiteral bounds what is looked for or put in by a function that takes time for each pair of characters.
	maxLiteral = 100
)

func (v *view) budget() uint64 {
	if v.size == 0 {
		v.size = baseBudget + budgetPerStep*len(v.Steps)
		for _, text := range v.Texts {
			v.size += len(text.Body) / 2
		}
	}
	return uint64(min(v.size, maxBudget))
}

var blankTracker = sync.OnceValue(func() *cost.Tracker {
	tracker, _ := cost.NewTracker(callCosts{}) // only an option can fail
	return tracker
})

func newTracker(budget uint64) *cost.Tracker {
	tracker, _ := blankTracker().Clone() // which never fails
	tracker.Limit = &budget
	return tracker
}

// callCosts charges by the values at hand. CEL's own model goes by static types, and JSON has none.
type callCosts struct{}

func (callCosts) CallCost(function, _ string, args []ref.Val, result ref.Val) *uint64 {
	var units uint64
	switch function {
	case overloads.StartsWith, overloads.EndsWith:
		units = length(args[1])
	case operators.Equals, operators.NotEquals:
		units = lesserWeight(args[0], args[1])
	case operators.In:
		units = length(args[0])
		if _, scanned := args[1].(traits.Lister); scanned {
			units = weight(args[1], maxBudget)
		}
	case operators.Add:
		units = length(args[0]) + length(args[1])
		if list, is := args[1].(traits.Lister); is {
			units = uint64(list.Size().(types.Int))
		}
	case "split":
		units = length(args[0]) + weight(result, maxBudget)
	default:
		units = length(result)
		for _, arg := range args {
			units += length(arg)
		}
	}
	if units == 0 {
		return &oneUnit
	}
	return new(1 + units)
}

var oneUnit uint64 = 1

// length is that of a text, in units.
func length(v ref.Val) uint64 {
	switch v := v.(type) {
	case types.String:
		return uint64(len(v) / bytesPerUnit)
	case types.Bytes:
		return uint64(len(v) / bytesPerUnit)
	}
	return 0
}

// weight is a value's size at any depth, in units. It stops counting past the limit, since a list that holds another
// many times over is cheap to build.
func weight(v ref.Val, limit uint64) (units uint64) {
	switch v := v.(type) {
	case *types.Optional:
		if v.HasValue() {
			return weight(v.GetValue(), limit)
		}
	case traits.Iterable:
		byKey, isMap := v.(traits.Mapper)
		for items := v.Iterator(); units < limit && items.HasNext() == types.True; {
			item := items.Next()
			if isMap {
				units += weight(byKey.Get(item), limit-units)
			}
			units += 1 + weight(item, limit-min(limit, units))
		}
		return units
	}
	return length(v)
}

// lesserWeight bounds what it takes to compare two values, and takes no more than some times that itself.
func lesserWeight(a, b ref.Val) uint64 {
	for limit := uint64(16); ; limit *= 4 {
		lesser := min(weight(a, limit), weight(b, limit))
		if lesser < limit || limit > maxBudget {
			return lesser
		}
	}
}

// boundedCalls refuses the calls of which a single one could take any time or memory, before its cost is counted.
type boundedCalls struct{}

func (boundedCalls) Name() string { return "synapsee.bounded_calls" }

func (boundedCalls) Validate(_ *cel.Env, _ cel.ValidatorConfig, checked *ast.AST, issues *cel.Issues) {
	for _, e := range ast.MatchDescendants(ast.NavigateAST(checked), ast.KindMatcher(ast.CallKind)) {
		function, args := e.AsCall().FunctionName(), e.AsCall().Args()
		short := func(arg ast.Expr) {
			literal, is := arg.AsLiteral().(types.String)
			if !is || len(literal) > maxLiteral {
				issues.ReportErrorAtID(arg.ID(),
					"%s takes a text in quotes here, of at most %d bytes", function, maxLiteral)
			}
		}
		switch function {
		case "format", "join":
			issues.ReportErrorAtID(e.ID(), "%s is not available, since its cost has no bound", function)
		case "indexOf", "lastIndexOf":
			short(args[0])
		case "replace":
			short(args[1])
		case overloads.Matches:
			last := args[len(args)-1]
			source, is := last.AsLiteral().(types.String)
			if !is {
				issues.ReportErrorAtID(last.ID(), "matches takes a pattern in quotes")
			} else if _, err := compilePattern(string(source)); err != nil {
				issues.ReportErrorAtID(last.ID(), "%s", err)
			}
		}
	}
}
