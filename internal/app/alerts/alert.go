// Package alerts tells a webhook of problems, of runs that go past a threshold, and of sources that fall silent.
//
// Every analyzer looks for events and sends them. An event's id follows from what happened, and each attempt is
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

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/heart"
	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
)

var (
	ErrNotFound = errors.New("no such alert")
	ErrInvalid  = errors.New("the alert cannot be set")
)

const maxAlerts = 50

// Alert is one with where it sends, which the API never shows.
type Alert struct {
	apitypes.Alert
	workspace, url, secret string
}

// Rules has one workspace's alerts.
type Rules struct {
	Store     *store.Store
	Workspace string
}

// Prepare checks a new alert, and gives it an id and a secret.
func (r Rules) Prepare(ctx context.Context, given apitypes.NewAlert) (Alert, error) {
	if given.Problems == "" && given.SpendUSD == 0 && given.Tokens == 0 && given.Failures == 0 &&
		given.SilentMinutes == 0 && given.Score == "" {
		return Alert{}, fmt.Errorf(
			"%w: choose at least one thing to tell of: problems, spend, tokens, failures, a score or silence", ErrInvalid)
	}
	if _, err := scores.ParseCondition(given.Score); given.Score != "" && err != nil {
		return Alert{}, fmt.Errorf("%w: score: %w", ErrInvalid, err)
	}
	target, err := checkTarget(strings.TrimSpace(given.URL))
	if err != nil {
		return Alert{}, fmt.Errorf("%w: the webhook's url %w", ErrInvalid, err)
	}
	if given.DashboardURL != "" {
		dashboard, err := parseWebURL(given.DashboardURL)
		if err != nil {
			return Alert{}, fmt.Errorf("%w: the dashboard's url %w", ErrInvalid, err)
		}
		given.DashboardURL = dashboard.Scheme + "://" + dashboard.Host
	}
	if held, err := r.List(ctx); err != nil {
		return Alert{}, err
	} else if len(held) >= maxAlerts {
		return Alert{}, fmt.Errorf("%w: a workspace may have %d", ErrInvalid, maxAlerts)
	}
	var key [32]byte
	rand.Read(key[:])
	given.Format = cmp.Or(given.Format, "webhook")
	a := Alert{
		Alert: apitypes.Alert{
			ID: "alert-" + strings.ToLower(rand.Text()[:12]), AlertRule: given.AlertRule,
			Host: target.Host, Created: time.Now().UTC(),
		},
		workspace: r.Workspace, url: target.String(), secret: "whsec_" + base64.StdEncoding.EncodeToString(key[:]),
	}
	return a, nil
}

// WithSecret gives the alert as it is shown once, when it is made.
func (a Alert) WithSecret() apitypes.CreatedAlert {
	return apitypes.CreatedAlert{
		Alert: a.Alert, Secret: a.secret,
	}
}

// Add puts a prepared alert into effect.
func (r Rules) Add(ctx context.Context, a Alert) error {
	body, err := json.Marshal(a)
	if err != nil {
		return err
	}
	return r.Store.InsertRows(ctx, "alerts (workspace, id, body, url, secret)",
		[]any{r.Workspace, a.ID, body, a.url, a.secret})
}

// Remove ends an alert, and with it the attempts to deliver its events.
// A mutation takes its secrets off the disk, where a later row or a DELETE would leave them until some merge.
func (r Rules) Remove(ctx context.Context, id string) error {
	return r.Store.Conn().Exec(ctx,
		"ALTER TABLE alerts DELETE WHERE workspace = ? AND id = ? SETTINGS mutations_sync = 1", r.Workspace, id)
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
	err := s.Each(ctx, "SELECT workspace, body, url, secret FROM alerts FINAL WHERE "+condition, args,
		func(rows driver.Rows) error {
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

// covers leaves out Heart unless the alert names it. Its runs are not those of the workspace's agents.
func (a Alert) covers(service string) bool {
	return a.Service == service || a.Service == "" && service != heart.Service
}
