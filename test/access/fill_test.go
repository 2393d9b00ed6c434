package access_test

import (
	"net/http"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
)

// This file is all that TestEveryRoute knows of single routes. When a new route fails it, the message names the list to add to.

// values fills parameters and the fields of bodies, by "operationId.name", else by "segment/name" for a path
// parameter and the segment before it, else by name. An optional parameter is left out unless it has a value here.
var values = map[string]func(*tenant) any{
	"sessions/id": fixed(sessionID),
	"session_id":  fixed(sessionID),
	"trace_id":    fixed(eventtest.TraceID(1).String()),
	"span_id":     fixed("0000000000000002"),
	"from":        fixed(eventtest.Epoch.Add(-time.Hour).Format(time.RFC3339)),
	"to":          fixed(eventtest.Epoch.Add(time.Hour).Format(time.RFC3339)),

	"keys/id":                             func(w *tenant) any { return w.keys[access.Ingest].ID },
	"createKey.name":                      func(w *tenant) any { return w.name + " new" },
	"createKey.role":                      fixed("admin"),
	"users/user":                          fixed("someone"),
	"deleteWorkspace.confirm":             func(w *tenant) any { return w.name },
	"changeSettings.event_retention_days": fixed(30),
	"search.q":                            fixed(payloadMark),
	"queryGraph.query":                    fixed("MATCH (n) OPTIONAL MATCH (n)-[e]->() RETURN properties(n), properties(e) ORDER BY id(n), id(e)"),
	"listNetworkSteps.node":               func(w *tenant) any { return w.fetch(http.MethodGet, "/network", nil, "nodes.0.id") },
	"createRecord.session_id":             fixed(sessionID),
	"records/id": func(w *tenant) any {
		return w.fetch(http.MethodPost, "/records", map[string]any{"session_id": sessionID}, "id")
	},

	"changeSessions.ids":    fixed([]string{sessionID}),
	"changeSessions.delete": fixed(true),
	"undoChange.undo": func(w *tenant) any {
		return w.fetch(http.MethodPost, "/sessions/batch", map[string]any{"ids": []string{sessionID}, "assignee": w.name}, "undo")
	},
	"addNote.text": marked,
	"notes/note": func(w *tenant) any {
		return w.fetch(http.MethodPost, "/sessions/"+sessionID+"/notes", map[string]any{"text": payloadMark + " " + w.name}, "id")
	},
	"statuses/id": func(w *tenant) any {
		return w.fetch(http.MethodPut, "/inbox/statuses/own", map[string]any{"name": w.name, "category": "open", "color": "#112233", "icon": "!"}, "id")
	},
	"saveStatus.name":     func(w *tenant) any { return w.name },
	"saveStatus.category": fixed("closed"),
	"saveStatus.color":    fixed("#445566"),
	"saveStatus.icon":     fixed("?"),
	"views/id": func(w *tenant) any {
		return w.fetch(http.MethodPut, "/inbox/views/own", map[string]any{"name": w.name, "query": ""}, "id")
	},
	"saveView.name":  func(w *tenant) any { return w.name },
	"saveView.query": fixed("state=open"),

	"export.format":   fixed("chat"),
	"images/image_id": fixed("0"),
	"querySQL.query": fixed("SELECT * FROM (SELECT toString(tuple(*)) AS row FROM sessions UNION ALL " +
		"SELECT toString(tuple(*)) FROM calls UNION ALL SELECT toString(tuple(*)) FROM scores UNION ALL " +
		"SELECT toString(tuple(*)) FROM findings) ORDER BY row"),
	"queries/id": func(w *tenant) any {
		return w.fetch(http.MethodPut, "/sql/queries/own", map[string]any{"name": w.name, "query": "SELECT 1"}, "id")
	},
	"saveQuery.name":  func(w *tenant) any { return w.name },
	"saveQuery.query": fixed("SELECT 2"),

	"checks/id": func(w *tenant) any {
		return w.fetch(http.MethodPut, "/checks/own", map[string]any{"title": w.name, "when": "true"}, "id")
	},
	"tryCheck.when":           fixed("true"),
	"saveCheck.when":          fixed("true"),
	"builtin-rules/id":        fixed("loop"),
	"setBuiltinRule.severity": fixed("low"),

	"addScores.items": func(w *tenant) any { return scoreOf(w) },
	"scores/id": func(w *tenant) any {
		w.fetch(http.MethodPost, "/scores", map[string]any{"items": scoreOf(w)}, "stored")
		return w.fetch(http.MethodGet, "/sessions/"+sessionID+"/scores", nil, "items.0.key")
	},
	"listScoreTrends.name": fixed("own"),

	"suites/suite":       suiteOf,
	"cases/id":           fixed("own"),
	"attempts/id":        fixed("own"),
	"addCases.sessions":  fixed([]string{sessionID}),
	"putCase.requests":   fixed([]string{"again"}),
	"case_id":            fixed("own"),
	"round":              fixed("1"),
	"judgeAttempt.build": fixed("1"),
	"judgeAttempt.final": fixed(true),
	"getCaseSteps.build": fixed("1"),
	"train.service":      serviceOf,
	"getLearning.name":   serviceOf,

	"project":          fixed("shop"),
	"agent_id":         fixed("coder"),
	"title":            marked,
	"content":          marked,
	"summary":          marked,
	"saveState.state":  marked,
	"updateTask.title": marked,
	"tasks/id":         worklogItem("/tasks", "title"),
	"memories/id":      worklogItem("/memories", "content"),
	"rules/id":         worklogItem("/rules", "content"),

	"talks/id": func(w *tenant) any {
		messages := []map[string]any{{"role": "user", "text": payloadMark + " " + w.name, "time": eventtest.Epoch}, {"role": "assistant", "text": payloadMark}}
		return w.fetch(http.MethodPut, "/talks/heart-aaaaaaaaaaaaaaaaaaaaaaaaaa", map[string]any{"messages": messages}, "id")
	},
	"ask.text":             fixed("why?"),
	"restoreTalk.messages": fixed([]any{}),
}

