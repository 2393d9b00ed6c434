package pipeline

import (
	"context"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	maxSamples = 5
	// These bound what is parsed again for each topic.
	sampledBundles, maxSampledBytes = 20, 2 << 20
)

// readSamples parses the latest events of the suspects, and the latest that belong to no unit, once more.
func (t *tally) readSamples(ctx context.Context) error {
	var topics []string
	for topic, source := range t.byTopic {
		if source.Unparsed > 0 {
			topics = append(topics, topic)
		}
	}
	if len(topics) == 0 {
		return nil
	}
	traces, sessions := []event.TraceID(nil), []string{""} // with no session either, an event is of no unit
	if len(t.suspects) > 0 {
		units, err := t.Store.Summaries(ctx, t.workspace, t.suspects)
		if err != nil {
			return err
		}
		for _, unit := range units {
			traces = append(traces, unit.Traces...)
			if session, is := facts.SessionOfUnit(unit.Unit); is {
				sessions = append(sessions, session)
			}
		}
	}
	selected := store.All(store.InTracesOrSessions(traces, sessions),
		store.Where("workspace = ? AND topic IN ? AND length(text) + length(opaque) + length(binary) <= ?", t.workspace,
			topics, maxSampledBytes))
	// The subquery finds the latest bundles without reading the payloads of the rest.
	latest := "(trace_id, session, received) IN (SELECT trace_id, session, received FROM events WHERE " + selected.SQL +
		" ORDER BY received DESC LIMIT ? BY topic)"
	return t.Store.EachBundleSorted(ctx,
		"PREWHERE "+selected.SQL+" AND "+latest+" ORDER BY received DESC LIMIT ? BY topic",
		slices.Concat(selected.Args, selected.Args, []any{sampledBundles, sampledBundles}), t.sampler())
}

func (t *tally) sampler() func(*pb.Bundle) error {
	var reader bundle.Reader
	var parsed pb.Facts
	var declined []apitypes.Decline
	chain := parsers.NewChain(parsers.Config{}, parsers.Builtin())
	chain.Refused = func(parser string, why error) {
		declined = append(declined, apitypes.Decline{Parser: parser, Reason: strings.Clone(why.Error())})
	}
	return func(b *pb.Bundle) error {
		source := t.source(b.Topic)
		return reader.Each(b, func(e *event.Event) {
			alike := func(s apitypes.Sample) bool { return s.Name == event.Clip(e.Name) && s.Scope == event.Clip(e.Scope) }
			if e.Kind == event.Point || len(source.Samples) == maxSamples || slices.ContainsFunc(source.Samples, alike) {
				return
			}
			declined = nil
			if chain.Parse(e, &parsed) != nil {
				return
			}
			span := e.ID
			if e.Kind == event.Log {
				span = e.ParentID
			}
			source.Samples = append(source.Samples, apitypes.Sample{
				Name: strings.Clone(event.Clip(e.Name)), Scope: strings.Clone(parsed.Context.Scope),
				Service:   strings.Clone(parsed.Context.Service),
				SessionID: b.Session, TraceID: e.TraceID.String(), SpanID: span.String(), Declined: page.NotNil(declined),
			})
		})
	}
}
