package api

import (
	"context"
	"time"

	"github.com/synapsee/synapsee/internal/access"
	"github.com/synapsee/synapsee/internal/audit"
	"github.com/synapsee/synapsee/internal/settings"
)

const expireEvery = time.Hour

func (s *Server) settingsRoutes() {
	changed := make(chan struct{}, 1)
	s.background = append(s.background, s.every(expireEvery, changed, "apply retention", s.deleter().Expire))

	route(s, access.Usage, op("GET /settings", "getSettings", "Get the workspace's settings"), s.getSettings)
	route(s, access.Admin, op("PATCH /settings", "changeSettings", "Change the settings that are given; a shorter retention applies at once"),
		func(ctx context.Context, caller access.Caller, in *struct{ Body settings.Settings }) (settings.Settings, error) {
			err := audit.Log{Store: s.Store}.Record(ctx, caller, audit.Act{Action: "settings.change", Target: caller.Workspace, Detail: in.Body.String()})
			if err == nil {
				err = settings.Table{Store: s.Store}.Change(ctx, caller.Workspace, in.Body)
			}
			if err != nil {
				return settings.Settings{}, err
			}
			select {
			case changed <- struct{}{}:
			default: // a round is due already
			}
			return s.getSettings(ctx, caller, nil)
		})
}

func (s *Server) getSettings(ctx context.Context, caller access.Caller, _ *struct{}) (settings.Settings, error) {
	return settings.Table{Store: s.Store}.Get(ctx, caller.Workspace)
}
