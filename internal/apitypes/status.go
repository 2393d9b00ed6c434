package apitypes

import (
	"time"

	"github.com/synapsee/synapsee/internal/base/page"
)

// Sample is an event that no parser claimed.
type Sample struct {
	Name      string    `json:"name"`
	Scope     string    `json:"scope"`
	Service   string    `json:"service"`
	SessionID string    `json:"session_id,omitempty"`
	TraceID   string    `json:"trace_id,omitempty"`
	SpanID    string    `json:"span_id,omitempty" doc:"The span's own id, or that of the span in which a log record was written."`
	Declined  []Decline `json:"declined"`
}

// Decline is why a parser left an event alone.
type Decline struct {
	Parser string `json:"parser"`
	Reason string `json:"reason"`
}

// Source is what became of the events on one source topic.
type Source struct {
	Topic    string    `json:"topic"`
	Accepted int64     `json:"accepted" doc:"Distinct spans, log records or data points that were kept."`
	Claimed  []Claim   `json:"claimed"`
	Unparsed int64     `json:"unparsed" doc:"Spans and log records that no parser claimed. They are kept, and show in their traces."`
	Refused  int64     `json:"refused" doc:"Events that were turned away. A request that could not be read counts as one."`
	Refusals []Refusal `json:"refusals" doc:"The latest reasons."`
	Samples  []Sample  `json:"samples" doc:"A few of the latest unparsed events."`

	LastAccepted time.Time `json:"last_accepted,omitzero" required:"false"`
	LastRefused  time.Time `json:"last_refused,omitzero" required:"false"`
}

// Claim counts the events that a parser accepted.
type Claim struct {
	Parser string `json:"parser"`
	Events int64  `json:"events"`
}

// Refusal counts the events that were turned away for one reason.
type Refusal struct {
	Reason string    `json:"reason"`
	Events int64     `json:"events"`
	Last   time.Time `json:"last"`
}

// Status is the pipeline as one workspace sees it.
type Status struct {
	Time time.Time `json:"time" doc:"The server's clock, by which to tell the age of the other times."`

	Idle        bool     `json:"idle" doc:"All that was acknowledged before the call can be read from both stores, or is dead-lettered."`
	Repairing   bool     `json:"repairing" doc:"The graph lacks writes, which are being made again from ClickHouse."`
	DeadLetters int64    `json:"dead_letters" doc:"The workspace's records that a stage gave up on."`
	Unparsed    int64    `json:"unparsed" doc:"The workspace's spans and log records that no parser claimed."`
	Stages      []Stage  `json:"stages" doc:"Upstream first. All workspaces share them."`
	Sources     []Source `json:"sources" doc:"The source topics on which something came. They may trail by a few seconds unless idle is true."`
	Notices     []Notice `json:"notices" doc:"Where the picture of a service is not whole, for up to ten services."`

	Graph    GraphStatus    `json:"graph" doc:"Sessions, search and analysis do not wait for the graph."`
	Backfill *Backfill      `json:"backfill,omitempty" doc:"Given while data from an earlier release is being brought up to date. Figures are right meanwhile."`
	Analyzer AnalyzerStatus `json:"analyzer" doc:"Automatic analysis follows the stages, and idle does not wait for it."`

	Disk   Disk     `json:"disk"`
	Damage []Damage `json:"damage" doc:"The damaged parts of tables that were set aside in the last 30 days, the latest first. All workspaces share them."`

	KafkaLosses []KafkaLoss `json:"kafka_losses" doc:"The times in the last 30 days that Kafka lost records, the latest first. All workspaces share them."`
}

// KafkaLoss is a time at which Kafka lost records, or its topics were made anew.
type KafkaLoss struct {
	After   time.Time `json:"after" doc:"What was acknowledged before this is whole."`
	Found   time.Time `json:"found"`
	Message string    `json:"message" doc:"What it means, in words."`
}

// Disk is the space on ClickHouse's disk.
type Disk struct {
	FreeBytes    uint64 `json:"free_bytes"`
	ReserveBytes uint64 `json:"reserve_bytes"`
	Low          bool   `json:"low" doc:"Less than the reserve is free, so senders are told to retry. Reading and deleting go on."`
	Message      string `json:"message,omitempty" doc:"Given while it is low."`
}

// Damage is a part of a table whose files were damaged. What could still be read of it was kept.
type Damage struct {
	Table    string    `json:"table"`
	Part     string    `json:"part"`
	LostRows *uint64   `json:"lost_rows,omitempty" doc:"Left out if it is not known. A row of events holds many events."`
	Found    time.Time `json:"found"`
	Message  string    `json:"message" doc:"What it means, in words."`
}

// The states of the graph.
const (
	GraphCurrent     = "current"
	GraphBehind      = "behind"
	GraphUnreachable = "unreachable"
)

// GraphStatus is how the workspace's graph stands beside ClickHouse.
type GraphStatus struct {
	State      string       `json:"state" enum:"current,behind,unreachable" doc:"Unless it is current, idle is false. It catches up by itself."`
	LastRepair *GraphRepair `json:"last_repair,omitempty" doc:"The last time that it lacked something, which was then written from ClickHouse."`
}

// GraphRepair is what one repair wrote.
type GraphRepair struct {
	At    time.Time `json:"at"`
	Units int       `json:"units" doc:"Traces, and sessions that have only logs."`
}

// Backfill is how far the filling of a new table from the workspace's stored data has come.
type Backfill struct {
	Table string `json:"table"`
	Done  uint64 `json:"done" doc:"Traces, and sessions that have only logs."`
	Total uint64 `json:"total"`
}

// The states of the analyzers.
const (
	AnalyzerNotRunning = "not_running"
	AnalyzerOff        = "off"
	AnalyzerSearching  = "searching"
	AnalyzerWorking    = "working"
	AnalyzerIdle       = "idle"
)

// AnalyzerStatus is that of all analyzers, for all workspaces.
type AnalyzerStatus struct {
	State           string `json:"state" enum:"not_running,off,searching,working,idle" doc:"When both this and the pipeline are idle, automatic analysis has dealt with all that was acknowledged."`
	Message         string `json:"message" doc:"The state in words."`
	Instances       int    `json:"instances"`
	Lag             int64  `json:"lag" doc:"Kafka records from that of the longest waiting session on."`
	WaitingSessions int64  `json:"waiting_sessions" doc:"Sessions that wait to go quiet, or for their turn, as of a second ago."`
}

// Stage counts Kafka records, each of which holds many events.
type Stage struct {
	Name    string `json:"name"`
	Lag     int64  `json:"lag" doc:"Kafka records that wait."`
	Records int64  `json:"records" doc:"Kafka records ever written for the stage."`
}

// FiguresOnly leaves out all that may quote telemetry.
func (s Status) FiguresOnly() Status {
	s.Sources = page.Map(s.Sources, func(source Source) Source {
		source.Refusals, source.Samples = []Refusal{}, []Sample{}
		return source
	})
	s.Notices = WithoutSamples(s.Notices)
	return s
}

// Workspace is a workspace that has data.
type Workspace struct {
	Name         string    `json:"name"`
	LastReceived time.Time `json:"last_received"`
}
