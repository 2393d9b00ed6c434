package entries

import (
	"cmp"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// SizesOf reads a timeline of a session.
func SizesOf(t *conversation.Conversation) apitypes.ContextSizes {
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
	return apitypes.ContextSizes{Calls: page.Map(calls, func(c *resolve.ModelCall) apitypes.ContextSize {
		return apitypes.ContextSize{
			Agent: c.Run.Agent.Name, TraceID: c.TraceID.String(), SpanID: c.SpanID.String(),
			Time: apitypes.Time(c.Start), InputTokens: c.Tokens.Input(),
		}
	})}
}
