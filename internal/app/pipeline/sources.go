package pipeline

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	maxRefusals = 10
	// maxExact bounds the events outside any unit that are unpacked to find their repeats.
	maxExact = 20_000
)

// tally is a workspace's sources while they are read.
type tally struct {
	*Monitor
	workspace string
	byTopic   map[string]*apitypes.Source
	// suspects are the latest units that have unparsed events.
	suspects []uint64
}

func (t *tally) source(topic string) *apitypes.Source {
	if t.byTopic[topic] == nil {
		t.byTopic[topic] = &apitypes.Source{
			Topic: topic, Claimed: []apitypes.Claim{}, Refusals: []apitypes.Refusal{}, Samples: []apitypes.Sample{},
		}
	}
	return t.byTopic[topic]
}

// receivedOn is source, once it has noted that events came at a time.
func (t *tally) receivedOn(topic string, at time.Time) *apitypes.Source {
	source := t.source(topic)
	if at.After(source.LastAccepted) {
		source.LastAccepted = at
	}
	return source
}

func (m *Monitor) readSources(ctx context.Context, workspace string) ([]apitypes.Source, error) {
	t := &tally{Monitor: m, workspace: workspace, byTopic: map[string]*apitypes.Source{}}
	for _, read := range []func(context.Context) error{t.readClaims, t.readLoose, t.readRefusals, t.readSamples} {
		if err := read(ctx); err != nil {
			return nil, err
		}
	}
	return page.Map(slices.Sorted(maps.Keys(t.byTopic)), func(topic string) apitypes.Source { return *t.byTopic[topic] }),
		nil
}

func (t *tally) readClaims(ctx context.Context) error {
	return t.Store.Each(ctx, `SELECT uses.detail AS topic, uses.name AS parser, sum(uses.count), argMax(unit_key, written),
		max(received) FROM units FINAL ARRAY JOIN uses WHERE workspace = ? AND uses.kind = 'claim'
		GROUP BY topic, parser ORDER BY topic, parser`,
		[]any{t.workspace}, func(rows driver.Rows) error {
			var topic string
			var claim apitypes.Claim
			var latest uint64
			var received time.Time
			if err := rows.Scan(&topic, &claim.Parser, &claim.Events, &latest, &received); err != nil {
				return err
			}
			source := t.receivedOn(topic, received)
			source.Accepted += claim.Events
			if claim.Parser == "" {
				source.Unparsed, t.suspects = source.Unparsed+claim.Events, append(t.suspects, latest)
			} else {
				source.Claimed = append(source.Claimed, claim)
			}
			return nil
		})
}

// loose selects the bundles that belong to no unit: data points, and log records with neither a trace nor a session.
const loose = "WHERE workspace = ? AND " + store.NoTrace + " AND (session = '' OR signal = 3)"

// readLoose counts exactly up to maxExact events on a topic. Past that it drops only repeats of whole bundles.
func (t *tally) readLoose(ctx context.Context) error {
	counts, kinds := map[string]int64{}, map[string]event.Kind{}
	var few []string
	err := t.Store.Each(ctx, `SELECT topic, any(signal), toInt64(sum(events)), toInt64(sum(events * copies)),
		max(last) FROM (SELECT topic, signal, events, count() AS copies, max(received) AS last FROM events `+loose+`
		GROUP BY topic, signal, session, first_time, last_time, events)
		GROUP BY topic`, []any{t.workspace}, func(rows driver.Rows) error {
		var topic string
		var signal uint8
		var distinct, all int64
		var received time.Time
		err := rows.Scan(&topic, &signal, &distinct, &all, &received)
		t.receivedOn(topic, received)
		kinds[topic] = event.Kind(signal)
		if all > maxExact {
			counts[topic] = distinct
		} else {
			few = append(few, topic)
		}
		return err
	})
	if err == nil && len(few) > 0 {
		var reader bundle.Reader
		topicOf := map[event.SpanID]string{} // an event that came on two counts under the first by name
		err = t.Store.EachBundleWhere(ctx, loose+" AND topic IN ?", []any{t.workspace, few}, func(b *pb.Bundle) error {
			return reader.Each(b, func(e *event.Event) { topicOf[e.ID] = min(cmp.Or(topicOf[e.ID], b.Topic), b.Topic) })
		})
		for _, topic := range topicOf {
			counts[topic]++
		}
	}
	for topic, count := range counts {
		source := t.source(topic)
		source.Accepted += count
		if kinds[topic] != event.Point {
			source.Unparsed += count
		}
	}
	return err
}

func (t *tally) readRefusals(ctx context.Context) error {
	return t.Store.Each(ctx, `SELECT topic, reason, toInt64(sum(events)) AS refused, max(received) AS last, sum(refused) OVER (PARTITION BY topic)
		FROM refusals FINAL WHERE workspace = ? GROUP BY topic, reason ORDER BY last DESC, reason LIMIT ? BY topic`,
		[]any{t.workspace, maxRefusals}, func(rows driver.Rows) error {
			var topic string
			var refusal apitypes.Refusal
			var total int64
			if err := rows.Scan(&topic, &refusal.Reason, &refusal.Events, &refusal.Last, &total); err != nil {
				return err
			}
			source := t.source(topic)
			source.Refused, source.Refusals = total, append(source.Refusals, refusal)
			source.LastRefused = source.Refusals[0].Last
			return nil
		})
}
