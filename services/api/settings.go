package api

import (
	"context"
	"fmt"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/retention"
	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/engine/kafka"
)

func (s *Server) settingsRoutes() {
	route(s, access.Usage, op("GET /settings", "getSettings", "Get the workspace's settings"), s.getSettings)
	o := op("PATCH /settings", "changeSettings",
		"Change the settings that are given; a shorter retention applies at once")
	route(s, access.Admin, o, s.changeSettings)
	route(s, access.Admin, op("GET /settings/expiry", "previewExpiry", "Count what a retention would remove now"),
		s.previewExpiry)
}

type previewExpiryInput struct {
	EventDays  int `query:"event_retention_days" minimum:"0" maximum:"36500"`
	RecordDays int `query:"record_retention_days" minimum:"0" maximum:"36500"`
}

func (s *Server) previewExpiry(
	ctx context.Context, caller access.Caller, in *previewExpiryInput,
) (apitypes.Expiry, error) {
	return retention.Preview(ctx, s.Store, caller.Workspace, in.EventDays, in.RecordDays, time.Now())
}

func (s *Server) changeSettings(
	ctx context.Context, caller access.Caller, in *struct{ Body apitypes.Settings },
) (apitypes.Settings, error) {
	if in.Body.OutcomeScore != nil {
		if _, err := scores.ParseOutcome(*in.Body.OutcomeScore); err != nil {
			return apitypes.Settings{}, fmt.Errorf("outcome_score: %w", err)
		}
	}
	err := s.auditWithDetail(ctx, caller, "settings.change", caller.Workspace, in.Body.String())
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
