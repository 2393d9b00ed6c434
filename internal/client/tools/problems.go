package tools

import (
	"context"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/client/apiclient"
)

type problemsInput struct {
	ProblemID string `json:"problem_id,omitempty" jsonschema:"Get this problem's brief in place of the list."`
	Status    string `json:"status,omitempty" enum:"open acknowledged fixed verified dismissed"`
	Filters
	Paging
}

func (r reader) problems() Tool {
	return Define("problems", "List problems, which are findings counted across sessions, the most pressing first. "+
		"With problem_id: its brief, with the evidence, what to change and how to verify.",
		func(ctx context.Context, in problemsInput) (string, error) {
			if in.ProblemID != "" {
				return Brief(ctx, r.api, in.ProblemID, in.Service, in.Paging)
			}
			return in.Page(func(cursor string, out *Text) (string, error) {
				list, err := Get[page.List[apitypes.Problem]](ctx, r.api,
					in.Path("/problems", "cursor", cursor, "status", in.Status))
				for _, p := range list.Items {
					out.Block(Pairs("problem_id", p.ID, "status", p.Status, "severity", p.Severity, "area", p.Area, "sessions",
						p.Sessions,
						"first_seen", p.FirstSeen, "last_seen", p.LastSeen, "builds", p.BuildNames(),
						"service", p.Service, "record_id", p.RecordID, "cost_in_30_days", p.Monthly.String()), p.Title)
					if p.Verification != nil {
						out.Block("  fix", p.Verification.Explanation)
					}
				}
				if len(list.Items) == 0 {
					out.Linef("No problem matches. That says nothing of sessions that are not analysed: list_sessions shows " +
						"which those are.")
				}
				return list.NextCursor, err
			})
		})
}

// Brief gives a problem's remediation brief. A service picks one where several have the fingerprint.
func Brief(ctx context.Context, api API, id, service string, paging Paging) (string, error) {
	return paging.Whole(func(out *Text) error {
		p, err := Get[apitypes.ProblemDetail](ctx, api, Path("/problems/"+apiclient.Segment(id), "service", service))
		out.WriteString(p.Brief)
		return err
	})
}
