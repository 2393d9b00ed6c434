package tools

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
)

type sqlInput struct {
	Query string `json:"query,omitempty" jsonschema:"Leave it out to get every column with its type and meaning."`
	Paging
}

const sqlDescription = `Run read-only SQL (ClickHouse) to count, add up or rank. The views, with their main columns:
sessions(session_id, service, user, build, attributes, started, duration_ms, errors, cost_usd, outcome, risk)
calls(session_id, trace_id, span_id, kind: run|model|tool|retrieval|message, service, agent, name, started, duration_ms, failed, input_tokens, output_tokens, cost_usd)
scores(session_id, name, value, text, comment, latest)
findings(session_id, record_id, service, agent, area, rule, severity, title, started)
A cost is NULL where it is not known. The views hold no prompts or results. Select session_id with any text.`

func (r reader) querySQL() Tool {
	return Define("query_sql", sqlDescription, func(ctx context.Context, in sqlInput) (string, error) {
		return in.Whole(func(out *Text) error {
			if in.Query == "" {
				return r.describeViews(ctx, out)
			}
			var result apitypes.SQLResult
			err := r.api.Do(ctx, http.MethodPost, Path("/sql"), apitypes.SQLQuery{Query: in.Query}, &result)
			out.Linef("%d rows", len(result.Rows))
			if result.Truncated {
				out.Linef("There are more than these: narrow the query, or add them up in it.")
			}
			out.Block("Note", result.Note)
			for _, row := range result.Rows {
				// With its column's name an id can be cited, and ties a talk to the session that it has read.
				cells := make([]string, len(row))
				for i, value := range row {
					cells[i] = fmt.Sprintf("%s=%s", result.Columns[i], Clip(string(value), 1000))
				}
				out.Linef("%s", strings.Join(cells, " "))
			}
			return err
		})
	})
}

func (r reader) describeViews(ctx context.Context, out *Text) error {
	described, err := Get[apitypes.SQLViews](ctx, r.api, Path("/sql/views"))
	out.Block("Note", described.Off)
	for _, view := range described.Views {
		out.Linef("%s: %s", view.Name, view.Description)
		for _, column := range view.Columns {
			out.Linef("  %s", strings.TrimSpace(column.Name+" "+column.Type+" "+column.Description))
		}
	}
	return err
}
