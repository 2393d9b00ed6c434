package main

import (
	"context"

	"github.com/synapsee/synapsee/test/peers"
)

// phoenix takes spans only, so it can be given the LangGraph and ADK loads.
var phoenix = &side{name: "Phoenix", isPeer: true, start: func(_ *bench, ctx context.Context, s *system) error {
	running, err := peers.StartPhoenix(ctx, s.dir)
	if err != nil {
		return err
	}
	s.adopt("Phoenix", running.Process)
	s.otlpHTTP, s.otlpGRPC = running.HTTP, running.GRPC
	s.countBy(running.Spans)
	return nil
}}
