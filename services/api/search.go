package api

import (
	"context"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/search"
	"github.com/synapsee/synapsee/internal/base/page"
)

func (s *Server) searchRoutes() {
	route(s, access.Read, op("GET /search", "search", "Search prompts, replies, tool input and output, errors and logs"),
		s.search)
}

type searchInput struct {
	Q string `query:"q" required:"true" maxLength:"1000" doc:"Words that one span must all have, in any case or form and with any accents. Quotes keep a phrase together, and its words in their form." example:"refund"`
	page.Request
	TimeRange
	Filters
}

func (s *Server) search(ctx context.Context, caller access.Caller, in *searchInput) (page.List[apitypes.Hit], error) {
	among, err := s.sessionsOf(ctx, caller, &in.Filters)
	if err != nil {
		return page.List[apitypes.Hit]{}, err
	}
	request := search.Request{Text: in.Q, From: in.from, To: in.to, Among: among, Request: in.Request}
	return search.Searcher{Loader: s.loader, Sessions: s.sessions}.Search(ctx, caller.Workspace, request)
}
