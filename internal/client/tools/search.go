package tools

import (
	"context"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
)

type searchInput struct {
	Query string `json:"query" jsonschema:"Words that one span must all have, in any case or form. Quotes keep a phrase together, and its words in their form."`
	Period
	Paging
}

func (r reader) searchRuns() Tool {
	return Define("search_runs",
		"Search the prompts, replies, tool arguments and results, errors and logs of observed runs.",
		func(ctx context.Context, in searchInput) (string, error) {
			return in.Page(func(cursor string, out *Text) (string, error) {
				list, err := Get[page.List[apitypes.Hit]](ctx, r.api,
					Path("/search", "q", in.Query, "from", in.From, "to", in.To, "limit", "20", "cursor", cursor))
				for _, hit := range list.Items {
					out.Linef("%s %s", Pairs("session_id", hit.SessionID, "time", hit.Time, "agent", hit.Agent, "span", hit.Name),
						cite(hit.TraceID, hit.SpanID))
					out.Block("  "+hit.Field, hit.Snippet)
				}
				if len(list.Items) == 0 && list.NextCursor == "" {
					out.Linef("No run matches.")
				}
				return list.NextCursor, err
			})
		})
}
