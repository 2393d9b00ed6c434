package resolve

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

// handoff is one call's delegation to one agent.
type handoff struct {
	call *call
	says *pb.Message
	// to is empty when the runtime hides it.
	to       string
	receiver *run
}

const (
	// clockSlack allows for exporters that round starts to the millisecond.
	clockSlack = int64(3 * time.Millisecond)
	// maxCandidates bounds the search for a receiver, which keeps a huge unit linear.
	maxCandidates = 256
)

// message merges what a call's reports say about a message; it is nil if none does.
func (c *call) message() (says *pb.Message) {
	for _, n := range c.nodes {
		switch m := n.Message; {
		case m == nil:
		case says == nil:
			says = m
		case len(says.To) < len(m.To) || (says.Alias == "" && m.Alias != ""):
			says = m
		}
	}
	return says
}

// matchDelegations pairs each delegation with the run that it started: by nesting where the spans show
// that, or by the run's id, else with the next run of that name, and last those whose name is hidden.
func (r *resolver) matchDelegations() (handoffs []*handoff) {
	var byCall map[*call][]*handoff
	for _, c := range r.tools {
		says := c.message()
		if says == nil || says.Kind != pb.Message_DELEGATION ||
			slices.ContainsFunc(c.nodes, func(n *node) bool { return n.Tool.GetDenied() }) {
			continue
		}
		from := len(handoffs)
		for _, to := range says.To {
			handoffs = append(handoffs, &handoff{call: c, says: says, to: to})
		}
		if len(says.To) == 0 {
			handoffs = append(handoffs, &handoff{call: c, says: says})
		}
		if byCall == nil {
			byCall = map[*call][]*handoff{}
		}
		byCall[c] = handoffs[from:]
	}
	for _, run := range r.runs {
		via := run.via()
		if via == nil {
			continue
		}
		if waiting := byCall[via]; len(waiting) == 1 && waiting[0].receiver == nil {
			waiting[0].deliver(run)
		} else if via.isAgentAsTool(run) {
			h := &handoff{call: via, says: &pb.Message{Tentative: true, Answered: true}, to: run.name}
			handoffs = append(handoffs, h)
			h.deliver(run)
		}
	}
	handoffs = r.appendSpanless(handoffs)
	for _, h := range handoffs {
		run := r.runByKey[parse.Key(h.says.Alias)]
		if run == nil || run.first == nil || !run.first.Context.SessionIsUnit {
			continue
		}
		if h.receiver == nil && run.launch == nil && run != h.call.owner {
			h.deliver(run)
		}
	}
	for _, hidden := range []bool{false, true} {
		for _, h := range handoffs {
			if h.receiver == nil && (h.to == "") == hidden {
				r.findReceiver(h)
			}
		}
	}
	return handoffs
}

// appendSpanless adds the handoffs that only a model's reply shows. Each takes place as that call ends.
func (r *resolver) appendSpanless(handoffs []*handoff) []*handoff {
	for _, model := range r.models {
		at := slices.IndexFunc(model.nodes, func(n *node) bool { return n.Model.HandsTo != "" })
		if at < 0 || model.Failed {
			continue
		}
		c := &call{Step: model.Step, nodes: model.nodes, owner: model.owner}
		c.ID, c.Start, c.SpanID, c.DerivedID = combine(model.ID, ofMessage), model.End, 0, 0
		c.show(nil)
		handoffs = append(handoffs, &handoff{call: c, says: &pb.Message{Tentative: true}, to: model.nodes[at].Model.HandsTo})
	}
	return handoffs
}

// isAgentAsTool tells whether a tool call is only the way to the agent of that name, whose run lies within it.
func (c *call) isAgentAsTool(within *run) bool {
	return !c.handedOff && within.name != "" && SameName(c.toolName(), within.name) && c.message() == nil
}

func (h *handoff) deliver(to *run) {
	h.receiver, to.launch, h.call.handedOff = to, h.call, h.says.Tentative
	if to.name == "" && h.to != "" {
		to.Agent.Name = h.to
	}
}

func (r *resolver) findReceiver(h *handoff) {
	sender := h.call.owner
	runs, search := r.runs, runSearch
	if h.to != "" && !h.call.nodes[0].Context.SessionIsUnit {
		runs, search = r.runsNamed(h.to), searchByName(h.to)
	}
	from := sort.Search(len(runs), func(i int) bool { return runs[i].Start >= h.call.Start-clockSlack })
	var found *run
	looked, until := 0, int64(math.MaxInt64)
	if h.call.Failed {
		until = h.call.End
	}
	for _, run := range runs[from:] {
		if run.launch != nil {
			continue
		}
		looked++
		if looked > maxCandidates || run.Start > until {
			until = min(until, run.Start)
			break
		}
		if !h.couldStart(run) {
			continue
		}
		found = cmp.Or(found, run)
		// In parallel branches with the same agents, each hands off within its own branch.
		if outer := run.enclosing(); outer == nil || outer == sender || outer == sender.enclosing() {
			found, until = run, run.Start
			break
		}
	}
	r.seek(search, h.call.nodes[0], h.call.Start-clockSlack, until)
	if found != nil {
		found.Guessed = found.Guessed || h.to == "" || !SameName(found.Agent.Name, h.to)
		h.deliver(found)
	} else if h.call.nodes[0].Context.SessionIsUnit && !h.call.Failed {
		r.part.lacksRun = true
	}
}

// runsNamed gives an agent's runs in order of start. A run's name changes only once it is delivered to.
func (r *resolver) runsNamed(name string) []*run {
	if r.byName == nil {
		r.byName = map[uint64][]*run{}
		for _, run := range r.runs {
			key := nameKey(run.Agent.Name)
			r.byName[key] = append(r.byName[key], run)
		}
	}
	return r.byName[nameKey(name)]
}

func (h *handoff) couldStart(run *run) bool {
	sender := h.call.owner
	if run.identity == pb.Run_TURN || run.via() != nil && run.via() != sender.via() || sender.descendsFrom(run) {
		return false
	}
	if !run.first.Context.SessionIsUnit {
		return SameName(run.Agent.Name, h.to) || (h.to == "" && !h.says.Tentative && run.name != "")
	}
	namesSender := run.parentKey == sender.key || (run.parentKey == 0 && sender.identity == pb.Run_TURN)
	return namesSender && (h.to == "" || run.name == "" || run.name == h.to)
}

// descendsFrom looks only among runs that started about when other did, since an ancestor starts first.
func (run *run) descendsFrom(other *run) bool {
	for hops := 0; run != nil && run.Start >= other.Start-clockSlack && hops < maxCandidates; hops++ {
		if run == other {
			return true
		}
		if run.launch != nil {
			run = run.launch.owner
		} else {
			run = run.enclosing()
		}
	}
	return false
}
