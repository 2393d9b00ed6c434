package alerts

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// A delivery's states.
const (
	Pending   = "pending"
	Delivered = "delivered"
	Abandoned = "abandoned"
)

// Delivery is one with what the queue needs to send it.
type Delivery struct {
	apitypes.Delivery
	alert, holder string
	step          uint32
	// resume is in Unix milliseconds. Until then the receiver wants no message at all.
	resume int64
}

// pauses come after each failed attempt, and add up to about a day.
var pauses = []time.Duration{
	5 * time.Second, time.Minute, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour, 16 * time.Hour,
}

const (
	// lease is how long an attempt is left to the process that claimed it.
	lease = 4 * sendTimeout
	// perRound bounds what one alert sends in a round, and maxListed what it shows.
	perRound, maxListed = 20, 1000
	deliveryColumns     = "alert, id, step, holder, state, attempts, created, due, error, event"
)

type queue Rules

// Deliveries gives an alert's latest deliveries, the newest first.
func (r Rules) Deliveries(ctx context.Context, alert string) ([]Delivery, error) {
	return queue(r).read(ctx, "alert = ? ORDER BY created DESC, id LIMIT ?", alert, maxListed)
}

func (q queue) read(ctx context.Context, clauses string, args ...any) (found []Delivery, err error) {
	err = q.Store.Each(ctx, "SELECT "+deliveryColumns+" FROM alert_deliveries FINAL WHERE workspace = ? AND "+clauses,
		append([]any{q.Workspace}, args...), func(rows driver.Rows) error {
			var d Delivery
			var event string
			err := rows.Scan(&d.alert, &d.ID, &d.step, &d.holder, &d.State, &d.Attempts, &d.Created, &d.Due, &d.Error, &event)
			if err == nil {
				err = json.Unmarshal([]byte(event), &d.Event)
			}
			found = append(found, d)
			return err
		})
	return found, err
}

func (q queue) write(ctx context.Context, deliveries ...Delivery) error {
	return q.Store.InsertRows(ctx, "alert_deliveries (workspace, session, resume, "+deliveryColumns+")",
		page.Map(deliveries, func(d Delivery) []any {
			event, _ := json.Marshal(d.Event) // plain values always encode
			return []any{
				q.Workspace, d.Event.Data.SessionID, d.resume, d.alert, d.ID, d.step, d.holder, d.State, d.Attempts, d.Created,
				d.Due, d.Error, event,
			}
		})...)
}

// add leaves out those that are there. Should two processes both add one, its later steps still outrank both rows.
func (q queue) add(ctx context.Context, deliveries []Delivery) error {
	for some := range slices.Chunk(deliveries, 1000) {
		ids := page.Map(some, func(d Delivery) string { return d.ID })
		sessions := page.Map(some, func(d Delivery) string { return d.Event.Data.SessionID })
		held, err := q.read(ctx, "(id IN ? OR session != '' AND session IN ?)", ids, sessions)
		if err != nil {
			return err
		}
		some = slices.DeleteFunc(some, func(d Delivery) bool { return slices.ContainsFunc(held, d.repeats) })
		if err := q.nameSessions(ctx, some); err != nil {
			return err
		}
		if err := q.write(ctx, some...); err != nil {
			return err
		}
	}
	return nil
}

// repeats tells whether two are of one event. That of a session's threshold has another id once an earlier trace comes.
func (d Delivery) repeats(other Delivery) bool {
	a, b := &d.Event, &other.Event
	return d.ID == other.ID ||
		strings.HasPrefix(a.Type, "session.") && d.alert == other.alert && a.Type == b.Type &&
			a.Data.SessionID == b.Data.SessionID
}

// due gives the next few of each of some alerts, the longest waiting first. It leaves out an alert whose receiver asked
// for a pause.
func (q queue) due(ctx context.Context, alerts []Alert, now time.Time) ([]Delivery, error) {
	return q.read(ctx, `alert IN ? AND state = ? AND toUnixTimestamp64Milli(due) <= ?
		AND alert NOT IN (SELECT alert FROM alert_deliveries WHERE workspace = ? AND resume > ?) ORDER BY due, id LIMIT ? BY alert`,
		page.Map(alerts, func(a Alert) string { return a.ID }), Pending, now.UnixMilli(), q.Workspace, now.UnixMilli(),
		perRound)
}

// claim reports whether the next attempt is this caller's to make.
func (q queue) claim(ctx context.Context, d *Delivery, now time.Time) (bool, error) {
	// A token outlasts its row when a session is deleted. Without the last part, the same event after that could never be
	// claimed.
	token := fmt.Sprint(d.ID, "/", d.step, "/", int64(now.Sub(d.Due)/time.Hour))
	d.step, d.holder, d.Due = d.step+1, rand.Text(), now.Add(lease)
	d.Attempts++
	holder, err := store.Swap[string]{
		Token:  token,
		Insert: func(ctx context.Context) error { return q.write(ctx, *d) },
		Read: func(ctx context.Context) (string, bool, error) {
			current, err := q.read(ctx, "alert = ? AND id = ? AND step >= ?", d.alert, d.ID, d.step)
			if len(current) == 0 {
				return "", false, err
			}
			return current[0].holder, true, err
		},
	}.Do(ctx)
	return holder == d.holder, err
}

// settle notes how a claimed attempt ended.
func (q queue) settle(ctx context.Context, d *Delivery, failure error, now time.Time) error {
	d.step, d.State, d.Error, d.Due = d.step+1, Delivered, "", now
	if failure != nil {
		answer, _ := errors.AsType[refusal](failure)
		if answer.wait > 0 {
			d.resume = now.Add(answer.wait).UnixMilli()
		}
		d.State, d.Error = Abandoned, failure.Error()
		if int(d.Attempts) <= len(pauses) && answer.status != http.StatusGone {
			d.State, d.Due = Pending, now.Add(max(pauses[d.Attempts-1], answer.wait))
		}
	}
	return q.write(ctx, *d)
}
