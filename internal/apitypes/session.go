// Package apitypes has what the API sends and takes, for the server and its clients alike. It does no I/O.
package apitypes

import (
	"time"

	"github.com/synapsee/synapsee/internal/run/pricing"
)

// Metric is the total of the data points with one name and one set of attributes.
type Metric struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Unit        string         `json:"unit"`
	Type        string         `json:"type" enum:"sum,gauge,histogram,summary"`
	Attributes  map[string]any `json:"attributes"`
	Value       float64        `json:"value" doc:"A sum's total, a gauge's last reading, or the sum of what a histogram or summary observed."`
	Count       uint64         `json:"count,omitempty" doc:"How many values a histogram or summary observed."`
	Points      int            `json:"points" doc:"Distinct data points."`
	Last        time.Time      `json:"last"`
}

// Analysis is what a session's latest record says. Without a record, it has only its State.
type Analysis struct {
	State     AnalysisState  `json:"state" enum:"not_analysed,analysed,outdated" doc:"outdated: the session has grown since its latest record."`
	RecordID  string         `json:"record_id,omitempty"`
	CreatedAt time.Time      `json:"created_at,omitzero"`
	Events    int64          `json:"events,omitempty" doc:"How many events the session had then."`
	Outcome   string         `json:"outcome,omitempty" enum:"completed,failed,unknown" doc:"The real outcome if there is one, else the record's guess."`
	Score     *int           `json:"score,omitempty" doc:"Left out if fewer than half of the areas could be checked."`
	Findings  *FindingCounts `json:"findings,omitempty" doc:"All 0 for a record with no findings."`

	CheckErrors int64 `json:"check_errors,omitempty" doc:"How many checks failed on it, so that it is not known to be clean."`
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

// FilterValues are what a workspace's sessions can be filtered by. Each list is sorted, and holds at most 1,000.
type FilterValues struct {
	Runtimes     []string            `json:"runtimes"`
	Services     []string            `json:"services"`
	Users        []string            `json:"users"`
	Environments []string            `json:"environments"`
	Builds       []string            `json:"builds"`
	Agents       []string            `json:"agents"`
	Tools        []string            `json:"tools"`
	Models       []string            `json:"models"`
	Attributes   map[string][]string `json:"attributes" doc:"The 200 commonest keys, each with up to 100 values if the operator has not chosen it."`
}

// SessionDetail is a summary with what is too long for a list.
type SessionDetail struct {
	Session
	ByAgent       []AgentShare   `json:"by_agent"`
	Traces        []SessionTrace `json:"traces" doc:"In order of start."`
	Notices       []Notice       `json:"notices" doc:"Where the picture is not whole, and what to do about it."`
	EventsExpired string         `json:"events_expired" enum:"none,some,all" doc:"Whether retention has removed events. The figures still count them, but traces, search and the graph do not."`
}

// AgentShare is one agent's part of a session.
type AgentShare struct {
	Agent   string `json:"agent"`
	Service string `json:"service,omitempty" doc:"Given only if another service has an agent of that name."`
	Runs    int64  `json:"runs"`
	pricing.Spend
}

// SessionTrace is one of a session's traces, real or derived from logs.
type SessionTrace struct {
	TraceID    string    `json:"trace_id"`
	Start      time.Time `json:"start"`
	DurationMS float64   `json:"duration_ms"`
	Events     int64     `json:"events"`
	Agents     []string  `json:"agents"`
	Errors     int64     `json:"errors"`
}

// Session is a session's summary.
type Session struct {
	ID          string `json:"id" doc:"The runtime's own id, or a trace's where it gives none."`
	Name        string `json:"name" doc:"YYMMDD-adjective-noun. It never changes."`
	Placeholder bool   `json:"placeholder" doc:"The id is a trace's. Should the events come to name a session, this id and name lead there."`
	Kind        string `json:"kind" enum:"observed,talk" doc:"A talk is one with Heart."`
	Title       string `json:"title,omitempty" doc:"The first request, on one line and cut short, or what a talk is about. The role usage does not see it."`
	Outcome     string `json:"outcome" enum:"completed,failed,unknown" doc:"The real outcome if there is one, else the latest record's."`
	Triage
	Provenance
	// FoundAttributes are the keys of those Attributes that were read out of the events, and may be content.
	FoundAttributes []string  `json:"-"`
	Composition     string    `json:"composition" doc:"The name of the graph or workflow."`
	Start           time.Time `json:"start"`
	End             time.Time `json:"end"`
	DurationMS      float64   `json:"duration_ms"`
	Updated         time.Time `json:"updated" doc:"When the latest events were received."`
	Figures
	pricing.Cost
	Models   []string `json:"models"`
	HiddenBy []string `json:"hidden_by" doc:"Settings of the runtime that would reveal more."`
	Analysis Analysis `json:"analysis"`
	Risk     *Risk    `json:"risk" doc:"Null unless the service's model is ready, and has seen the run."`
	Scored
}

// Provenance is who and where. A field that the events do not state is empty.
type Provenance struct {
	Runtime     string            `json:"runtime"`
	Service     string            `json:"service"`
	User        string            `json:"user"`
	Environment string            `json:"environment"`
	Build       string            `json:"build"`
	Attributes  map[string]string `json:"attributes"`
}

// Time is Unix nanoseconds as the API shows them.
func Time(nanoseconds int64) time.Time { return time.Unix(0, nanoseconds).UTC() }

// Milliseconds is a length in nanoseconds as the API shows it.
func Milliseconds(nanoseconds int64) float64 { return float64(max(0, nanoseconds)) / 1e6 }

// Triage is what people have made of a session. Package inbox keeps it.
type Triage struct {
	Status   string   `json:"status" doc:"The id of one of the workspace's statuses."`
	Archived bool     `json:"archived" doc:"It has a closed status, or was archived. state=closed lists these."`
	Labels   []string `json:"labels"`
	Flagged  bool     `json:"flagged"`
	Assignee string   `json:"assignee"`
	Notes    int      `json:"notes" doc:"How many notes it has."`
}

// The kinds of session.
const (
	KindObserved = "observed"
	KindTalk     = "talk"
)
