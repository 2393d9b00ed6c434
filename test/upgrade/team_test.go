package upgrade_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	helpdesk     = "session-helpdesk-001" // of the recording adk/transfer
	restoredTalk = "heart-aaaaaaaaaaaaaaaaaaaaaaaaaa"
)

// team is a workspace with every kind of thing that people write.
type team struct {
	client
	hook *webhook
	// reader and browser may call, and revoked and signedOut may not.
	reader, browser, revoked, signedOut client
	// undo takes back a change that gave the session "order-1" the label "mistake".
	undo string
	// readingTalk has read the session "order-2".
	readingTalk, pausedTalk string
	// gone has paths of what was deleted.
	gone []string
	// alerts is what the release sent, and records has the session of each record that it made.
	alerts, records []string
}

func (w *team) deletedRuns() []export {
	return []export{failedRun("deleted", "ann", "erase"), failedRun("of-a-leaver", "cy", "leave")}
}

func (w *team) sendTelemetry() {
	w.hook = addAlert(w.client, object{"failures": 1, "problems": "low"})
	for _, name := range []string{
		"adk/transfer", "claudecode/errors", "claudecode/subagents", "langgraph/python-loop-openinference",
		"genai/pydantic-ai-delegation", "openaiagents/travel-openinference", "vercelai/concierge-built-in",
	} {
		w.send(recording(w.t, name)...)
	}
	w.send(failedRun("order-1", "ann", "charge"), failedRun("order-2", "bob", "ship"))
	w.send(failedRun("order-3", "bob", "pack"), failedRun("order-4", "bob", "weigh"))
	w.send(w.deletedRuns()...)
	refused := w.do(http.MethodPost, w.API+"/v1/traces", "application/json", []byte("not OTLP"))
	w.expect("the answer to a bad request", refused.status, http.StatusBadRequest)

	// The first letter is retried and fails again. The second is JSON on a topic that the release reads as protobuf.
	w.produce("otlp_logs", w.workspace, time.Now(), []byte("not OTLP"))
	w.awaitIdle()
	w.post("/dead-letters/retry", nil)
	w.produce(customSource+".spans", w.workspace, time.Now(), failedRun("revived", "ann", "revive").body)
}

func addAlert(c client, conditions object) *webhook {
	c.t.Helper()
	hook := startWebhook(c.t)
	conditions["name"] = "on-call"
	conditions["url"] = hook.url
	hook.trust(c.post("/alerts", conditions).Get("secret").Str)
	return hook
}

func (w *team) write() {
	w.writeKeys()
	w.writeWorklog()
	w.writeTalks()
	w.awaitAnalysed()
	w.writeRecords()
	w.settleAlerts()
	w.writeInbox()
	w.markProblems()
	w.deleteSome()
	w.call(http.MethodPatch, "/settings",
		object{"event_retention_days": 30, "record_retention_days": 365, "close_clean_after_hours": 48})
	w.awaitAnalysed()
}

func (w *team) writeKeys() {
	w.reader = w.client
	w.reader.key = w.post("/keys", object{"name": "dashboard", "role": "read"}).Get("key").Str
	w.browser = w.reader.signIn()
	w.signedOut = w.reader.signIn()
	w.signedOut.post("/auth/sign-out", nil)

	leaked := w.post("/keys", object{"name": "leaked", "role": "write"})
	w.revoked = w.client
	w.revoked.key = leaked.Get("key").Str
	w.delete("/keys/" + leaked.Get("id").Str)
}

func (w *team) writeWorklog() {
	w.post("/tasks"+project, object{"title": "Retry charges", "description": "With a backoff", "priority": "high"})
	task := w.post("/tasks"+project, object{"title": "Trim the prompt"}).Get("id").Str
	w.call(http.MethodPatch, "/tasks/"+task+project, object{"status": "blocked", "outcome": "Needs a review"})
	w.post("/memories"+project, object{"content": "Größe zählt", "episode_type": "decision", "tags": []string{"a"}})
	w.delete("/memories/" + w.post("/memories"+project, object{"content": "Wrong"}).Get("id").Str + project)
	w.post("/rules"+project, object{"content": "Never log cards", "scope": "billing/"})
	w.delete("/rules/" + w.post("/rules"+project, object{"content": "Outdated"}).Get("id").Str + project)
	w.post("/handover/summaries"+project, object{"agent_id": "coder", "summary": "Fixed the refunds"})
	w.call(http.MethodPut, "/handover/state"+project, object{"agent_id": "coder", "state": "Half way"})
}

