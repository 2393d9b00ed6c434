package sessions

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	metricspb "go.opentelemetry.io/proto/otlp/metrics/v1"
	"google.golang.org/protobuf/proto"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// Metrics adds up a session's data points, by name. They stand beside the counts from events, and never add to them.
func Metrics(ctx context.Context, s *store.Store, workspace, id string) ([]apitypes.Metric, error) {
	var reader bundle.Reader
	var totals metricTotals
	err := s.EachBundle(ctx, store.Selection{Workspace: workspace, Session: id, Points: true}, func(b *pb.Bundle) error {
		return reader.Each(b, totals.Add)
	})
	return totals.Metrics(), err
}

// metricTotals takes data points in any order and with repeats. The zero value is ready.
type metricTotals struct {
	series map[string]*series
}

type series struct {
	apitypes.Metric
	seen map[event.SpanID]bool
	// terms add up to the total. A point replaces an earlier one that it includes.
	terms map[term]reading
}

// term is one delta, one process's count since one start, or a gauge.
type term struct {
	delta  event.SpanID
	origin string
	start  uint64
}

type reading struct {
	kind        string
	cumulative  bool
	value       float64
	count       uint64
	start, time uint64
	flags       uint32
}

// Add takes a data point, and keeps nothing of e.
func (t *metricTotals) Add(e *event.Event) {
	var metric metricspb.Metric
	_ = proto.Unmarshal(e.OTLP, &metric) // the decoder has checked it
	r := readingOf(&metric)
	if r.kind == "" || math.IsNaN(r.value) || math.IsInf(r.value, 0) ||
		r.flags&uint32(metricspb.DataPointFlags_DATA_POINT_FLAGS_NO_RECORDED_VALUE_MASK) != 0 {
		return
	}
	attributes, _ := json.Marshal(e.Attrs.Map()) // with its keys sorted
	key := strings.Join([]string{metric.Name, r.kind, metric.Unit, string(attributes)}, "\x00")
	if t.series == nil {
		t.series = map[string]*series{}
	}
	s := t.series[key]
	if s == nil {
		s = &series{
			apitypes.Metric{Name: metric.Name, Unit: metric.Unit, Type: r.kind}, map[event.SpanID]bool{}, map[term]reading{},
		}
		decoder := json.NewDecoder(strings.NewReader(string(attributes)))
		decoder.UseNumber()
		_ = decoder.Decode(&s.Attributes) // a copy, since e's bytes are borrowed
		t.series[key] = s
	}
	s.seen[e.ID], s.Description = true, max(s.Description, metric.Description)
	var at term
	if r.cumulative {
		resource, _ := json.Marshal(e.Resource.Map())
		at = term{origin: e.Scope + string(resource), start: r.start}
	} else if r.kind != "gauge" {
		at = term{delta: e.ID}
	}
	if held, has := s.terms[at]; !has || cmp.Or(cmp.Compare(r.time, held.time), cmp.Compare(r.value, held.value)) > 0 {
		s.terms[at] = r
	}
}

// Metrics gives the totals so far, by name.
func (t *metricTotals) Metrics() []apitypes.Metric {
	return page.Map(slices.Sorted(maps.Keys(t.series)), func(key string) apitypes.Metric {
		s := t.series[key]
		m, last := s.Metric, uint64(0)
		// Sorted, since the sum of floats depends on their order.
		for _, r := range slices.SortedFunc(maps.Values(s.terms),
			func(a, b reading) int { return cmp.Compare(a.value, b.value) }) {
			m.Value, m.Count, last = min(max(m.Value+r.value, -math.MaxFloat64), math.MaxFloat64), m.Count+r.count,
				max(last, r.time)
		}
		m.Points, m.Last = len(s.seen), apitypes.Time(int64(last))
		return m
	})
}

const cumulative = metricspb.AggregationTemporality_AGGREGATION_TEMPORALITY_CUMULATIVE

// readingOf reads a metric that has one data point.
func readingOf(m *metricspb.Metric) reading {
	for _, p := range m.GetSum().GetDataPoints() {
		return number("sum", m.GetSum().AggregationTemporality == cumulative, p)
	}
	for _, p := range m.GetGauge().GetDataPoints() {
		return number("gauge", false, p)
	}
	for _, p := range m.GetHistogram().GetDataPoints() {
		return distribution("histogram", m.GetHistogram().AggregationTemporality == cumulative, p)
	}
	for _, p := range m.GetExponentialHistogram().GetDataPoints() {
		return distribution("histogram", m.GetExponentialHistogram().AggregationTemporality == cumulative, p)
	}
	for _, p := range m.GetSummary().GetDataPoints() {
		return distribution("summary", true, p)
	}
	return reading{}
}

func number(kind string, cumulative bool, p *metricspb.NumberDataPoint) reading {
	return reading{
		kind, cumulative, p.GetAsDouble() + float64(p.GetAsInt()), 0, p.StartTimeUnixNano, p.TimeUnixNano, p.Flags,
	}
}

func distribution(kind string, cumulative bool, p interface {
	GetSum() float64
	GetCount() uint64
	GetStartTimeUnixNano() uint64
	GetTimeUnixNano() uint64
	GetFlags() uint32
}) reading {
	return reading{
		kind, cumulative, p.GetSum(), p.GetCount(), p.GetStartTimeUnixNano(), p.GetTimeUnixNano(), p.GetFlags(),
	}
}
