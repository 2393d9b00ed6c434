package api_test

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/alerts"
	"github.com/synapsee/synapsee/internal/app/heart"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/problemstest"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
)

const hookToken = "hook-token"

// receiver is an alert with its webhook, which checks each signature as the specification says.
type receiver struct {
	fixture
	apitypes.CreatedAlert
	log bytes.Buffer

	mu       sync.Mutex
	statuses []int
	got, ids []string
}

// newReceiver answers with the statuses in turn, and then with 200.
func newReceiver(f fixture, rule apitypes.AlertRule, statuses ...int) *receiver {
	r := &receiver{fixture: f, statuses: statuses}
	server := httptest.NewServer(r)
	f.Cleanup(server.Close)
	rule.Name = "ops"
	r.CreatedAlert = call[apitypes.CreatedAlert](f, http.MethodPost, "/alerts", apitypes.NewAlert{AlertRule: rule, URL: server.URL + "/" + hookToken})
	f.Cleanup(func() {
		if err := (alerts.Rules{Store: f.deps.Store, Workspace: f.workspace}).Remove(context.Background(), r.ID); err != nil {
			f.Error(err)
		}
	})
	return r
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	body, id := must.Get(io.ReadAll(request.Body)), request.Header.Get("webhook-id")
	mac := hmac.New(sha256.New, must.Get(base64.StdEncoding.DecodeString(strings.TrimPrefix(r.Secret, "whsec_"))))
	fmt.Fprintf(mac, "%s.%s.%s", id, request.Header.Get("webhook-timestamp"), body)
	if request.Header.Get("webhook-signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) || request.URL.Path != "/"+hookToken {
		r.Errorf("%s: wrong signature or path in %v", request.URL, request.Header)
	}
	event := decode[apitypes.AlertEvent](r.fixture, body)
	r.got, r.ids = append(r.got, strings.TrimSpace(event.Type+" "+event.Data.SessionID)), append(r.ids, id)
	if len(r.statuses) > 0 {
		w.Header().Set("Location", "/elsewhere")
		if r.statuses[0] == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "600")
		}
		w.WriteHeader(r.statuses[0])
		r.statuses = r.statuses[1:]
	}
}

// expect has three fresh processes do a round at once, some time from now.
func (r *receiver) expect(after time.Duration, want ...string) {
	r.Helper()
	var processes sync.WaitGroup
	log := slog.New(slog.NewTextHandler(&r.log, nil))
	ids := must.Get(store.Column[string](r.Context(), r.deps.Store, "SELECT DISTINCT session FROM units WHERE workspace = ?", r.workspace))
	changed := map[string][]string{r.workspace: ids}
	for range 3 {
		w := &alerts.Watcher{Store: r.deps.Store, Sessions: &sessions.Reader{Store: r.deps.Store}, Prices: must.Get(pricing.Load(pricing.Config{})), Log: log}
		processes.Go(func() {
			defer w.Wait()
			_, err := w.CheckThresholds(r.Context(), changed, time.Now().Add(after))
			if err := errors.Join(err, w.Round(r.Context(), time.Now().Add(after))); err != nil {
				r.Error(err)
			}
		})
	}
	processes.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	slices.Sort(r.got)
	if diff := cmp.Diff(want, r.got); diff != "" {
		r.Errorf("after %s: %s", after, diff)
	}
	r.got = nil
}

func (r *receiver) latest() alerts.Delivery {
	return get[page.List[alerts.Delivery]](r.fixture, "/alerts/"+r.ID+"/deliveries").Items[0]
}

