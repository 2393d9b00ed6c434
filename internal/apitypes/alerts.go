package apitypes

import "time"

// AlertRule says what to tell of, and how. A zero field tells of nothing.
type AlertRule struct {
	Name   string `json:"name" minLength:"1" maxLength:"200"`
	Format string `json:"format,omitempty" enum:"webhook,slack" doc:"webhook unless given."`
	// DashboardURL is asked for because the server cannot know the address under which people reach it.
	DashboardURL string `json:"dashboard_url,omitempty" maxLength:"2000" doc:"The dashboard's address, for links in messages."`
	Service      string `json:"service,omitempty" maxLength:"500" doc:"Only this service."`

	Problems      string  `json:"problems,omitempty" enum:"low,medium,high" doc:"A problem is reopened, or first has at least this severity."`
	SpendUSD      float64 `json:"spend_usd,omitempty" minimum:"0" doc:"A session has cost this much. Calls without a price count as nothing."`
	Tokens        int64   `json:"tokens,omitempty" minimum:"0" doc:"A session has used this many tokens, in and out."`
	Failures      int64   `json:"failures,omitempty" minimum:"0" doc:"A session has this many failed runs, model calls and tool calls."`
	Score         string  `json:"score,omitempty" maxLength:"400" doc:"A session gets a score that meets this condition, such as thumbs_up=false or helpfulness<0.5."`
	SilentMinutes int64   `json:"silent_minutes,omitempty" minimum:"0" maximum:"20160" doc:"A service that was sending has sent nothing for this long."`
}

// NewAlert is a rule with where to send.
type NewAlert struct {
	AlertRule
	URL string `json:"url" doc:"The webhook. It often holds a token, so only its host is ever shown."`
}

// Alert is a rule in effect.
type Alert struct {
	ID string `json:"id"`
	AlertRule
	Host    string    `json:"host" doc:"That of the webhook."`
	Created time.Time `json:"created" doc:"What happened before is not told."`
}

// CreatedAlert is an alert with the secret that signs its messages.
type CreatedAlert struct {
	Alert
	Secret string `json:"secret" doc:"For a Standard Webhooks library. It is never shown again."`
}

// AlertEvent is a webhook's body, in the shape that Standard Webhooks recommends.
type AlertEvent struct {
	Type      string         `json:"type" enum:"problem.new,problem.reopened,session.spend,session.tokens,session.failures,session.score,source.silent,test"`
	Timestamp time.Time      `json:"timestamp"`
	Data      AlertEventData `json:"data"`
}

// AlertEventData holds names and figures, and no prompt or payload.
type AlertEventData struct {
	Workspace string  `json:"workspace"`
	Alert     string  `json:"alert"`
	Text      string  `json:"text" doc:"A sentence for people. It holds names from telemetry."`
	URL       string  `json:"url,omitempty"`
	ProblemID string  `json:"problem_id,omitempty"`
	SessionID string  `json:"session_id,omitempty"`
	Service   string  `json:"service,omitempty"`
	Value     float64 `json:"value,omitempty"`
	Threshold float64 `json:"threshold,omitempty"`
}

// Delivery is an event on its way to one alert's webhook.
type Delivery struct {
	ID       string     `json:"id" doc:"The header webhook-id, the same in every attempt."`
	Event    AlertEvent `json:"event"`
	State    string     `json:"state" enum:"pending,delivered,abandoned"`
	Attempts uint8      `json:"attempts"`
	Created  time.Time  `json:"created"`
	Due      time.Time  `json:"due" doc:"When a pending one is tried next."`
	Error    string     `json:"error,omitempty" doc:"Why the last attempt failed."`
}

// Trial is how a test message fared.
type Trial struct {
	Delivered bool   `json:"delivered"`
	Error     string `json:"error,omitempty"`
}