func (w *team) writeTalks() {
	skills := filepath.Join(w.DataDir, "skills")
	check(w.t, os.MkdirAll(skills, 0o700))
	check(w.t, os.WriteFile(filepath.Join(skills, "triage.md"), []byte("Sort the failed runs."), 0o600))

	files := []object{{"name": "deploy.log", "text": "deployed 1.0"}}
	w.readingTalk = w.post("/talks", object{"text": "Tell me about order-2", "files": files}).Get("id").Str
	w.awaitTalk(w.readingTalk, "idle")

	w.model.stalled.Store(true)
	w.pausedTalk = w.post("/talks", object{"text": "Why?"}).Get("id").Str
	w.pause()
	w.post("/talks/"+w.pausedTalk+"/resume", nil)
	w.pause()
	w.model.stalled.Store(false)

	messages := []object{{"role": "user", "text": "Hello?"}, {"role": "assistant", "text": "Hello."}}
	w.call(http.MethodPut, "/talks/"+restoredTalk, object{"messages": messages})
}

func (w *team) pause() {
	w.post("/talks/"+w.pausedTalk+"/pause", nil)
	w.awaitTalk(w.pausedTalk, "paused")
}

func (w *team) awaitTalk(id, state string) {
	w.t.Helper()
	w.eventually(func() error { return same("the talk's state", w.get("/talks/"+id).Get("state"), state) })
}

func (w *team) writeRecords() {
	w.post("/records", object{"session_id": helpdesk})
	w.post("/records", object{"session_id": "order-1", "rules_only": true})
	w.post("/records", object{"trace_id": w.values("/sessions/"+helpdesk, "traces.#.trace_id")[0], "rules_only": true})
}

// settleAlerts waits until the release has sent and noted all that it will.
func (w *team) settleAlerts() {
	alert := w.values("/alerts", "items.#.id")[0]
	w.post("/alerts/"+alert+"/test", nil)
	missing := []string{"test "}
	for _, id := range w.values("/sessions?has_errors=true", "items.#.id") {
		missing = append(missing, "session.failures "+id)
	}
	for _, id := range w.values("/problems", "items.#.id") {
		missing = append(missing, "problem.new "+id)
	}
	w.eventually(func() error {
		received := w.hook.received()
		missing = slices.DeleteFunc(missing, func(message string) bool { return slices.Contains(received, message) })
		return same("alerts that the release has not sent", missing, []string{})
	})

	removed := w.post("/alerts", object{"name": "removed", "url": w.hook.url, "format": "slack", "tokens": 1})
	w.delete("/alerts/" + removed.Get("id").Str)
}

func (w *team) writeInbox() {
	status := object{"name": "Won't fix", "category": "closed", "color": "#b91c1c", "icon": "🚫"}
	view := object{"name": "Refunds", "query": "state=open&label=refunds"}
	for _, id := range []string{"kept", "dropped"} {
		w.call(http.MethodPut, "/inbox/statuses/"+id, status)
		w.call(http.MethodPut, "/inbox/views/"+id, view)
	}
	change := func(id string, fields object) (undo string) {
		fields["ids"] = []string{id}
		return w.post("/sessions/batch", fields).Get("undo").Str
	}
	change(helpdesk, object{"status": "in-progress", "flagged": true, "assignee": "ann"})
	change(helpdesk, object{"add_labels": []string{"refunds", "urgent"}})
	change(helpdesk, object{"remove_labels": []string{"urgent"}})
	change("order-2", object{"status": "kept"})
	change("order-3", object{"status": "dropped"})
	change("order-4", object{"archived": true})
	change(w.readingTalk, object{"add_labels": []string{"refunds"}})
	w.post("/inbox/undo", object{"undo": change("order-1", object{"flagged": true})})
	w.undo = change("order-1", object{"add_labels": []string{"mistake"}})
	w.delete("/inbox/statuses/dropped")
	w.delete("/inbox/views/dropped")

	notes := "/sessions/" + helpdesk + "/notes"
	w.post(notes, object{"text": "Charged twice.\nSee INV-9."})
	w.delete(notes + "/" + w.post(notes, object{"text": "Wrong thread"}).Get("id").Str)
}

