package resolve

import (
	"math"
	"slices"

	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

func (r *resolver) emitMessages(handoffs []*handoff) {
	fanned := 0
	for i, h := range handoffs {
		fanned++
		if i == 0 || handoffs[i-1].call != h.call {
			fanned = 0
		}
		r.emitHandoff(h, fanned)
	}
	for _, run := range r.runs {
		if run.parent == nil {
			continue
		}
		// A graph that only holds agents does not delegate to them.
		if run.launch == nil && (run.parent.firm || run.parent.works) {
			r.send(run.Step, ofDelegation, Delegation, run.parent, run)
		}
		if run.ending != nil {
			r.reply(run, run.parent, endOf(run.ending.Facts))
		}
	}
	for _, c := range r.tools {
		if says := c.message(); says != nil && says.Kind != pb.Message_DELEGATION && !c.Failed {
			r.emitAddressed(c, says, handoffs)
		}
	}
	sortSteps(r.part.Messages, func(m *Message) *Step { return &m.Step })
}

// emitHandoff sends the nth of one call's delegations.
func (r *resolver) emitHandoff(h *handoff, nth int) {
	salt := ofDelegation
	if nth > 0 {
		salt = combine(salt, uint64(nth))
	}
	switch sender := h.call.owner; {
	case h.receiver != nil:
		r.send(h.call.Step, salt, Delegation, sender, h.receiver)
		if h.says.Answered && h.receiver.ending == nil && !h.call.Failed {
			r.reply(h.receiver, sender, h.call.End)
		}
	case h.to != "" && !h.says.Tentative && !h.call.Failed:
		r.sendToName(h.call.Step, salt, Delegation, sender, h.to)
	}
}

// emitAddressed sends a message or reply to a run's id, to the alias that it was started under, or to an agent's name.
func (r *resolver) emitAddressed(c *call, says *pb.Message, handoffs []*handoff) {
	r.seek(runSearch, c.nodes[0], math.MinInt64, math.MaxInt64)
	kind := Note
	if says.Kind == pb.Message_REPLY {
		kind = Reply
	}
	for i, to := range says.To {
		salt := ofMessage + uint64(i)<<8
		if receiver := r.addressee(c, to, handoffs); receiver != nil {
			r.send(c.Step, salt, kind, c.owner, receiver)
		} else if kind == Reply {
			r.sendToName(c.Step, salt, kind, c.owner, to)
		}
	}
}

func (r *resolver) addressee(c *call, to string, handoffs []*handoff) *run {
	if run := r.runByKey[parse.Key(to)]; run != nil && run.isAgent() {
		return run
	}
	for _, h := range slices.Backward(handoffs) {
		if h.says.Alias == to && h.receiver != nil && h.call.Start <= c.Start {
			return h.receiver
		}
	}
	for _, run := range slices.Backward(r.runs) {
		if run.Agent.Name == to && run.Start <= c.Start {
			return run
		}
	}
	return nil
}

func (r *resolver) reply(from, to *run, at int64) {
	step := from.Step
	step.Start, step.End = at, at
	r.send(step, ofReply, Reply, from, to)
}

func (r *resolver) send(shownBy Step, salt uint64, kind MessageKind, from, to *run) {
	m := r.sendToName(shownBy, salt, kind, from, to.Agent.Name)
	m.To, m.Receiver = to.Agent, to.Run
}

func (r *resolver) sendToName(shownBy Step, salt uint64, kind MessageKind, from *run, to string) *Message {
	m := &Message{Step: shownBy, Kind: kind, Run: from.Run, To: Agent{Service: from.Agent.Service, Name: to}}
	m.ID = combine(shownBy.ID, salt)
	r.part.Messages = append(r.part.Messages, m)
	return m
}
