package api

import (
	"context"

	"github.com/synapsee/synapsee/internal/apitypes/access"
)

func (s *Server) setupRoutes() {
	route(s, access.Usage, op("GET /setup", "getSetup", "Get where exporters should send their telemetry"), s.getSetup)
}

// Setup is what an exporter must be told.
type Setup struct {
	OTLPURL string `json:"otlp_url" doc:"The endpoint for OTLP over HTTP: a URL, / for the address of this API, or empty if the operator has not said."`
}

func (s *Server) getSetup(context.Context, access.Caller, *struct{}) (Setup, error) {
	if s.cfg.OTLPURL == "" && s.TakesOTLP {
		return Setup{"/"}, nil
	}
	return Setup{s.cfg.OTLPURL}, nil
}
