package session

import "time"

// Analysis is what a session's latest record says. Without a record, it has only its State.
type Analysis struct {
	State     AnalysisState  `json:"state" enum:"not_analysed,analysed,outdated" doc:"outdated: the session has grown since its latest record."`
	RecordID  string         `json:"record_id,omitempty"`
	CreatedAt time.Time      `json:"created_at,omitzero"`
	Events    int64          `json:"events,omitempty" doc:"How many events the session had then."`
	Outcome   string         `json:"outcome,omitempty" enum:"completed,failed,unknown"`
	Score     *int           `json:"score,omitempty" doc:"Left out if no area could be checked."`
	Findings  *FindingCounts `json:"findings,omitempty" doc:"All 0 for a record with no findings."`
}

// AnalysisState tells a session with no findings from one that was not analysed.
type AnalysisState string

const (
	NotAnalysed AnalysisState = "not_analysed"
	Analysed    AnalysisState = "analysed"
	Outdated    AnalysisState = "outdated"
)

// FindingCounts counts findings by severity.
type FindingCounts struct {
	High   int `json:"high"`
	Medium int `json:"medium"`
	Low    int `json:"low"`
}
