package resolve

import (
	"cmp"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// Operation is a retrieval or a guardrail. Unlike a call it makes no agent of the span around it.
type Operation struct {
	Step
	Kind pb.Operation_Kind
	// Run is nil for one that the application runs outside any agent.
	Run  *Run
	Name string
	// Tripped says that a guardrail stopped something.
	Tripped bool
}

// Operations counts them.
type Operations struct {
	Retrievals, FailedRetrievals, FailedGuardrails int64
}

// Failures counts those of both kinds.
func (o Operations) Failures() int64 { return o.FailedRetrievals + o.FailedGuardrails }

func (o *Operations) add(other Operations) {
	o.Retrievals += other.Retrievals
	o.FailedRetrievals += other.FailedRetrievals
	o.FailedGuardrails += other.FailedGuardrails
}

func (o *Operations) count(operation *Operation) {
	switch retrieves := operation.Kind == pb.Operation_RETRIEVAL; {
	case retrieves && operation.Failed:
		o.add(Operations{Retrievals: 1, FailedRetrievals: 1})
	case retrieves:
		o.Retrievals++
	case operation.Failed:
		o.FailedGuardrails++
	}
}

func (r *resolver) emitOperations() {
	for _, n := range r.byStart {
		if n.Operation == nil || n.IsLog || n.call != nil || n.isRun() ||
			n.Operation.Inner && n.parent != nil && n.parent.Operation != nil {
			continue
		}
		operation := &Operation{
			Step: Step{
				ID: combine(r.seed, n.key), TraceID: n.traceID(), SpanID: event.SpanID(n.EventId),
				Failed: n.Failed && !n.Operation.Tripped, Evaluates: n.inEvaluation, Reports: []*pb.Facts{n.Facts},
			},
			Kind: n.Operation.Kind, Name: cmp.Or(n.Operation.Name, unknown), Tripped: n.Operation.Tripped,
		}
		operation.cover(n.Facts, true)
		if owner := n.owner.nearestKept(); owner != nil {
			operation.Run = owner.Run
		}
		r.part.Operations = append(r.part.Operations, operation)
	}
}
