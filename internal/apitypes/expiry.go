package apitypes

// Expiry is what a retention would remove now.
type Expiry struct {
	Sessions int64 `json:"sessions" doc:"Sessions that would lose some or all of their events. Their figures stay."`
	Events   int64 `json:"events" doc:"The spans and log records of idle traces and sessions."`
	Records  int64 `json:"records"`
	Scores   int64 `json:"scores"`
}
