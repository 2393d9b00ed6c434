package graph

import (
	"hash/maphash"
	"iter"
	"time"

	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// step is all that the graph shows of a run, a tool call or a message.
type step struct {
	ref
	traceID          event.TraceID
	spanID           event.SpanID
	start, end       int64 // Unix milliseconds
	failed, guessed  bool
	denied           bool
	session, runtime string
	agent, to        resolve.Agent
	detail           string // the tool, or the kind of message
	run              key    // the run that it is in, or a run's parent
}

// edge leads from a step. One to a zero key is none.
type edge struct {
	to       key
	label    label
	relation relation
}

func (e edge) target() ref { return ref{e.label, e.to} }

func stepsOf(part *resolve.Part, session string) iter.Seq[*step] {
	return func(yield func(*step) bool) {
		var s step
		begin := func(l label, from *resolve.Step, run *resolve.Run) {
			s = step{
				ref: ref{l, key(from.ID)}, traceID: from.TraceID, spanID: from.SpanID,
				start: millis(from.Start), end: millis(from.End), failed: from.Failed, guessed: from.Guessed,
				session: session, runtime: run.Runtime, agent: run.Agent, run: key(run.ID),
			}
		}
		for _, run := range part.Runs {
			begin(traceLabel, &run.Step, run)
			s.run = 0
			if run.Parent != nil {
				s.run = key(run.Parent.ID)
			}
			if !yield(&s) {
				return
			}
		}
		for _, call := range part.ToolCalls {
			begin(toolCallLabel, &call.Step, call.Run)
			s.detail, s.denied = call.Tool, call.Denied
			if !yield(&s) {
				return
			}
		}
		for _, message := range part.Messages {
			begin(messageLabel, &message.Step, message.Run)
			s.detail, s.to = string(message.Kind), message.To
			if !yield(&s) {
				return
			}
		}
	}
}

func millis(nanos int64) int64 { return nanos / int64(time.Millisecond) }

func (s *step) values(unit key) []any {
	values := append(make([]any, 0, 14), s.start, s.end, !s.failed, s.agent.Name, s.agent.Service, s.session, s.runtime,
		s.key, s.traceID.String(), s.spanID.String(), s.guessed)
	switch s.label {
	case traceLabel:
		return append(values, unit)
	case toolCallLabel:
		return append(values, s.detail, s.denied)
	default:
		return append(values, s.detail, s.to.Name, s.to.Service)
	}
}

func (s *step) edges() [3]edge {
	agent := agentKey(s.agent)
	switch s.label {
	case traceLabel:
		return [3]edge{
			{agent, agentLabel, runBy}, {s.run, traceLabel, childOf}, {nameKey(s.session), sessionLabel, inSession},
		}
	case toolCallLabel:
		return [3]edge{{agent, agentLabel, madeBy}, {s.run, traceLabel, inTrace}, {nameKey(s.detail), toolLabel, uses}}
	default:
		return [3]edge{{agent, agentLabel, sentBy}, {s.run, traceLabel, inTrace}, {agentKey(s.to), agentLabel, sentTo}}
	}
}

var digestSeed = maphash.MakeSeed()

// digest is valid within this process only.
func (s *step) digest() uint64 { return maphash.Comparable(digestSeed, *s) }

// The memory that FalkorDB takes for a step with its edges, and for a unit with its share of a session,
// apart from names. BenchmarkWrite reports the real figure beside the sum of these.
const (
	stepBytes = 520
	unitBytes = 1200
)

func (s *step) size() int64 {
	return int64(stepBytes + len(s.session) + len(s.runtime) + len(s.agent.Name) + len(s.agent.Service) +
		len(s.detail) + len(s.to.Name) + len(s.to.Service))
}
