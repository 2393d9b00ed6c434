package api

import (
	"context"
	"fmt"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/auth"
	"github.com/synapsee/synapsee/internal/app/retention"
	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/engine/kafka"
)

func (s *Server) settingsRoutes() {
	route(s, access.Usage, op("GET /settings", "getSettings", "Get the workspace's settings"), s.getSettings)
	o := op("PATCH /settings", "changeSettings",
		"Change the settings that are given; a shorter retention applies at once")
	route(s, access.Admin, o, s.changeSettings)
}

func (s *Server) changeSettings(
	ctx context.Context, caller access.Caller, in *struct{ Body apitypes.Settings },
) (apitypes.Settings, error) {
	if in.Body.OutcomeScore != nil {
		if _, err := scores.ParseOutcome(*in.Body.OutcomeScore); err != nil {
			return apitypes.Settings{}, fmt.Errorf("outcome_score: %w", err)
		}
	}
	act := apitypes.Act{Action: "settings.change", Target: caller.Workspace, Detail: in.Body.String()}
	err := auth.AuditLog{Store: s.Store}.Record(ctx, caller, act)
	if err == nil {
		err = retention.SettingsTable{Store: s.Store}.Change(ctx, caller.Workspace, in.Body)
	}
	if err != nil {
		return apitypes.Settings{}, err
	}
	telling, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if err := s.Kafka.Produce(telling, kafka.Session{Workspace: caller.Workspace}.Changed()); err != nil {
		s.Log.Warn("cannot tell the analyzer of new settings; retention follows them within the hour", "error", err)
	}
	return s.getSettings(ctx, caller, nil)
}

func (s *Server) getSettings(ctx context.Context, caller access.Caller, _ *struct{}) (apitypes.Settings, error) {
	return retention.SettingsTable{Store: s.Store}.Get(ctx, caller.Workspace)
}
