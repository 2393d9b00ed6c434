package analysis

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// provenance takes each field from the first unit that states it.
func provenance(t *conversation.Conversation) (session string, p record.Provenance) {
	p = record.Provenance{AnalysisVersion: Version, Attributes: map[string]string{}, Events: int64(len(t.Logs))}
	for _, unit := range slices.Backward(t.Units) {
		s := unit.Summary
		session, p.Runtime, p.Service = cmp.Or(s.Session, session), cmp.Or(s.Runtime, p.Runtime),
			cmp.Or(s.Service, p.Service)
		p.User, p.Environment, p.Build = cmp.Or(s.User, p.User), cmp.Or(s.Environment, p.Environment),
			cmp.Or(s.Build, p.Build)
		maps.Copy(p.Attributes, s.Attributes)
	}
	traces, models := map[event.TraceID]bool{}, map[string]bool{}
	var end int64
	for _, span := range t.Spans {
		if !traces[span.TraceID] {
			traces[span.TraceID], p.Traces = true, append(p.Traces, span.TraceID.String())
		}
		if span.Model != nil && span.Model.Model != "" {
			models[span.Model.Model] = true
		}
		if span.Own != nil {
			p.Events++
		}
		if !span.Evaluates && !span.Placeholder {
			end = max(end, span.End)
		}
	}
	p.Models = slices.Sorted(maps.Keys(models))
	if len(t.Spans) > 0 {
		p.Start, p.End = time.Unix(0, t.Spans[0].Start).UTC(), time.Unix(0, max(end, t.Spans[0].Start)).UTC()
	}
	return session, p
}