func fixed(value any) func(*tenant) any { return func(*tenant) any { return value } }

func marked(w *tenant) any { return "by " + w.name }

func scoreOf(w *tenant) any {
	text := payloadMark + " " + w.name
	return []map[string]any{{"id": "own", "name": "own", "value": text, "comment": text, "session_id": sessionID}}
}

func serviceOf(w *tenant) any { return w.fetch(http.MethodGet, "/sessions/"+sessionID, nil, "service") }

// suiteOf makes a suite with a case that has been tried.
func suiteOf(w *tenant) any {
	w.fetch(http.MethodPut, "/suites/own/cases/own", map[string]any{"requests": []string{payloadMark + " " + w.name}}, "id")
	attempt := map[string]any{"case_id": "own", "build": "1", "round": "1", "error": w.name, "final": true}
	return w.fetch(http.MethodPut, "/suites/own/attempts/own", attempt, "id")
}

func worklogItem(path, field string) func(*tenant) any {
	return func(w *tenant) any {
		return w.fetch(http.MethodPost, path+"?project=shop", map[string]any{field: payloadMark + " " + w.name}, "id")
	}
}

// public lists the routes that need no key.
var public = []string{"getAuth", "signIn", "signOut", "startOIDC", "finishOIDC"}

// harmless lists the routes that are no GET, and yet change nothing that a role below write should not.
var harmless = []string{"ask", "pauseTalk", "resumeTalk", "restoreTalk", "queryGraph", "querySQL", "tryCheck"}

// leastRoles gives the role that a route needs at least, by a segment of its path.
var leastRoles = map[string]access.Role{
	"keys": access.Admin, "audit": access.Admin,
	"sql": access.Read, "suites": access.Read, "learning": access.Read, "likeness": access.Read,
	"talks": access.Read, "notes": access.Read, "reopen": access.Read, "search": access.Read, "logs": access.Read, "export": access.Read, "evidence": access.Read,
}

// audited says for a route whether it writes to the audit log. Unless listed, every DELETE and every export must.
var audited = map[string]bool{"saveCheck": true, "backfillChecks": true, "setBuiltinRule": true, "createKey": true, "changeSessions": true, "changeSettings": true, "getUsageCSV": true}

// refusing gives the status of routes that cannot succeed on the test's stack, for want of an outside service or of an image.
var refusing = map[string]int{"ask": http.StatusNotImplemented, "getImage": http.StatusNotFound}

// unsteady lists the fields, and by their ids the routes, whose answers change though nothing is done to the workspace.
var unsteady = []string{"stages", "analyzer", "disk", "idle", "time", "listAudit", "export"}

// findingFields hold the text of findings and of search results, which usage must not see.
var findingFields = []string{"what", "why", "fix", "snippet"}
