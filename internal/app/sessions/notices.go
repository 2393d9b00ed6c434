package sessions

import (
	"context"
	"errors"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

// These bound the search for a sample. Past them a notice has none.
const sampledBundles, maxSampledBytes = 2000, 8 << 20

var errFound = errors.New("found")

// Notices gives those of a summary, with a sample of its unread events unless they have expired.
func Notices(ctx context.Context, from *store.Store, workspace string, s *resolve.Summary) ([]apitypes.Notice, error) {
	notices := apitypes.NoticesOf(s)
	if s.Unread.Events == 0 {
		return notices, nil
	}
	place := store.InTracesOrSessions([]event.TraceID{s.Unread.Trace}, nil)
	if s.Unread.Trace.IsZero() {
		place = store.InTracesOrSessions(nil, []string{s.Session})
	}
	where := store.All(place,
		store.Where("workspace = ? AND length(text) + length(opaque) + length(binary) <= ?",
			workspace, maxSampledBytes))
	var reader bundle.Reader
	err := from.EachBundleWhere(ctx, "WHERE "+where.SQL+" LIMIT ?", append(where.Args, sampledBundles),
		func(b *pb.Bundle) error {
			err := reader.Each(b, func(e *event.Event) {
				if e.ID == s.Unread.Event {
					notices[0].Sample = sampleOf(e, s)
				}
			})
			if notices[0].Sample != nil {
				return errFound
			}
			return err
		})
	if errors.Is(err, errFound) {
		err = nil
	}
	return notices, err
}

func sampleOf(e *event.Event, in *resolve.Summary) *apitypes.UnreadSample {
	sample := &apitypes.UnreadSample{
		Name: strings.Clone(event.Clip(e.Name)), Scope: strings.Clone(event.Clip(e.Scope)),
		TraceID: e.TraceID.String(), SpanID: e.ID.String(), Attributes: parse.UnreadExcerpt(e),
	}
	if e.Kind == event.Log {
		sample.SpanID = e.ParentID.String()
	}
	if in.Active {
		sample.SessionID = in.Session
	}
	return sample
}
