package graph

import (
	"math"
	"strings"
)

// FalkorDB checks a query's time and memory only between rows, so one expression such as range(0, 10000000000)
// can take the server down. growth estimates from a query's text how many items each expression can make.

const (
	maxItems = 5_000_000
	// collectedItems is what a list of the graph's own data is taken to hold.
	collectedItems = 10_000
	bytesPerItem   = 16
)

var (
	errGrowth = &QueryError{
		"an expression could build a value of millions of items: use UNWIND in place of nested lists and loops",
	}
	errRange  = &QueryError{"the bounds of range() must be whole numbers, parameters, size() or length()"}
	errReduce = &QueryError{
		"the body of reduce() may use its accumulator once, and no loop or function that makes text longer",
	}
)

type growth struct {
	tokens []string
	at     int
	sizes  map[string]float64 // of aliases, and of parameters with their $
	params params
	// accumulator is the variable of the reduce() whose body is being read, and uses counts it there.
	accumulator string
	uses        int
	// spent adds up the work that left only a small result.
	spent float64
	err   error
}

func checkGrowth(tokens []string, parameters params) error {
	g := growth{tokens: tokens, sizes: map[string]float64{}, params: parameters}
	for name, value := range parameters {
		name, encoded := "$"+name, string(must(appendValue(nil, value, 0)))
		g.sizes[name] = float64(1 + strings.Count(encoded, ",") + len(encoded)/bytesPerItem)
	}
	for g.at < len(tokens) {
		g.list()
	}
	return g.err
}

func (g *growth) peek(offset int) string {
	if at := g.at + offset; at >= 0 && at < len(g.tokens) {
		return g.tokens[at]
	}
	return ""
}

func (g *growth) next() string {
	g.at++
	return g.peek(-1)
}

// list reads up to and past a closing bracket, and gives the sum and the product of the parts' sizes.
func (g *growth) list() (sum, product float64) {
	for product = 1; ; {
		size := g.expression()
		sum, product = sum+size, product*max(1, size)
		if end := g.next(); !separators[end] {
			return sum, product
		}
	}
}

// expression adds up the sizes of all that stands before the next separator.
func (g *growth) expression() (size float64) {
	for g.at < len(g.tokens) && !separators[g.peek(0)] && !closers[g.peek(0)] {
		switch token := g.next(); {
		case token == "[" && g.peek(1) == "in":
			size += g.loop()
		case token == "(" || token == "[" || token == "{":
			sum, _ := g.list()
			size += sum
		case token == "as":
			name := g.next()
			g.sizes[name], size = max(g.sizes[name], size), 0
		case len(token) == 1 && !isWord(token):
		case g.peek(0) == "(" && isWord(token):
			g.at++
			size += g.call(token)
		case token == g.accumulator:
			g.uses++
		default:
			size += max(float64(1+len(token)/bytesPerItem), g.sizes[token])
		}
		if size > maxItems {
			g.fail(errGrowth)
		}
	}
	return size
}

func (g *growth) fail(err error) {
	if g.err == nil {
		g.err = err
	}
}

// call reads a function's arguments, and gives the size of its result.
func (g *growth) call(name string) float64 {
	switch name {
	case "range":
		return g.bounds()
	case "any", "all", "none", "single":
		if g.peek(1) == "in" {
			return g.scalar(g.loop())
		}
	case "reduce":
		return g.reduce()
	}
	sum, product := g.list()
	switch name {
	case "size", "length", "count", "sum", "avg":
		return g.scalar(sum)
	case "collect":
		return max(sum, collectedItems)
	case "replace", "replaceregex", "join", "matchregex":
		return g.amplified(product * bytesPerItem)
	case "split", "tojson", "tostring":
		return g.amplified(sum * bytesPerItem)
	}
	return sum
}

// scalar is the size of a small result of so much work.
func (g *growth) scalar(work float64) float64 {
	if work > maxItems {
		g.fail(errGrowth)
	}
	g.spent += work
	return 1
}

// body reads the body of a loop over source, and gives the size of all its results.
func (g *growth) body(source float64) float64 {
	before := g.spent
	size, _ := g.list()
	g.scalar(source * (g.spent - before))
	return source * max(1, size)
}

// amplified is for what, applied to an accumulator, would grow it exponentially.
func (g *growth) amplified(size float64) float64 {
	if g.accumulator != "" {
		g.fail(errReduce)
	}
	return size
}

// loop reads "x IN list WHERE test | body" and its closing bracket.
func (g *growth) loop() float64 {
	g.at += 2
	size := g.expression()
	if end := g.next(); separators[end] {
		size = g.body(size)
	}
	return g.amplified(size)
}

// reduce reads "total = start, x IN list | body" and its closing bracket.
func (g *growth) reduce() float64 {
	name := g.peek(0)
	start := g.amplified(g.expression())
	g.at += 3
	source := g.expression()
	g.at++
	g.accumulator, g.uses = name, 0
	size := g.body(source)
	g.accumulator = ""
	if g.uses > 1 {
		g.fail(errReduce)
	}
	return start + size
}

// bounds reads the arguments of range().
func (g *growth) bounds() (size float64) {
	for token := g.next(); token != ")"; token = g.next() {
		switch number, isNumber := numberOf(token, g.params); {
		case isNumber:
			size += math.Abs(number)
		case (token == "size" || token == "length") && g.next() == "(":
			sum, _ := g.list()
			size += sum * bytesPerItem
		case token != "," && token != "+" && token != "-":
			g.fail(errRange)
			return 0
		}
	}
	return size
}
