package access_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/problemstest"
)

func init() {
	record := func(w *tenant) any {
		return w.fetch(http.MethodPost, "/records", map[string]any{"session_id": sessionID}, "id")
	}
	hook := func(w *tenant) any {
		if w.fetched["hook"] == nil {
			receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
			w.t.Cleanup(receiver.Close)
			w.fetched["hook"] = receiver.URL
		}
		return w.fetched["hook"]
	}
	leastRoles["alerts"], leastRoles["problems"], leastRoles["comparisons"], audited["createAlert"] = access.Admin, access.Read, access.Read, true
	maps.Copy(values, map[string]func(*tenant) any{
		"compareRecords.before": record,
		"compareRecords.after":  record,
		"compareGroups.at": func(w *tenant) any {
			later := problemstest.Run{Session: "later", Agent: w.name + "-lead", Start: eventtest.Epoch.Add(time.Minute)}
			if w.fetched[later.Session] == nil {
				w.client(access.Ingest).Send(later.Request())
				w.client(access.Usage).AwaitIdle()
				record(w)
				w.fetched[later.Session] = w.fetch(http.MethodPost, "/records", map[string]any{"session_id": later.Session}, "id")
			}
			return later.Start.Format(time.RFC3339)
		},
		"problems/id": func(w *tenant) any {
			return w.fetch(http.MethodGet, "/records/"+record(w).(string), nil, "findings.0.fingerprint")
		},
		"markProblem.status":   fixed("fixed"),
		"createAlert.name":     func(w *tenant) any { return w.name },
		"createAlert.url":      hook,
		"createAlert.failures": fixed(1000),
		"alerts/id": func(w *tenant) any {
			return w.fetch(http.MethodPost, "/alerts", map[string]any{"name": w.name, "url": hook(w), "failures": 1000}, "id")
		},
	})
	values["listStaleSessions.at"] = values["compareGroups.at"]
}
