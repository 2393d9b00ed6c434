package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/pipeline"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/parsers"
)

func (s *Server) upkeepRoutes() {
	route(s, access.Admin, op("GET /dead-letters", "listDeadLetters", "List the records that a stage gave up on"),
		s.listDeadLetters)
	route(s, access.Admin, op("POST /dead-letters/retry", "retryDeadLetters", "Put those records back on their topics"),
		s.retryDeadLetters)
	o := op("POST /replay", "replay", "Parse the stored events again")
	o.Description = "Answers when the replay is done. Hanging up interrupts it, which is safe."
	route(s, access.Admin, o, s.replay)
}

func (s *Server) deadLetters() pipeline.DeadLetters {
	return pipeline.DeadLetters{Kafka: s.Kafka, Sources: s.Sources}
}

func (s *Server) listDeadLetters(
	ctx context.Context, caller access.Caller, in *page.Request,
) (page.List[apitypes.DeadLetter], error) {
	return s.deadLetters().List(ctx, caller.Workspace, s.Masker, *in)
}

func (s *Server) retryDeadLetters(ctx context.Context, caller access.Caller, _ *struct{}) (apitypes.Retried, error) {
	return s.deadLetters().Retry(ctx, caller.Workspace)
}

type replayRequest struct {
	Since time.Time `query:"since" doc:"Only events received from then on."`
}

func (s *Server) replay(
	ctx context.Context, caller access.Caller, in *replayRequest,
) (last apitypes.Progress, err error) {
	if _, running := s.replays.LoadOrStore(caller.Workspace, true); running {
		return last, huma.Error409Conflict("a replay of this workspace is running")
	}
	defer s.replays.Delete(caller.Workspace)
	replayer := pipeline.Replayer{Store: s.Store, Kafka: s.Kafka, Config: s.Parsers, Parsers: parsers.Builtin()}
	err = replayer.Run(ctx, caller.Workspace, in.Since, func(p apitypes.Progress) { last = p })
	return last, err
}