func (w *team) markProblems() {
	for session, statuses := range map[string][]string{
		"order-1": {"acknowledged", "fixed"},
		"order-3": {"acknowledged"},
		"order-4": {"dismissed"},
	} {
		problem := w.get("/records?session=" + session).Get("items.0.findings.0.fingerprint").Str
		for _, status := range statuses {
			w.call(http.MethodPatch, "/problems/"+problem, object{"status": status, "note": "Seen in " + session})
		}
	}
}

func (w *team) deleteSome() {
	for _, id := range []string{"deleted", "of-a-leaver"} {
		session := w.get("/sessions/" + id)
		w.gone = append(w.gone, "/sessions/"+id, "/sessions/"+session.Get("name").Str,
			"/traces/"+session.Get("traces.0.trace_id").Str, "/records/"+session.Get("analysis.record_id").Str)
	}
	w.delete("/sessions/deleted")
	w.delete("/users/cy/sessions")
}

func (w *team) snapshot() *snapshot {
	s := takeSnapshot(w.client)
	s.add(comparisons, "/comparisons/groups?by=user&before=ann&after=bob")
	return s
}

func (w *team) checkAccess() {
	w.expect("a reader's key", w.reader.status("/records"), http.StatusOK)
	w.expect("a reader's key beyond its role", w.reader.status("/keys"), http.StatusForbidden)
	w.expect("a cookie", w.browser.status("/records"), http.StatusOK)
	w.expect("a revoked key", w.revoked.status("/records"), http.StatusUnauthorized)
	w.expect("a cookie that has signed out", w.signedOut.status("/records"), http.StatusUnauthorized)
}

func (w *team) checkDeleted() {
	for _, path := range w.gone {
		w.expect("the deleted "+path, w.status(path), http.StatusNotFound)
	}
}

// recordedSessions has the session of each record, but for the talk that is to go on.
func (w *team) recordedSessions() []string {
	sessions := w.values("/records", "items.#.session_id")
	return slices.DeleteFunc(sessions, func(id string) bool { return id == w.pausedTalk })
}

func with(list []string, more ...string) []string {
	return slices.Sorted(slices.Values(slices.Concat(list, more)))
}

// carryOn works with what the release stored, which also shows the rows that no route reads.
func (w *team) carryOn() {
	w.post("/inbox/undo", object{"undo": w.undo})
	w.expect("labels after an undo", w.values("/sessions/order-1", "labels"), []string{})

	w.post("/talks/"+w.pausedTalk+"/resume", nil)
	w.awaitTalk(w.pausedTalk, "idle")
	w.expect("the resumed talk", w.values("/talks/"+w.pausedTalk, "messages.#.text"), []string{modelAnswer, "Why?"})

	w.expect("retried dead letters", w.post("/dead-letters/retry", nil).Get("retried"), 2)
	w.awaitAnalysed()
	w.expect("the records' sessions", w.recordedSessions(), with(w.records, "revived"))

	// Once the new session's alerts have come, any that were to be sent again have too.
	var problem string
	for _, p := range w.get("/problems").Get("items").Array() {
		if w.get("/problems/"+p.Get("id").Str).Get("session_id").Str == "revived" {
			problem = p.Get("id").Str
		}
	}
	want := with(w.alerts, "session.failures revived", "problem.new "+problem)
	w.eventually(func() error { return same("alerts", w.hook.received(), want) })

	// A finding that the session has had before does not bring it out of the archive.
	w.post("/records", object{"session_id": "order-4", "rules_only": true})
	w.expect("archived after another analysis", w.get("/sessions/order-4").Get("archived"), true)

	name := w.get("/talks/" + w.readingTalk).Get("name").Str
	_, err := os.Stat(filepath.Join(w.DataDir, "talks", w.workspace, name+".jsonl"))
	w.expect("the talk's file", err, nil)
	deleted := w.delete("/sessions/order-2")
	w.expect("deleted sessions and talks", fmt.Sprint(deleted.Get("sessions"), deleted.Get("talks")), "1 1")
	w.expect("the talk that read a deleted session", w.status("/talks/"+w.readingTalk), http.StatusNotFound)
	w.expect("alerts in the end", w.hook.received(), want)
}
