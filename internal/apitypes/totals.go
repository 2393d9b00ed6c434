package apitypes

import (
	"time"

	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/run/pricing"
)

// Warned is part of an answer to a filter.
type Warned struct {
	Warnings []string `json:"warnings,omitempty" doc:"Why the filter may select less than was meant."`
}

// SessionList is a page of sessions.
type SessionList struct {
	page.List[Session]
	Warned
}

// SessionCount is how many sessions a filter selects.
type SessionCount struct {
	Sessions int64 `json:"sessions"`
	Warned
}

// Totals add up the summaries of some sessions, each of them whole.
type Totals struct {
	Sessions   int64 `json:"sessions"`
	Completed  int64 `json:"completed"`
	Failed     int64 `json:"failed" doc:"The outcome of the others is unknown."`
	WithErrors int64 `json:"with_errors"`
	pricing.Cost
	InputTokens   int64   `json:"input_tokens"`
	OutputTokens  int64   `json:"output_tokens"`
	DurationMS    float64 `json:"duration_ms" doc:"The sum."`
	P50DurationMS float64 `json:"p50_duration_ms"`
	P95DurationMS float64 `json:"p95_duration_ms"`
}

// SessionTotals are the totals of the sessions that a filter selects.
type SessionTotals struct {
	Totals
	Points []TotalsPoint `json:"points" doc:"With interval: each in which a session started, in order."`
	Warned
}

// TotalsPoint is the totals of the sessions that started in one interval.
type TotalsPoint struct {
	Time time.Time `json:"time"`
	Totals
}
