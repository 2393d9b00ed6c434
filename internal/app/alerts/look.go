package alerts

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/problems"
	"github.com/synapsee/synapsee/internal/engine/store"
)

const (
	// stale is the age past which an event is no longer told, as after a long outage.
	stale = 24 * time.Hour
	// silenceEvery is how often silence is looked for.
	silenceEvery = 30 * time.Second
)

// looked is how far this process has come in a workspace. It only spares work: looking again finds the same events.
type looked struct {
	silence time.Time
	// records stands for the state of the records, and problemsDue keeps their scan to a tenth of the time.
	records     string
	problemsDue time.Time
	scored      scored
}

type round struct {
	*Watcher
	*looked
	workspace string
	now       time.Time
	found     []Delivery
}

func (w *Watcher) look(ctx context.Context, q queue, alerts []Alert, now time.Time) error {
	r := round{Watcher: w, looked: new(looked), workspace: q.Workspace, now: now}
	if before := w.progress[q.Workspace]; before != nil {
		*r.looked = *before
	}
	for _, kind := range []struct {
		wanted func(Alert) bool
		find   func(context.Context, []Alert) error
	}{
		{func(a Alert) bool { return a.SilentMinutes > 0 }, r.silences},
		{func(a Alert) bool { return a.Problems != "" }, r.problems},
		{func(a Alert) bool { return a.Score != "" }, r.scores},
	} {
		if some := slices.DeleteFunc(slices.Clone(alerts), func(a Alert) bool { return !kind.wanted(a) }); len(some) > 0 {
			if err := kind.find(ctx, some); err != nil {
				return err
			}
		}
	}
	err := q.add(ctx, r.found)
	if err == nil {
		w.progress[q.Workspace] = r.looked
	}
	return err
}

// since is the time from which an alert tells of events.
func (r *round) since(a Alert) time.Time { return latest(a.Created, r.now.Add(-stale)) }

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

func (r *round) silences(ctx context.Context, alerts []Alert) error {
	if r.now.Before(r.silence.Add(silenceEvery)) {
		return nil
	}
	r.silence = r.now
	quiet := func(a Alert) time.Duration { return time.Duration(a.SilentMinutes) * time.Minute }
	longest := quiet(slices.MaxFunc(alerts, func(a, b Alert) int { return int(a.SilentMinutes - b.SilentMinutes) }))
	return r.Store.Each(ctx, `SELECT service, max(last) FROM (SELECT DISTINCT unit_key, service FROM units WHERE workspace = ? AND active AND NOT suite_run AND history = 0 AND service != '') AS u
		JOIN (SELECT unit_key, max(received) AS last FROM steps WHERE workspace = ? AND received >= toDateTime(?) GROUP BY unit_key) AS s USING unit_key GROUP BY service`,
		[]any{r.workspace, r.workspace, r.now.Add(-longest - stale).Unix()}, func(rows driver.Rows) error {
			var service string
			var last time.Time
			err := rows.Scan(&service, &last)
			for _, a := range alerts {
				if fell := last.Add(quiet(a)); a.covers(service) && fell.Before(r.now) && fell.After(r.since(a)) {
					r.found = append(r.found,
						a.delivery(r.now, "source.silent", fmt.Sprint(last.Unix(), " ", service), "/pipeline",
							apitypes.AlertEventData{
								Service: service, Value: float64(r.now.Sub(last) / time.Minute), Threshold: float64(a.SilentMinutes),
								Text: fmt.Sprintf("The service %s has sent nothing since %s.", service,
									last.UTC().Format("2006-01-02 15:04 MST")),
							}))
				}
			}
			return err
		})
}

// problems reads the records rather than being told of new ones, so that a crash loses no event.
func (r *round) problems(ctx context.Context, alerts []Alert) error {
	if r.now.Before(r.problemsDue) {
		return nil
	}
	state, err := store.Column[string](ctx, r.Store,
		"SELECT toString((count(), max(created))) FROM records WHERE workspace = ?", r.workspace)
	if err != nil || state[0] == r.records {
		return err
	}
	begun := time.Now()
	all, err := problems.Tracker{Store: r.Store, Workspace: r.workspace}.News(ctx)
	for _, news := range all {
		for _, a := range alerts {
			r.checkProblem(news, a)
		}
	}
	r.records, r.problemsDue = state[0], r.now.Add(10*time.Since(begun))
	return err
}

func (r *round) checkProblem(p problems.News, a Alert) {
	at := p.Since(record.Severity(a.Problems))
	if !a.covers(p.Service) || !at.After(r.since(a)) {
		return
	}
	kind, what := "problem.new", "New"
	if p.Reopened() {
		kind, what = "problem.reopened", "Reopened"
	}
	r.found = append(r.found, a.delivery(r.now, kind, p.Key, "/problems/"+p.ID, apitypes.AlertEventData{
		ProblemID: p.ID, Service: p.Service,
		Text: fmt.Sprintf("%s problem of %s severity in %s: %s.", what, p.Severity, p.Service, p.Title),
	}))
}
