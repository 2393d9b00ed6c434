package gateway

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/telemetry/source"
)

// metrics have no workspace label: /metrics needs no key, and senders can make up workspaces.
type metrics struct {
	requests      *prometheus.HistogramVec
	events, bytes *prometheus.CounterVec
}

func newMetrics(registry prometheus.Registerer, memory *budget) metrics {
	factory := promauto.With(registry)
	factory.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "synapsee_gateway_in_flight_bytes", Help: "Memory held by the bodies of requests."},
		func() float64 { return float64(memory.used.Load()) })
	return metrics{
		requests: factory.NewHistogramVec(
			prometheus.HistogramOpts{
				Name: "synapsee_gateway_request_seconds",
				Help: "Time to answer an export request, by HTTP status or its equal in gRPC.",
			},
			[]string{"protocol", "status"}),
		events: factory.NewCounterVec(
			prometheus.CounterOpts{
				Name: "synapsee_gateway_events_total", Help: "Events in the requests that could be read.",
			},
			[]string{"topic", "outcome"}),
		bytes: factory.NewCounterVec(
			prometheus.CounterOpts{Name: "synapsee_gateway_bytes_total", Help: "Protobuf bytes accepted."},
			[]string{"topic"}),
	}
}

func (m metrics) answered(protocol string, f *failure, took time.Duration) {
	status := http.StatusOK
	if f != nil {
		status = f.status
	}
	m.requests.WithLabelValues(protocol, strconv.Itoa(status)).Observe(took.Seconds())
}

func (m metrics) took(topic source.Topic, report otlp.Report, bytes int) {
	label := topic.Name
	if topic.Source.Workspace != "" {
		label = "private." + topic.Signal.String() // the source's name is its workspace's business
	}
	m.events.WithLabelValues(label, "accepted").Add(float64(report.Accepted))
	m.events.WithLabelValues(label, "refused").Add(float64(report.Refused))
	m.bytes.WithLabelValues(label).Add(float64(bytes))
}
