package resolve

import (
	"slices"
	"time"
)

// summarize takes the provenance from the part's own events and from some settled ones.
func (r *resolver) summarize(settled witnesses) {
	r.part.count(r.byStart)
	all := r.witnessesOf(r.byStart, r.runs)
	all.add(settled)
	all.testify(&r.part.summary)
}

// count fills in all of the summary but who and where. The nodes are in order of start.
func (p *Part) count(nodes []*node) {
	p.countEvents(nodes)
	p.countSteps()
	p.summary.normalize()
}

func (p *Part) countEvents(nodes []*node) {
	s := &p.summary
	first := slices.IndexFunc(nodes, func(n *node) bool { return !n.inEvaluation })
	s.Events, s.OnlyEvaluation = int64(len(nodes)), first < 0
	s.Start = nodes[max(0, first)].Start
	s.End = s.Start
	for _, n := range nodes {
		if n.inEvaluation {
			s.Evaluated = max(s.Evaluated, endOf(n.Facts), 1)
		}
		if n.inEvaluation == s.OnlyEvaluation {
			s.End = max(s.End, endOf(n.Facts))
		}
		p.works = p.works || (!n.inEvaluation && (n.Run != nil || IsCall(n.Facts)))
		if n.endsWorkflow() {
			s.Crashes++
		}
		if n.Unread != 0 {
			s.Unread.Add(n.unread())
		}
		c := n.Context
		if id := n.traceID(); !id.IsZero() && (len(s.Traces) == 0 || s.Traces[len(s.Traces)-1] != id) {
			s.Traces = append(s.Traces, id)
		}
		if last := len(s.Claims) - 1; last < 0 || s.Claims[last].Topic != c.Topic || s.Claims[last].Parser != c.Parser {
			s.Claims = append(s.Claims, Claim{Topic: c.Topic, Parser: c.Parser})
		}
		s.Claims[len(s.Claims)-1].Events++
		if n.HiddenBy != "" && !slices.Contains(s.HiddenBy, n.HiddenBy) {
			s.HiddenBy = append(s.HiddenBy, n.HiddenBy)
		}
		s.Active = s.Active || c.Parser != ""
	}
	// A turn's derived id keeps working after its real one has come.
	for derived := range p.RealTraces {
		s.Traces = append(s.Traces, derived)
	}
}

// endsWorkflow tells whether the event is a failed span that stands for no step, and has nothing of the runtime's
// around it that could have caught the error. Some runtimes mark only a turn, right within a top-level run.
func (n *node) endsWorkflow() bool {
	if !n.Failed || n.IsLog || n.call != nil || n.Operation != nil || n.inEvaluation || n.Context.SessionIsUnit {
		return false
	}
	outer := n.parent
	switch run := n.owner.nearestKept(); {
	case run != nil:
		return n.Noise && run.Parent == nil && outer != nil && outer == run.span
	case outer == nil:
		return true
	}
	// An application's own span counts when the agents worked within it, and not when it is a side job.
	return outer.Context.Parser == "" && (n.Context.Parser != "" || n.holdsCalls)
}

// settleCrashes takes the sum of a unit's parts, in which one error may have been counted at several spans.
func (s *Summary) settleCrashes() {
	s.Crashes = min(s.Crashes, 1)
	if !s.Active || slices.ContainsFunc(s.Agents, func(a AgentUse) bool { return a.Failures > 0 }) {
		s.Crashes = 0
	}
}

func (p *Part) countSteps() {
	s := &p.summary
	s.Agents = make([]AgentUse, 0, len(p.Runs))
	s.Models = make([]ModelUse, 0, len(p.ModelCalls))
	s.Tools = make([]ToolUse, 0, len(p.ToolCalls))
	for _, run := range p.Runs {
		s.Agents = append(s.Agents, AgentUse{Agent: run.Agent, Tally: run.tally()})
		s.Traces = append(s.Traces, run.TraceID)
	}
	for _, m := range p.ModelCalls {
		use := m.Use()
		use.Agent = m.Run.Agent
		s.Models = append(s.Models, use)
	}
	for _, t := range p.ToolCalls {
		s.Tools = append(s.Tools, ToolUse{Agent: t.Run.Agent, Tool: t.Tool, Tally: t.tally()})
	}
	for _, operation := range p.Operations {
		s.Operations.count(operation)
	}
	for _, m := range p.Messages {
		if m.Receiver == nil {
			s.Agents = append(s.Agents, AgentUse{Agent: m.To, Tally: Tally{Hour: m.hour()}})
		}
		if m.Kind == Delegation {
			s.Delegations = append(s.Delegations, DelegationUse{From: m.Run.Agent, To: m.To, Count: 1})
		}
	}
}

func (s *Step) hour() int64 { return s.Start / int64(time.Hour) * 3600 }

func (s *Step) tally() Tally {
	t := Tally{
		Hour: s.hour(), Count: 1, Latency: []LatencyCount{{latencyBucket(time.Duration(max(0, s.End-s.Start))), 1}},
	}
	if s.Failed {
		t.Failures = 1
	}
	return t
}
