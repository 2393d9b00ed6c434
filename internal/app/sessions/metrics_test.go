package sessions

import (
	"math"
	"slices"
	"testing"

	metricspb "go.opentelemetry.io/proto/otlp/metrics/v1"
	"google.golang.org/protobuf/proto"

	"github.com/synapsee/synapsee/internal/telemetry/event"
)

func TestTotals(t *testing.T) {
	type points = []*metricspb.NumberDataPoint
	point := func(start, end uint64, value float64) *metricspb.NumberDataPoint {
		return &metricspb.NumberDataPoint{StartTimeUnixNano: start, TimeUnixNano: end, Value: &metricspb.NumberDataPoint_AsDouble{AsDouble: value}}
	}
	sum := func(temporality metricspb.AggregationTemporality, p points) *metricspb.Metric {
		return &metricspb.Metric{Data: &metricspb.Metric_Sum{Sum: &metricspb.Sum{AggregationTemporality: temporality, DataPoints: p}}}
	}
	for name, c := range map[string]struct {
		metric *metricspb.Metric
		want   float64
	}{
		"deltas add up":              {sum(1, points{point(1, 2, 5), point(2, 3, 5), point(3, 4, math.NaN())}), 10},
		"the last count holds all":   {sum(cumulative, points{point(1, 3, 7), point(1, 2, 5), point(1, 4, 7)}), 7},
		"a restart counts on top":    {sum(cumulative, points{point(1, 2, 5), point(1, 3, 7), point(8, 9, 2)}), 9},
		"a gauge's last reading":     {&metricspb.Metric{Data: &metricspb.Metric_Gauge{Gauge: &metricspb.Gauge{DataPoints: points{point(0, 3, 1), point(0, 2, 8)}}}}, 1},
		"a histogram's observations": {&metricspb.Metric{Data: &metricspb.Metric_Histogram{Histogram: &metricspb.Histogram{AggregationTemporality: cumulative, DataPoints: []*metricspb.HistogramDataPoint{{TimeUnixNano: 2, Sum: new(3.0)}, {TimeUnixNano: 3, Sum: new(4.0)}}}}}, 4},
	} {
		request, err := proto.Marshal(&metricspb.MetricsData{ResourceMetrics: []*metricspb.ResourceMetrics{{ScopeMetrics: []*metricspb.ScopeMetrics{{Metrics: slices.Repeat([]*metricspb.Metric{c.metric}, 2)}}}}})
		if err != nil {
			t.Fatal(err)
		}
		var totals metricTotals
		for e := range event.InRequest(event.Point, "otlp_metrics", request) {
			totals.Add(e)
		}
		if got := totals.Metrics(); len(got) != 1 || got[0].Value != c.want {
			t.Errorf("%s: got %+v, want %v", name, got, c.want)
		}
	}
}
