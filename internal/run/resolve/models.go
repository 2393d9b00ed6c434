package resolve

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
	"time"
)

// mergeRepeatedModels counts a model call once although spans with no key in common report it.
func (r *resolver) mergeRepeatedModels() {
	r.mergeNestedModels()
	r.dissolveModels(func(n *node) bool { return n.Model.Tentative && n.holdsTokens })
	r.mergeTwinModels()
	r.mergeTokenlessTwins()
	r.mergeRequests()
	r.dissolveModels(func(n *node) bool { return n.Model.Aside })
}

// dissolveModels drops the calls that have only reports which prove none.
func (r *resolver) dissolveModels(provesNothing func(*node) bool) {
	for _, c := range r.models {
		if !slices.ContainsFunc(c.nodes, func(n *node) bool { return !provesNothing(n) }) {
			c.dissolve()
		}
	}
}

// mergeNestedModels handles usage that a span repeats from the spans within it.
func (r *resolver) mergeNestedModels() {
	var within map[*node][]*call
	for _, n := range slices.Backward(r.topDown) {
		if n.inModel != n {
			continue
		}
		calls := within[n]
		if n.call != nil {
			calls = settleNested(n.call, calls)
		}
		if n.parent != nil && n.parent.inModel != nil && n.parent.owner == n.owner {
			if within == nil {
				within = map[*node][]*call{}
			}
			within[n.parent.inModel] = append(within[n.parent.inModel], calls...)
		}
	}
}

// settleNested decides whether outer is a call of its own beside those within it, and gives all that remain.
func settleNested(outer *call, inner []*call) []*call {
	inner = slices.DeleteFunc(inner, func(c *call) bool { return c == outer || len(c.nodes) == 0 })
	var counted []*call
	var sum Tokens
	for _, c := range inner {
		if t := c.tokens(); t != (Tokens{}) {
			counted = append(counted, c)
			sum.Add(t)
		}
	}
	own := outer.tokens()
	repeats := own == Tokens{} || own.Generated() == sum.Generated() || own.Input() == sum.Input()
	switch {
	case len(inner) == 0 || (len(counted) > 0 && !repeats):
		return append(inner, outer)
	case len(counted) > 1:
		outer.dissolve()
	case len(counted) == 1:
		counted[0].absorb(outer)
	default: // the last is the attempt that the outer span reports
		slices.MaxFunc(inner, func(a, b *call) int { return compareStarts(a.nodes[0], b.nodes[0]) }).absorb(outer)
	}
	return inner
}

// mergeTwinModels joins what two instrumentations report side by side: the same counts at the same time, or
// nearly so.
func (r *resolver) mergeTwinModels() {
	type counts struct{ input, generated int64 }
	if !slices.ContainsFunc(r.models, func(c *call) bool {
		return len(c.nodes) > 0 && c.nodes[0].Context.Scope != r.byStart[0].Context.Scope
	}) {
		return
	}
	open := map[counts][]*call{}
	for _, c := range r.models {
		t := c.tokens()
		if t.Input() == 0 || r.hasTranscript && c.isOnlyImported() {
			continue
		}
		key, n := counts{t.Input(), t.Generated()}, c.nodes[0]
		running := slices.DeleteFunc(open[key], func(other *call) bool { return other.nodes[0].twinsUntil() <= n.Start })
		twin := slices.IndexFunc(running, func(other *call) bool {
			return !slices.ContainsFunc(other.nodes, func(o *node) bool {
				return o.Context.Scope == n.Context.Scope || (o.Model.Key != 0 && n.Model.Key != 0 && o.IsLog != n.IsLog)
			})
		})
		if twin >= 0 {
			running[twin].absorb(c)
		} else if len(running) < maxTwinCandidates {
			running = append(running, c)
		}
		open[key] = running
	}
}

// twinsUntil is when the last span can start that may be n's twin. A span around a stream may end as soon as the
// stream is made, just before the request is sent, and still get its tokens.
func (n *node) twinsUntil() int64 {
	const slack = int64(250 * time.Millisecond)
	return min(endOf(n.Facts), math.MaxInt64-slack) + slack
}

// mergeTokenlessTwins joins what two instrumentations report side by side where one has no tokens, as with a stream:
// calls of one model that take the same stretch of time.
func (r *resolver) mergeTokenlessTwins() {
	var leads []*node
	for _, c := range r.models {
		if len(c.nodes) > 0 && !c.nodes[0].IsLog && c.tokens() == (Tokens{}) {
			c.nodes[0].tokenless, leads = true, r.byStart
		}
	}
	var open []*node
	for _, n := range leads {
		if n.call == nil || n.inModel != n || n.IsLog || n.call.nodes[0] != n {
			continue
		}
		open = slices.DeleteFunc(open, func(other *node) bool { return endOf(other.Facts) <= n.Start })
		var twin *node
		for _, other := range open {
			if other.mayBeTwinOf(n) && (twin == nil || timeApart(other, n) < timeApart(twin, n)) {
				twin = other
			}
		}
		switch {
		case twin != nil:
			twin.call.absorb(n.call)
		case len(open) < maxTwinCandidates:
			open = append(open, n)
		}
	}
}

