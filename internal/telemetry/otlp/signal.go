// Package otlp checks, transcodes and splits OTLP export requests in their wire form, with no object per field.
//
// An event is a span, a log record or a metric data point.
package otlp

import "fmt"

// Signal is the kind of telemetry in a request. The zero value is no signal.
type Signal uint8

const (
	Traces Signal = iota + 1
	Logs
	Metrics
)

// Signals lists every signal.
var Signals = []Signal{Traces, Logs, Metrics}

// String returns the signal's name in OTLP paths and file names.
func (s Signal) String() string {
	return [...]string{"", "traces", "logs", "metrics"}[s]
}

// UnmarshalText is the inverse of String.
func (s *Signal) UnmarshalText(text []byte) error {
	for _, signal := range Signals {
		if signal.String() == string(text) {
			*s = signal
			return nil
		}
	}
	return fmt.Errorf("unknown signal %.40q: use traces, logs or metrics", text)
}
