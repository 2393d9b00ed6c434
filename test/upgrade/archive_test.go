package upgrade_test

import (
	"net/http"
	"slices"
	"time"
)

// archive is a workspace whose older events have expired, so that only their summaries hold their figures.
type archive struct{ client }

// expiredExports are whole sessions, by traces and by logs, and the first of the two traces of another.
func (w archive) expiredExports() []export {
	return slices.Concat(
		recording(w.t, "langgraph/python-supervisor-openinference"),
		recording(w.t, "claudecode/errors"),
		recording(w.t, "adk/transfer")[:3],
	)
}

func (w archive) sendTelemetry() {
	w.sendAt(time.Now().Add(-72*time.Hour), w.expiredExports()...)
	w.send(recording(w.t, "adk/transfer")[3:]...)
	w.send(failedRun("recent", "ann", "charge"))
}

func (w archive) write() {
	w.awaitAnalysed()
	w.post("/replay", nil)
	w.awaitIdle()
	w.call(http.MethodPatch, "/settings", object{"event_retention_days": 1})
}

func (w archive) awaitExpiry() {
	w.eventually(func() error {
		var expired []string
		for _, id := range w.sessions() {
			expired = append(expired, w.get("/sessions/"+id).Get("events_expired").Str)
		}
		slices.Sort(expired)
		return same("events_expired", expired, []string{"all", "all", "none", "some"})
	})
}

// carryOn lets a session go on of which only the summary is left.
func (w archive) carryOn() {
	id := w.values("/sessions?runtime=langgraph", "items.#.id")[0]
	figures := func() [2]int64 {
		return [2]int64{
			w.get("/sessions/" + id).Get("input_tokens").Int(),
			w.get("/usage?" + allTime).Get("total.input_tokens").Int(),
		}
	}
	before := figures()
	w.send(failedRun(id, "ann", "charge"))
	w.awaitIdle()
	w.expect("tokens of the session and the report", figures(), [2]int64{before[0] + 100, before[1] + 100})
}