func TestAlerts(t *testing.T) {
	t.Parallel()
	type run = problemstest.Run
	base := newFixture(t)

	t.Run("new and reopened problems", func(t *testing.T) {
		f := base.in(t, "problems")
		f.play(run{Session: "known", Agent: "poet", Bloated: true})
		r := newReceiver(f, apitypes.AlertRule{Problems: "medium", DashboardURL: "https://synapsee.example/alerts"})
		f.analyze("session_id", "known")
		r.expect(0)
		id := f.play(run{Session: "a", Build: "1", Bloated: true}).Findings[0].Fingerprint
		r.expect(0, "problem.new")
		if got := r.latest(); got.State != alerts.Delivered || got.Event.Data.URL != "https://synapsee.example/problems/"+id+"?workspace=problems" {
			t.Errorf("got %+v", got)
		}
		f.mark(id, apitypes.NewMark{Status: apitypes.ProblemFixed})
		f.play(run{Session: "late", Build: "1", Bloated: true})
		r.expect(0)
		f.play(run{Session: "b", Build: "2", Bloated: true}, run{Session: "c", Build: "2", Bloated: true})
		r.expect(0, "problem.reopened")
		r.expect(time.Hour)
	})

	t.Run("a rollback, and another one later", func(t *testing.T) {
		f := base.in(t, "rollback")
		id := f.play(run{Session: "a", Build: "1", Bloated: true}).Findings[0].Fingerprint
		r := newReceiver(f, apitypes.AlertRule{Problems: "low"})
		f.mark(id, apitypes.NewMark{Status: apitypes.ProblemFixed})
		for hours, want := range [][]string{{"problem.reopened"}, nil, {"problem.reopened"}} {
			start := time.Now().Add(time.Duration(hours*hours) * 30 * time.Minute)
			f.play(run{Session: fmt.Sprint("new", hours), Build: "2", Start: start})
			r.expect(0)
			f.play(run{Session: fmt.Sprint("old", hours), Build: "1", Bloated: true, Start: start.Add(time.Microsecond)})
			r.expect(0, want...)
		}
	})

	t.Run("a known problem reaches the alert's service, and then its severity", func(t *testing.T) {
		f := base.in(t, "reached")
		id := f.play(run{Session: "a", Calls: 3, Failures: 3}).Findings[0].Fingerprint
		bank := newReceiver(f, apitypes.AlertRule{Problems: "low", Service: "bank"})
		f.play(run{Session: "b", Service: "bank", Calls: 3, Failures: 3})
		bank.expect(0, "problem.new")
		grave := newReceiver(f, apitypes.AlertRule{Problems: "high"})
		f.mark(id, apitypes.NewMark{Status: apitypes.ProblemAcknowledged})
		grave.expect(0)
		f.play(run{Session: "c", Calls: 5, Failures: 5})
		grave.expect(0, "problem.new")
		f.play(run{Session: "d", Calls: 5, Failures: 5})
		grave.expect(0)
	})

	t.Run("a link outlasts a retry", func(t *testing.T) {
		f := base.in(t, "retried")
		r := newReceiver(f, apitypes.AlertRule{Problems: "low"})
		attempt := func(n int, fails bool) {
			span := eventtest.Span(7, n, 0, "chat", n*100, n*100+10,
				"gen_ai.operation.name", "chat", "gen_ai.agent.name", "clerk", "gen_ai.conversation.id", "a")
			if fails {
				eventtest.Failed(span, "overloaded")
			}
			f.add(recordstest.Pack(f.workspace, eventtest.From{Service: "shop", Scope: "shop"}.Spans(span))...)
			f.analyze("session_id", "a")
		}
		attempt(1, true)
		r.expect(0, "problem.new")
		attempt(2, false)
		if listed := get[page.List[apitypes.Problem]](f, "/problems").Items; len(listed) > 0 {
			t.Errorf("got %+v", listed)
		}
		f.standsAt(r.latest().Event.Data.ProblemID, apitypes.ProblemOpen, "analysed again without it")
	})

	t.Run("Heart is not the workspace's agent", func(t *testing.T) {
		f := base.in(t, "heart")
		r := newReceiver(f, apitypes.AlertRule{Problems: "low", SilentMinutes: 10})
		f.play(run{Session: "a", Service: heart.Service, Bloated: true})
		r.expect(11 * time.Minute)
		r = newReceiver(f, apitypes.AlertRule{Problems: "low", SilentMinutes: 10, Service: heart.Service})
		f.play(run{Session: "b", Service: heart.Service, Agent: heart.Agent, Bloated: true})
		r.expect(11*time.Minute, "problem.new", "source.silent")
	})

	t.Run("thresholds while a run is going, and silence after it", func(t *testing.T) {
		f := base.in(t, "thresholds")
		r := newReceiver(f, apitypes.AlertRule{Failures: 3, Tokens: 100, SpendUSD: 0.0001, SilentMinutes: 10, Service: "shop"})
		f.add(recordstest.Run(f.workspace, "long", 1, 2)...)
		r.expect(0)
		f.add(recordstest.Run(f.workspace, "long", 2, 1)...)
		f.add(run{Session: "priced"}.Bundles(f.workspace)...)
		r.expect(0, "session.failures long", "session.spend priced", "session.tokens long")
		f.add(recordstest.Run(f.workspace, "long", 3, 3)...)
		r.expect(9 * time.Minute)
		r.expect(11*time.Minute, "source.silent")
		r.expect(time.Hour)
	})

	t.Run("a threshold is told once, though an earlier trace comes late", func(t *testing.T) {
		f := base.in(t, "late")
		r := newReceiver(f, apitypes.AlertRule{Failures: 1})
		f.add(recordstest.Run(f.workspace, "a", 5, 1)...)
		r.expect(0, "session.failures a")
		f.add(recordstest.Run(f.workspace, "a", 2, 1)...)
		r.expect(0)
	})

	t.Run("a receiver that asks for a pause gets no message in it", func(t *testing.T) {
		f := base.in(t, "paused")
		r := newReceiver(f, apitypes.AlertRule{Failures: 1}, http.StatusTooManyRequests)
		f.add(recordstest.Run(f.workspace, "a", 1, 1)...)
		r.expect(0, "session.failures a")
		f.add(recordstest.Run(f.workspace, "b", 2, 1)...)
		r.expect(5 * time.Minute)
		r.expect(15*time.Minute, "session.failures a", "session.failures b")
	})

	t.Run("retries outlast restarts, and no secret shows", func(t *testing.T) {
		f := base.in(t, "retries")
		r := newReceiver(f, apitypes.AlertRule{Failures: 1}, 503, 307, 200, 410)
		f.add(recordstest.Run(f.workspace, "a", 1, 1)...)
		r.expect(0, "session.failures a")
		r.expect(-time.Minute)
		r.expect(time.Minute, "session.failures a")
		if got := r.latest(); got.State != alerts.Pending || got.Attempts != 2 || !strings.Contains(got.Error, "redirects are not followed") {
			t.Errorf("got %+v", got)
		}
		r.expect(10*time.Minute, "session.failures a")
		if len(slices.Compact(r.ids)) != 1 {
			t.Errorf("the attempts have the ids %v", r.ids)
		}
		f.add(recordstest.Run(f.workspace, "b", 2, 1)...)
		r.expect(20*time.Minute, "session.failures b")
		if r.expect(20 * time.Hour); r.latest().State != alerts.Abandoned {
			t.Errorf("after a 410: %+v", r.latest())
		}
		if !call[apitypes.Trial](f, http.MethodPost, "/alerts/"+r.ID+"/test", nil).Delivered {
			t.Error("the test message was not delivered")
		}
		gone := httptest.NewServer(nil)
		gone.Close()
		closed := call[apitypes.CreatedAlert](f, http.MethodPost, "/alerts", apitypes.NewAlert{AlertRule: r.AlertRule, URL: gone.URL + "/" + hookToken})
		shown := fmt.Sprint(f.do(http.MethodPost, "/alerts/"+closed.ID+"/test", nil).Body, f.do(http.MethodDelete, "/alerts/"+closed.ID, nil).Body,
			f.do(http.MethodPost, "/alerts", map[string]any{"url": gone.URL + "/" + hookToken}).Body, r.log.String())
		for _, body := range []string{`{"url": "%s",}`, `{"name": "a", "url": ["%s"]}`, `{"name": "a", "uri": "%s"}`, `"%s"`, `%s`, `{"name": "a", "failures": 1, "url": "x%s"}`} {
			request, answer := f.request(http.MethodPost, "/alerts", body), httptest.NewRecorder()
			request.Body, request.ContentLength = io.NopCloser(strings.NewReader(fmt.Sprintf(body, gone.URL+"/"+hookToken))), -1
			f.handler.ServeHTTP(answer, request)
			if shown += answer.Body.String(); answer.Code/100 != 4 {
				t.Errorf("%s: %d", body, answer.Code)
			}
		}
		if rows := must.Get(store.Column[string](t.Context(), f.deps.Store, "SELECT id FROM alerts WHERE id = ? SETTINGS apply_deleted_mask = 0", closed.ID)); len(rows) > 0 {
			t.Error("a removed alert is still stored")
		}
		for _, path := range []string{"/alerts", "/alerts/" + r.ID + "/deliveries", "/audit"} {
			shown += f.do(http.MethodGet, path, nil).Body.String()
		}
		if strings.Contains(shown, hookToken) || strings.Contains(shown, "whsec_") || !strings.Contains(shown, "connection refused") || !strings.Contains(shown, "alert.delete") {
			t.Errorf("got %s", shown)
		}
		f.refused(http.MethodPost, "/alerts/"+closed.ID+"/test", nil, 404, "no such alert")
		f.refused(http.MethodPost, "/alerts", apitypes.NewAlert{AlertRule: apitypes.AlertRule{Name: "idle"}, URL: gone.URL}, 422, "at least one")
		f.as(access.Write).refused(http.MethodGet, "/alerts", nil, 403, "admin")
	})
}
