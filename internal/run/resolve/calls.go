package resolve

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/proto/pb"
)

// call is all the reports of one model call, or of one tool call or message.
type call struct {
	Step
	nodes []*node
	owner *run
	// handedOff says that what might have been a tool call turned out to be a delegation.
	handedOff bool
	// usage is that of the whole run, which a model call stands for if nothing else reports tokens.
	usage *pb.ModelCall
}

// gatherCalls merges the reports of each call, and gives it a run.
func (r *resolver) gatherCalls() {
	r.models = r.groupReports(ofModelCall, func(n *node) (uint64, bool) {
		return n.Model.GetKey(), n.Model != nil && n.inTool != n
	})
	r.tools = r.groupReports(ofToolCall, func(n *node) (uint64, bool) { return n.Tool.GetKey(), n.inTool == n })
	r.mergeNestedTools()
	r.mergeRepeatedModels()
	if r.hasTranscript {
		r.mergeImportedCalls()
	}
	for _, calls := range []*[]*call{&r.models, &r.tools} {
		*calls = slices.DeleteFunc(*calls, func(c *call) bool { return len(c.nodes) == 0 })
		for _, c := range *calls {
			r.describeCall(c)
		}
		sortSteps(*calls, func(c *call) *Step { return &c.Step })
	}
	r.endModelsAtTheirWork()
}

// groupReports makes one call of the reports that share a key. Some providers repeat ids, so the
// second report of one kind belongs to a second call.
func (r *resolver) groupReports(of uint64, keyOf func(*node) (key uint64, is bool)) (calls []*call) {
	var byID map[uint64]*call
	var seen map[uint64]uint64
	for _, n := range r.byStart {
		key, is := keyOf(n)
		if !is {
			continue
		}
		id := combine(of, n.key)
		if key != 0 {
			if byID == nil {
				byID, seen = map[uint64]*call{}, map[uint64]uint64{}
			}
			kind := key + uint64(n.Report)
			id = combine(of, key+seen[kind])
			if !n.Model.GetAside() {
				seen[kind]++
			}
			n.call = byID[id]
		}
		if n.call == nil {
			n.call = &call{Step: Step{ID: combine(r.seed, id)}}
			calls = append(calls, n.call)
			if key != 0 {
				byID[id] = n.call
			}
		}
		n.call.nodes = append(n.call.nodes, n)
	}
	return calls
}

func (c *call) absorb(other *call) {
	for _, n := range other.nodes {
		n.call = c
	}
	c.nodes, other.nodes = append(c.nodes, other.nodes...), nil
}

func (c *call) dissolve() {
	for _, n := range c.nodes {
		n.call = nil
	}
	c.nodes = nil
}

// mergeNestedTools joins a tool's span to one for the same tool around it that is of another kind or another service,
// such as an MCP server's to its client's.
func (r *resolver) mergeNestedTools() {
	for _, n := range r.topDown {
		if n.Tool == nil || n.parent == nil || n.parent.inTool == nil || n.parent.owner != n.owner {
			continue
		}
		outer := n.parent.inTool
		if outer.call == n.call || outer.Tool == nil || !namesTool(outer.Tool.Name, n.Tool.Name) {
			continue
		}
		if outer.Context.Service != n.Context.Service ||
			outer.Report != n.Report && (outer.Tool.Key == 0 || n.Tool.Key == 0) {
			outer.call.absorb(n.call)
		}
	}
}

// namesTool allows for the server's name that a framework puts before that of a tool.
func namesTool(outer, inner string) bool {
	prefix, found := strings.CutSuffix(outer, inner)
	return found && (prefix == "" || inner != "" && strings.ContainsAny(prefix[len(prefix)-1:], "_-.:/"))
}

func (r *resolver) describeCall(c *call) {
	var span *node
	for i, n := range c.nodes {
		if span == nil && !n.IsLog && !n.Tool.GetAside() && !n.Model.GetAside() {
			span = n
		}
		// A transcript has only rough times, and says nothing new of a call that was exported too.
		if n.isExported() || c.nodes[0].isImported() {
			// An event that names its run knows better than one that inherits it.
			if n.owner != nil && (c.owner == nil || n.Run != nil) {
				c.owner = n.owner
			}
			c.cover(n.Facts, i == 0)
		}
		c.TraceID = cmp.Or(c.TraceID, n.traceID())
		c.Failed = c.Failed || n.Failed || n.Tool.GetDenied()
		c.Reports = append(c.Reports, n.Facts)
	}
	if c.owner == nil {
		c.owner, c.Guessed = r.guessedRun(c.nodes[0]), true
	}
	c.owner.works, c.Evaluates = true, c.nodes[0].inEvaluation
	c.show(span)
	if span != nil {
		c.cover(span.Facts, true)
	}
}

func (c *call) toolName() (name string) {
	for _, n := range c.nodes {
		if n.Tool.GetName() != "" && !n.Tool.Vague {
			return n.Tool.Name
		}
		name = cmp.Or(name, n.Tool.GetName())
	}
	return name
}

// toolCall is nil for a message that is not also a tool call.
func (c *call) toolCall() *ToolCall {
	if c.handedOff || !slices.ContainsFunc(c.nodes, func(n *node) bool { return n.Tool != nil }) {
		return nil
	}
	denied := slices.ContainsFunc(c.nodes, func(n *node) bool { return n.Tool.GetDenied() })
	return &ToolCall{Step: c.Step, Run: c.owner.Run, Tool: cmp.Or(c.toolName(), unknown), Denied: denied}
}

func (c *call) modelCall() *ModelCall {
	if c.usage != nil {
		summed := call{Step: c.Step, owner: c.owner, nodes: slices.Clip(c.nodes)}
		summed.nodes = append(summed.nodes, &node{Facts: &pb.Facts{Model: c.usage}})
		m := summed.modelCall()
		m.Summed = true
		m.Rate, m.Special = summed.rate(m)
		return m
	}
	m := &ModelCall{Step: c.Step, Run: c.owner.Run, Tokens: c.tokens()}
	for _, n := range c.nodes {
		m.Model = cmp.Or(m.Model, n.Model.Model)
		if cost := n.Model.CostUsd; m.CostUSD == nil && cost != nil && *cost >= 0 && *cost < math.MaxInt32 {
			m.CostUSD = cost
		}
	}
	m.Rate, m.Special = c.rate(m)
	// A span may fail on account of a tool within it, after the model has answered.
	if m.Tokens.Generated() > 0 && slices.ContainsFunc(c.nodes, func(n *node) bool { return n.holdsFailure }) {
		m.Failed = false
	}
	return m
}

// tokens are those of the report that counts the most, and then of the one that tells the most buckets apart.
func (c *call) tokens() (best Tokens) {
	for _, n := range c.nodes {
		t := tokensOf(n.Model.Tokens)
		if cmp.Or(cmp.Compare(t.Input()+t.Generated(), best.Input()+best.Generated()),
			cmp.Compare(best.Fresh+best.Output, t.Fresh+t.Output)) > 0 {
			best = t
		}
	}
	return best
}

func tokensOf(t *pb.Tokens) Tokens {
	return Tokens{
		Fresh: t.GetFresh(), CacheRead: t.GetCacheRead(), CacheWrite: t.GetCacheWrite(), Output: t.GetOutput(),
		Reasoning: t.GetReasoning(),
	}
}
