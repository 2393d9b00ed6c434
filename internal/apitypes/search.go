package apitypes

import "time"

// Hit is a span or log record that holds all that was searched for.
type Hit struct {
	SessionID   string    `json:"session_id" doc:"Empty for a trace that is no session's."`
	SessionName string    `json:"session_name,omitempty" doc:"Missing while there is no session to open."`
	TraceID     string    `json:"trace_id"`
	SpanID      string    `json:"span_id" doc:"Empty for a log record that was written outside any span."`
	Name        string    `json:"name" doc:"The span's."`
	Agent       string    `json:"agent,omitempty"`
	Time        time.Time `json:"time"`
	Field       string    `json:"field" enum:"prompt,reply,reasoning,arguments,result,query,document,error,log"`
	Snippet     string    `json:"snippet"`
	Match       string    `json:"match" doc:"The first term, as the snippet has it."`
	Matches     []string  `json:"matches" doc:"The terms that this field has, as it spells them."`
}