// twinSlack, with a fifth of a call's length, is what one instrumentation's span may take beyond the other's.
const twinSlack = int64(25 * time.Millisecond)

func timeApart(a, b *node) int64 {
	starts, ends := a.Start-b.Start, endOf(a.Facts)-endOf(b.Facts)
	return max(starts, -starts) + max(ends, -ends)
}

// mayBeTwinOf takes a span that does not start before n.
func (n *node) mayBeTwinOf(later *node) bool {
	if !n.tokenless && !later.tokenless || n.Context.Service != later.Context.Service || n.Failed != later.Failed ||
		n.owner != nil && later.owner != nil && n.owner != later.owner ||
		n.Model.Key != 0 && later.Model.Key != 0 || !sameModel(n.Model.Model, later.Model.Model) {
		return false
	}
	nested := endOf(later.Facts)-endOf(n.Facts) <= clockSlack || later.Start-n.Start <= clockSlack
	if !nested || timeApart(n, later) > twinSlack+max(n.Duration, later.Duration)/5 {
		return false
	}
	return !slices.ContainsFunc(n.call.nodes, func(a *node) bool {
		return slices.ContainsFunc(later.call.nodes, func(b *node) bool { return a.Context.Scope == b.Context.Scope })
	})
}

// sameModel allows for a provider before a name, and for a date after it.
func sameModel(a, b string) bool {
	a, b = a[strings.LastIndexByte(a, '/')+1:], b[strings.LastIndexByte(b, '/')+1:]
	if len(a) > len(b) {
		a, b = b, a
	}
	rest, found := strings.CutPrefix(b, a)
	return a == "" || found && strings.Trim(rest, "-@0123456789") == ""
}

// requestSlack is how long before a call's reported start its request may be logged.
const requestSlack = int64(time.Second)

// mergeRequests joins what adds to a call but has no key, such as the log of its request, to a call of that run.
func (r *resolver) mergeRequests() {
	isLoose := func(c *call) bool {
		if len(c.nodes) != 1 {
			return false
		}
		n := c.nodes[0]
		return n.Model.Aside && n.Model.Key == 0 && (n.IsLog || n.Context.SessionIsUnit)
	}
	if !slices.ContainsFunc(r.models, isLoose) {
		return
	}
	reports := map[*run][]*node{}
	for _, n := range r.byStart {
		if n.call != nil && n.inModel == n && !n.Model.Aside && n.isExported() {
			reports[n.owner] = append(reports[n.owner], n)
		}
	}
	for _, c := range r.models {
		if !isLoose(c) {
			continue
		}
		aside := c.nodes[0]
		r.seek(modelSearch, aside, aside.Start, aside.Start+requestSlack)
		find := callOfRequest
		if aside.Run.GetEnds() && aside.Context.SessionIsUnit {
			find = callOfAnswer
		}
		if found := find(aside, reports[aside.owner]); found != nil {
			found.call.absorb(c)
		}
	}
}

// callOfRequest gives the report of that model that starts nearest to the request, from some in order of start.
func callOfRequest(request *node, reports []*node) (nearest *node) {
	end := sort.Search(len(reports), func(i int) bool { return reports[i].Start-request.Start > requestSlack })
	distance := func(n *node) int64 { return max(n.Start-request.Start, request.Start-n.Start) }
	var aliased *node // a model that was asked for by an alias answers under another name
	for _, n := range reports[max(0, end-maxTwinCandidates):end] {
		switch {
		case endOf(n.Facts) <= request.Start:
		case n.Model.Model == request.Model.Model:
			if nearest == nil || distance(n) < distance(nearest) {
				nearest = n
			}
		case request.Model.Model != "" && distance(n) <= aliasSlack:
			aliased = n
		}
	}
	nearest = cmp.Or(nearest, aliased)
	// Where calls are logged as they end, and with no duration, the next to end is the one.
	if nearest == nil && end < len(reports) && request.Context.SessionIsUnit && reports[end].Duration == 0 {
		return reports[end]
	}
	return nearest
}

// aliasSlack is how near a call's start must be to that of a request for another model.
const aliasSlack = int64(20 * time.Millisecond)

// callOfAnswer gives the call that a run's answer came from. The answer is logged while that call is under way, or
// just after its end.
func callOfAnswer(answer *node, reports []*node) *node {
	next := sort.Search(len(reports), func(i int) bool { return reports[i].Start >= answer.Start })
	if next > 0 && (next == len(reports) || reports[next].Start-answer.Start > requestSlack) &&
		answer.Start-endOf(reports[next-1].Facts) <= requestSlack {
		return reports[next-1]
	}
	if next < len(reports) {
		return reports[next]
	}
	return nil
}

// maxTwinCandidates keeps thousands of identical calls at one moment from costing their square.
const maxTwinCandidates = 256

// endModelsAtTheirWork cuts short a model's span that lasts through the tools and agents that it asked for.
func (r *resolver) endModelsAtTheirWork() {
	for _, n := range r.byStart {
		if n.parent == nil || n.parent.inModel != n.parent || n.parent.call == nil || (n.inTool != n && !n.isRun()) {
			continue
		}
		if c := n.parent.call; n.Start > c.Start {
			c.End = min(c.End, n.Start)
		}
	}
}
