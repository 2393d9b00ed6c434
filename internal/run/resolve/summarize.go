package resolve

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/synapsee/synapsee/proto/pb"
)

func (r *resolver) summarize() {
	s := &r.part.summary
	r.countEvents(s)
	r.countSteps(s)
	r.findProvenance(s)
	s.normalize()
}

func (r *resolver) countEvents(s *Summary) {
	s.Events, s.Start = int64(len(r.byStart)), r.byStart[0].Start
	s.End = s.Start
	for _, n := range r.byStart {
		s.End = max(s.End, endOf(n.Facts))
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
	for derived := range r.part.RealTraces {
		s.Traces = append(s.Traces, derived)
	}
}

func (r *resolver) countSteps(s *Summary) {
	p := r.part
	s.Agents = make([]AgentUse, 0, len(p.Runs))
	s.Models = make([]ModelUse, 0, len(p.ModelCalls))
	s.Tools = make([]ToolUse, 0, len(p.ToolCalls))
	for _, run := range p.Runs {
		s.Agents = append(s.Agents, AgentUse{Agent: run.Agent, Tally: run.tally()})
		s.Traces = append(s.Traces, run.TraceID)
	}
	for _, m := range p.ModelCalls {
		use := ModelUse{Agent: m.Run.Agent, Model: m.Model, Tally: m.tally(), Tokens: m.Tokens, Costed: m.CostUSD != nil}
		if use.Costed {
			use.CostNanoUSD = int64(math.Round(*m.CostUSD * 1e9))
		} else {
			use.Above = m.Tokens.PromptBand()
		}
		s.Models = append(s.Models, use)
	}
	for _, t := range p.ToolCalls {
		s.Tools = append(s.Tools, ToolUse{Agent: t.Run.Agent, Tool: t.Tool, Tally: t.tally()})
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
	t := Tally{Hour: s.hour(), Count: 1, Latency: []LatencyCount{{latencyBucket(time.Duration(max(0, s.End-s.Start))), 1}}}
	if s.Failed {
		t.Failures = 1
	}
	return t
}

// findProvenance takes each field from the outermost event that states it. The agents' own events come
// before those of services around them, except for the session.
func (r *resolver) findProvenance(s *Summary) {
	if runs := r.part.Runs; len(runs) > 0 {
		s.Runtime, s.Service = runs[0].Runtime, runs[0].Agent.Service
	}
	outermost := slices.Clone(r.byStart)
	slices.SortStableFunc(outermost, func(a, b *node) int {
		return cmp.Or(compareBools(a.top.ParentId != 0, b.top.ParentId != 0), cmp.Compare(a.depth, b.depth))
	})
	for _, claimed := range []bool{true, false} {
		var previous *pb.Context
		for _, n := range outermost {
			s.Composition = cmp.Or(s.Composition, n.Composition, r.holderName(n))
			c := n.Context
			s.Session = cmp.Or(s.Session, c.Session)
			if c == previous || (c.Parser != "") != claimed {
				continue
			}
			previous = c
			s.fill(Provenance{Runtime: c.Runtime, Service: c.Service, User: c.User, Environment: c.Environment, Build: c.Build})
			for _, a := range c.Attributes {
				s.fillAttribute(a.Key, a.Value)
			}
		}
	}
	if s.Session == "" && len(r.part.Runs) > 0 {
		s.Session, s.Placeholder = r.part.Runs[0].TraceID.String(), true
	}
}

// holderName is the name of the graph that a span stands for, if that graph only holds agents.
func (r *resolver) holderName(n *node) string {
	if n.Label == "" {
		return ""
	}
	if run := r.runByKey[n.key]; run != nil && run.span == n && !run.isAgent() && len(r.runs) > 0 {
		return n.Label
	}
	return ""
}
