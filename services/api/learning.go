package api

import (
	"context"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/page"
)

func (s *Server) learningRoutes() {
	route(s, access.Read, op("GET /learning", "listLearning", "List how far each service's model has come"), s.listLearning)
	route(s, access.Write, op("POST /learning", "train", "Train a service's model now, and judge its latest runs"), s.train)
	route(s, access.Read,
		op("GET /learning/service", "getLearning", "Get what sets a service's failed runs apart, and what to label next"),
		s.getLearning)
	route(s, access.Read,
		op("GET /sessions/{id}/likeness", "getLikeness", "Set a session beside the passed one that is most like it"),
		s.getLikeness)
}

func (s *Server) listLearning(
	ctx context.Context, caller access.Caller, in *page.Request,
) (page.List[apitypes.Learning], error) {
	all, err := s.app.Learner.List(ctx, caller.Workspace)
	if err != nil {
		return page.List[apitypes.Learning]{}, err
	}
	return page.Cut(all, *in)
}

func (s *Server) train(
	ctx context.Context, caller access.Caller, in *struct{ Body apitypes.LearningRequest },
) (apitypes.Learning, error) {
	s.awaitSent(ctx)
	return s.app.Learner.Train(ctx, caller.Workspace, in.Body.Service)
}

type getLearningInput struct {
	Name string `query:"name" maxLength:"4096" doc:"The service's. Empty for the runs that name none."`
}

func (s *Server) getLearning(
	ctx context.Context, caller access.Caller, in *getLearningInput,
) (apitypes.LearningDetail, error) {
	return s.app.Learner.Detail(ctx, caller.Workspace, in.Name)
}

func (s *Server) getLikeness(ctx context.Context, caller access.Caller, in *SessionPath) (apitypes.Likeness, error) {
	return s.app.Learner.Likeness(ctx, caller.Workspace, in.ID)
}
