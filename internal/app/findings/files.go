package findings

import (
	"cmp"
	"context"

	"github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/review"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

// OfFiles analyses each session in some saved requests, in order of start. Nothing is stored, so the records have no
// ids.
func OfFiles(
	ctx context.Context, requests []otlp.Request, masker bundle.Masker, cfg parsers.Config, reviewer review.Reviewer,
	set checks.Set, withModel bool,
) (made []*apitypes.Record, err error) {
	all := conversation.NewBuilder(cfg)
	all.Masker = masker
	for _, request := range requests {
		if kind := event.Kind(request.Signal); kind != event.Point {
			if err := all.AddRequest(kind, "", request.Body); err != nil {
				return nil, err
			}
		}
	}
	t := all.Build()
	bundles, builder := bundlesBySession(t), conversation.NewBuilder(cfg)
	for _, unit := range t.Units {
		id := unit.Summary.Session
		if !unit.Summary.Active || bundles[id] == nil {
			continue
		}
		builder.Reset()
		for packed := range bundles[id] {
			if err := cmp.Or(builder.Add(packed), ctx.Err()); err != nil {
				return nil, err
			}
		}
		one := builder.BuildSession(id)
		delete(bundles, id)
		made = append(made, &apitypes.Record{
			ReviewedRecord: reviewer.Analyze(ctx, one, onRequestOptions(set, withModel)), Evidence: apitypes.NoEvidence,
		})
	}
	return made, nil
}

func bundlesBySession(t *conversation.Conversation) map[string]map[*pb.Bundle]bool {
	bundles := map[string]map[*pb.Bundle]bool{}
	for _, e := range t.Events() {
		if bundles[e.Session] == nil {
			bundles[e.Session] = map[*pb.Bundle]bool{}
		}
		bundles[e.Session][e.Bundle] = true
	}
	return bundles
}
