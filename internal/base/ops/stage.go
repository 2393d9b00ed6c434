package ops

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// StageMetrics are the figures that every stage of the pipeline reports, as synapsee_stage_*{stage="..."}.
type StageMetrics struct {
	Records, Bytes, Errors, DeadLetters, Trimmed prometheus.Counter
	Lag                                          prometheus.Gauge
	BatchSeconds                                 prometheus.Histogram

	// These are Unix milliseconds, or 0.
	oldest, firstFailure, lastFailure atomic.Int64
}

// NewStageMetrics registers the metrics of one stage. With a nil registry they are kept but not shown.
func NewStageMetrics(registry prometheus.Registerer, stage string) *StageMetrics {
	factory := promauto.With(registry)
	opts := func(name, help string) prometheus.Opts {
		return prometheus.Opts{
			Name: "synapsee_stage_" + name, Help: help, ConstLabels: prometheus.Labels{"stage": stage},
		}
	}
	counter := func(name, help string) prometheus.Counter {
		return factory.NewCounter(prometheus.CounterOpts(opts(name, help)))
	}
	batch := opts("batch_seconds", "Time to handle and commit a batch, retries included.")
	m := &StageMetrics{
		Records:     counter("records_total", "Kafka records handled and committed."),
		Bytes:       counter("bytes_total", "Bytes of those records, uncompressed."),
		Errors:      counter("errors_total", "Failed attempts to read, handle or commit a batch."),
		DeadLetters: counter("dead_letters_total", "Records moved to the dead-letter topic."),
		Trimmed:     counter("trimmed_records_total", "Records that Kafka deleted before the stage read them."),
		Lag: factory.NewGauge(prometheus.GaugeOpts(opts("lag_records",
			"Uncommitted records in this process's partitions, as of its last fetch."))),
		BatchSeconds: factory.NewHistogram(prometheus.HistogramOpts{
			Name: batch.Name, Help: batch.Help, ConstLabels: batch.ConstLabels,
		}),
	}
	factory.NewGaugeFunc(prometheus.GaugeOpts(opts("age_seconds",
		"Age of the oldest record being handled; 0 when there is none.")), m.age)
	factory.NewGaugeFunc(prometheus.GaugeOpts(opts(failingName, "1 while a batch keeps failing.")), m.failing)
	return m
}

const (
	failingName = "failing"
	// A stage is failing once it has tried in vain for failingAfter. It no longer is when it has not tried for
	// failingLasts, as when its partitions went to another process.
	failingAfter, failingLasts = 3 * time.Second, 30 * time.Second
)

// Tried notes the outcome of an attempt at a batch.
func (m *StageMetrics) Tried(err error) {
	if err == nil {
		m.firstFailure.Store(0)
		return
	}
	now := time.Now().UnixMilli()
	m.lastFailure.Store(now)
	m.firstFailure.CompareAndSwap(0, now)
}

func (m *StageMetrics) failing() float64 {
	first, last := time.UnixMilli(m.firstFailure.Load()), time.UnixMilli(m.lastFailure.Load())
	if first.UnixMilli() != 0 && last.Sub(first) >= failingAfter && time.Since(last) < failingLasts {
		return 1
	}
	return 0
}

// StagesWork is the check that no stage in a registry is failing. An engine with a full disk still answers a ping.
func StagesWork(metrics prometheus.Gatherer) func(context.Context) error {
	return func(context.Context) error {
		families, err := metrics.Gather()
		for _, family := range families {
			for _, m := range family.GetMetric() {
				if family.GetName() == "synapsee_stage_"+failingName && m.GetGauge().GetValue() == 1 {
					return fmt.Errorf("the %s cannot store its output; the log says why", m.GetLabel()[0].GetValue())
				}
			}
		}
		return err
	}
}

// Working notes when the oldest record in hand was produced.
func (m *StageMetrics) Working(oldest time.Time) { m.oldest.Store(oldest.UnixMilli()) }

// Done notes that no record is in hand.
func (m *StageMetrics) Done() { m.oldest.Store(0) }

func (m *StageMetrics) age() float64 {
	oldest := m.oldest.Load()
	if oldest <= 0 {
		return 0
	}
	return max(0, time.Since(time.UnixMilli(oldest)).Seconds())
}
