package conversation

import (
	"cmp"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/page"
	"github.com/synapsee/synapsee/internal/resolve"
	"github.com/synapsee/synapsee/internal/session"
	"github.com/synapsee/synapsee/internal/timeline"
)

// ContextSizes is how the agents' prompts grew and shrank. It holds no payloads.
type ContextSizes struct {
	Calls []ContextSize `json:"calls" doc:"The model calls that state their input tokens, in order of start."`
}

// ContextSize is the measured size of one model call's prompt.
type ContextSize struct {
	Agent       string    `json:"agent"`
	TraceID     string    `json:"trace_id"`
	SpanID      string    `json:"span_id"`
	Time        time.Time `json:"time"`
	InputTokens int64     `json:"input_tokens" doc:"Cached tokens included."`
}

// SizesOf reads a timeline of a session.
func SizesOf(t *timeline.Timeline) ContextSizes {
	var calls []*resolve.ModelCall
	for _, unit := range t.Units {
		for _, part := range unit.Parts {
			calls = append(calls, part.ModelCalls...)
		}
	}
	calls = slices.DeleteFunc(calls, func(c *resolve.ModelCall) bool { return c.Tokens.Input() == 0 })
	slices.SortFunc(calls, func(a, b *resolve.ModelCall) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.SpanID, b.SpanID))
	})
	return ContextSizes{page.Map(calls, func(c *resolve.ModelCall) ContextSize {
		return ContextSize{c.Run.Agent.Name, c.TraceID.String(), c.SpanID.String(), session.Time(c.Start), c.Tokens.Input()}
	})}
}
