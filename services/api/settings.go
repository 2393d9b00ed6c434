package api

import (
	"context"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/auth"
	"github.com/synapsee/synapsee/internal/app/retention"
)

const expireEvery = time.Hour

func (s *Server) settingsRoutes() {
	changed := make(chan struct{}, 1)
	s.background = append(s.background, s.every(expireEvery, changed, "apply retention", s.deleter().Expire))

	route(s, access.Usage, op("GET /settings", "getSettings", "Get the workspace's settings"), s.getSettings)
	route(s, access.Admin, op("PATCH /settings", "changeSettings", "Change the settings that are given; a shorter retention applies at once"),
		func(ctx context.Context, caller access.Caller, in *struct{ Body apitypes.Settings }) (apitypes.Settings, error) {
			err := auth.AuditLog{Store: s.Store}.Record(ctx, caller, apitypes.Act{Action: "settings.change", Target: caller.Workspace, Detail: in.Body.String()})
			if err == nil {
				err = retention.SettingsTable{Store: s.Store}.Change(ctx, caller.Workspace, in.Body)
			}
			if err != nil {
				return apitypes.Settings{}, err
			}
			select {
			case changed <- struct{}{}:
			default: // a round is due already
			}
			return s.getSettings(ctx, caller, nil)
		})
}

func (s *Server) getSettings(ctx context.Context, caller access.Caller, _ *struct{}) (apitypes.Settings, error) {
	return retention.SettingsTable{Store: s.Store}.Get(ctx, caller.Workspace)
}
