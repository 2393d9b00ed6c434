// Package alerts tells a webhook of problems, of runs that go past a threshold, and of sources that fall silent.
//
// Every API process looks for events and sends them. An event's id follows from what happened, and each attempt is
// claimed in the store, so it is sent once. Only after a crash in mid-attempt can it arrive twice, under the same id.
package alerts

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/page"
	"github.com/synapsee/synapsee/internal/store"
)

var (
	ErrNotFound = errors.New("no such alert")
	ErrInvalid  = errors.New("the alert cannot be set")
)

const maxAlerts = 50

// AlertRule says what to tell of, and how. A zero field tells of nothing.
type AlertRule struct {
	Name   string `json:"name" minLength:"1" maxLength:"200"`
	Format string `json:"format,omitempty" enum:"webhook,slack" doc:"webhook unless given."`
	// DashboardURL is asked for because the server cannot know the address under which people reach it.
	DashboardURL string `json:"dashboard_url,omitempty" maxLength:"2000" doc:"The dashboard's address, for links in messages."`
	Service      string `json:"service,omitempty" maxLength:"500" doc:"Only this service."`

	Problems      string  `json:"problems,omitempty" enum:"low,medium,high" doc:"A new or reopened problem of at least this severity."`
	SpendUSD      float64 `json:"spend_usd,omitempty" minimum:"0" doc:"A session has cost this much. Calls without a price count as nothing."`
	Tokens        int64   `json:"tokens,omitempty" minimum:"0" doc:"A session has used this many tokens, in and out."`
	Failures      int64   `json:"failures,omitempty" minimum:"0" doc:"A session has this many failed runs, model calls and tool calls."`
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

	workspace, url, secret string
}

// CreatedAlert is an alert with the secret that signs its messages.
type CreatedAlert struct {
	Alert
	Secret string `json:"secret" doc:"For a Standard Webhooks library. It is never shown again."`
}

// Rules has one workspace's alerts.
type Rules struct {
	Store     *store.Store
	Workspace string
}

// Prepare checks a new alert, and gives it an id and a secret.
func (r Rules) Prepare(ctx context.Context, given NewAlert) (CreatedAlert, error) {
	if given.Problems == "" && given.SpendUSD == 0 && given.Tokens == 0 && given.Failures == 0 && given.SilentMinutes == 0 {
		return CreatedAlert{}, fmt.Errorf("%w: give at least one of problems, spend_usd, tokens, failures and silent_minutes", ErrInvalid)
	}
	target, err := checkTarget(strings.TrimSpace(given.URL))
	if err != nil {
		return CreatedAlert{}, fmt.Errorf("%w: url %w", ErrInvalid, err)
	}
	if given.DashboardURL != "" {
		dashboard, err := parseWebURL(given.DashboardURL)
		if err != nil {
			return CreatedAlert{}, fmt.Errorf("%w: dashboard_url %w", ErrInvalid, err)
		}
		given.DashboardURL = dashboard.Scheme + "://" + dashboard.Host
	}
	if held, err := r.List(ctx); err != nil {
		return CreatedAlert{}, err
	} else if len(held) >= maxAlerts {
		return CreatedAlert{}, fmt.Errorf("%w: a workspace may have %d", ErrInvalid, maxAlerts)
	}
	var key [32]byte
	rand.Read(key[:])
	given.Format = cmp.Or(given.Format, "webhook")
	a := Alert{
		ID: "alert-" + strings.ToLower(rand.Text()[:12]), AlertRule: given.AlertRule, Host: target.Host, Created: time.Now().UTC(),
		workspace: r.Workspace, url: target.String(), secret: "whsec_" + base64.StdEncoding.EncodeToString(key[:]),
	}
	return CreatedAlert{a, a.secret}, nil
}

// Add puts a prepared alert into effect.
func (r Rules) Add(ctx context.Context, a Alert) error {
	body, err := json.Marshal(a)
	if err != nil {
		return err
	}
	return r.Store.InsertRows(ctx, "alerts (workspace, id, body, url, secret)", []any{r.Workspace, a.ID, body, a.url, a.secret})
}

// Remove ends an alert, and with it the attempts to deliver its events.
// A mutation takes its secrets off the disk, where a later row or a DELETE would leave them until some merge.
func (r Rules) Remove(ctx context.Context, id string) error {
	return r.Store.Conn().Exec(ctx, "ALTER TABLE alerts DELETE WHERE workspace = ? AND id = ? SETTINGS mutations_sync = 2", r.Workspace, id)
}

// List gives the alerts, the oldest first.
func (r Rules) List(ctx context.Context) ([]Alert, error) {
	all, err := readAlerts(ctx, r.Store, "workspace = ?", r.Workspace)
	return page.NotNil(all[r.Workspace]), err
}

// Get gives one alert.
func (r Rules) Get(ctx context.Context, id string) (Alert, error) {
	all, err := readAlerts(ctx, r.Store, "workspace = ? AND id = ?", r.Workspace, id)
	if err != nil {
		return Alert{}, err
	}
	if len(all) == 0 {
		return Alert{}, fmt.Errorf("%w in the workspace %s: %.200q", ErrNotFound, r.Workspace, id)
	}
	return all[r.Workspace][0], nil
}

// readAlerts gives them by workspace.
func readAlerts(ctx context.Context, s *store.Store, condition string, args ...any) (map[string][]Alert, error) {
	all := map[string][]Alert{}
	err := s.Each(ctx, "SELECT workspace, body, url, secret FROM alerts FINAL WHERE "+condition, args, func(rows driver.Rows) error {
		var a Alert
		var body string
		if err := rows.Scan(&a.workspace, &body, &a.url, &a.secret); err != nil {
			return err
		}
		err := json.Unmarshal([]byte(body), &a)
		all[a.workspace] = append(all[a.workspace], a)
		return err
	})
	for _, some := range all {
		slices.SortFunc(some, func(a, b Alert) int { return a.Created.Compare(b.Created) })
	}
	return all, err
}

func (a Alert) covers(service string) bool { return a.Service == "" || a.Service == service }
