package ways

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	project    = "?project=bench"
	noProvider = "its time is the identity provider's"
	some       = "items.0"
)

var routes = &Script{
	Name: "routes", open: func(_ context.Context, s Server) (caller, error) { return api(s), nil },
	Untimed: map[string]string{
		"startOIDC": noProvider, "finishOIDC": noProvider,
		"deleteWorkspace": "it is timed last of all, once",
		"getImage":        "the loads hold no images, and it reads what getSpan does",
	},
	Ways: []*Way{
		way("getSession", "GET /sessions/{session}", byID, within(40), keeps("name", "name")),
		way("getSession", "GET /sessions/{name}", byID, within(40)),
		way("getTrace", "GET /traces/{trace}", byID, within(40), keeps("span", "spans.0.span_id")),
		way("getSpan", "GET /traces/{trace}/spans/{span}", byID),
		way("listTraceLogs", "GET /traces/{trace}/logs", byID),
		way("getConversation", "GET /sessions/{session}/conversation", byID, wants(some)),
		way("getContextSizes", "GET /sessions/{session}/context", byID),
		way("listSessionLogs", "GET /sessions/{session}/logs", byID),
		way("listSessionMetrics", "GET /sessions/{session}/metrics", byID),
		way("exportSession", "GET /sessions/{session}/export", byID),
		way("export", "GET /export?format=parquet&limit=100"),
		way("export", "GET /export?format=otlp&limit=100"),
		way("export", "GET /export?format=chat&limit=100"),
		way("reopenSession", "GET /sessions/{session}/reopen", byID),

		way("listSessions", "GET /sessions", within(100), keeps("cursor", "next_cursor")),
		way("listSessions", "GET /sessions?cursor={cursor}", within(100), wants(some)),
		way("listSessions", "GET /sessions?state=open&range=7d", within(100), wants(some)),
		way("listSessions", "GET /sessions?to={after}", within(100), wants(some)),
		way("listSessions", "GET /sessions?service={service}", within(100), wants(some)),
		way("listSessions", "GET /sessions?agent={agent}", within(100), wants(some)),
		way("listSessions", "GET /sessions?tool={tool}", within(100), wants(some)),
		way("listSessions", "GET /sessions?user={user}&runtime=claude-code", within(100), wants(some)),
		way("listSessions", "GET /sessions?has_errors=true", within(100)),
		way("listSessions", "GET /sessions?area={area}&severity={severity}", within(100), wants(some)),
		way("listSessions", "GET /sessions?service=nobody", within(100)),
		way("listSessions", "GET /sessions?sort=-cost_usd", within(100), wants(some)),
		way("listSessions", "GET /sessions?sort=-duration_ms&service={service}", within(100), wants(some)),
		way("listSessions", "GET /sessions?sort=-tokens&range=7d", within(100), wants(some)),
		way("listSessions", "GET /sessions?min_tokens=1000&min_cost_usd=0.001", within(100)),
		way("listSessions", "GET /sessions?model=gpt-4.1", within(100)),
		way("listSessions", "GET /sessions?outcome=failed", within(100)),
		way("listSessions", "GET /sessions?attribute=service.name%3D{service}", within(100), wants(some)),
		way("listSessions", "GET /sessions?q={common_word}", within(100)),
		way("countSessions", "GET /sessions/count?state=open"),
		way("getSessionTotals", "GET /sessions/totals?range=30d&interval=day", wants("sessions")),
		way("getUsage", "GET /usage?group_by=attribute:telemetry.sdk.language"),
		way("getFilterValues", "GET /filters", wants("agents.0")),
		way("getNames", "GET /names?session={session}", byID),

		way("search", "GET /search?q={common_word}", within(200), wants(some)),
		way("search", "GET /search?q={rare_word}", within(200)),
		way("search", "GET /search?q={common_word}+{rare_word}", within(200)),
		way("search", "GET /search?q=%22{common_word}+the%22", within(200)),
		way("search", "GET /search?q={absent_word}", within(200)),

		way("getNetwork", "GET /network", within(200), keeps("node", `nodes.#(kind=="tool").id`)),
		way("getNetwork", "GET /network?agent={agent}", within(200)),
		way("getNetwork", "GET /network?session={recent_session}", within(200), byID),
		way("listNetworkSteps", "GET /network/steps?node={node}", wants(some)),
		way("queryGraph", `POST /graph/query {"query":"MATCH (c:ToolCall) RETURN c.tool, count(c) ORDER BY count(c) DESC LIMIT 10"}`),

		way("querySQL", `POST /sql {"query":"SELECT name, count(), sum(input_tokens), sum(cost_usd) FROM calls `+
			`WHERE kind = 'model' AND started > now() - INTERVAL 30 DAY GROUP BY name"}`, within(300), wants("rows.0")),
		way("querySQL", `POST /sql {"query":"SELECT service, outcome, sum(cost_usd) FROM sessions GROUP BY ALL"}`, wants("rows.0")),
		way("listSQLViews", "GET /sql/views"),
		way("saveQuery", `PUT /sql/queries/timed {"name":"Timed","query":"SELECT 1"}`, keeps("query", "id")),
		way("getSavedQuery", "GET /sql/queries/{query}"),
		way("listSavedQueries", "GET /sql/queries", wants(some)),
		way("deleteSavedQuery", "DELETE /sql/queries/{query}"),

		way("listAgents", "GET /agents?from={week_ago}", wants(some)),
		way("listAgents", "GET /agents", wants(some)),
		way("listTools", "GET /tools?from={week_ago}", wants(some)),
		way("listTools", "GET /tools", wants(some)),
		way("getUsage", "GET /usage?group_by=person,model", wants("rows.0")),
		way("getUsageCSV", "GET /usage.csv?from={week_ago}&group_by=day"),

		way("getRecord", "GET /records/{record}", byID,
			keeps("cited_trace", "findings.0.evidence.0.trace_id"), keeps("cited_span", "findings.0.evidence.0.span_id")),
		way("getEvidence", "GET /records/{record}/evidence", byID),
		way("getCitedSpan", "GET /records/{record}/traces/{cited_trace}/spans/{cited_span}", byID),
		way("listRecords", "GET /records", within(100), wants(some)),
		way("listRecords", "GET /records?area={area}&latest=true", within(100), wants(some)),
		way("listRecords", "GET /records?session={session}", byID, wants(some)),
		way("createRecord", `POST /records {"session_id":"{session}","rules_only":true}`, keeps("new_record", "id")),
		way("listReviewQueue", "GET /review-queue"),
		way("getReviewBrief", "GET /sessions/{session}/review", byID),
		way("compareRecords", "GET /comparisons?before={record}&after={new_record}", byID),
		way("compareGroups", "GET /comparisons/groups?at={week_ago}"),
		way("listStaleSessions", "GET /comparisons/stale?at={week_ago}"),
		way("listReleases", "GET /comparisons/releases"),
		way("listProblems", "GET /problems", wants(some)),
		way("getProblem", "GET /problems/{problem}"),
		way("markProblem", `PATCH /problems/{problem} {"status":"fixed"}`),
		way("listTrends", "GET /trends", wants(some)),
		way("listTrends", "GET /trends?problem={problem}&by=build", wants(some)),

		way("addScores", `POST /scores {"items":[{"id":"timed","name":"passed","value":true,"session_id":"{session}"}]}`,
			keeps("stored", "stored")),
		way("listSessionScores", "GET /sessions/{session}/scores", byID, wants(some)),
		way("listScores", "GET /scores", wants(some)),
		way("listScoreNames", "GET /scores/names", wants(some)),
		way("listScoreTrends", "GET /scores/trends?name=passed&by=build", wants(some)),
		way("listSessions", "GET /sessions?score=passed%3Dtrue", within(100), wants(some)),
		way("listSessions", "GET /sessions?sort=score.passed", within(100), wants(some)),
		way("deleteScore", "DELETE /scores/timed"),

		way("saveCheck", `PUT /checks/timed {"when":"call.failed && before.exists(c, c.failed && c.tool == call.tool)"}`, keeps("check", "id")),
		way("getCheck", "GET /checks/{check}", byID),
		way("listChecks", "GET /checks", wants(some)),
		way("tryCheck", "POST /checks/{check}/try {}", within(2000), wants("sessions")),
		way("backfillChecks", "POST /checks/backfill", once),
		way("deleteCheck", "DELETE /checks/{check}", keeps("check", "id")),
		way("setBuiltinRule", `PUT /builtin-rules/loop {"service":"timed","severity":"off"}`),
		way("listBuiltinRules", "GET /builtin-rules", wants(some)),
		way("resetBuiltinRule", "DELETE /builtin-rules/loop?service=timed"),

		way("getInbox", "GET /inbox"),
		way("changeSessions", `POST /sessions/batch {"ids":["{session}"],"add_labels":["timed"],"flagged":true}`, keeps("undo", "undo")),
		way("listSessions", "GET /sessions?label=timed&flagged=true", within(100)),
		way("undoChange", `POST /inbox/undo {"undo":"{undo}"}`),
		way("addNote", `POST /sessions/{session}/notes {"text":"Seen."}`, keeps("note", "id")),
		way("listNotes", "GET /sessions/{session}/notes", byID),
		way("deleteNote", "DELETE /sessions/{session}/notes/{note}"),
		way("saveStatus", `PUT /inbox/statuses/timed {"name":"Timed","category":"open","color":"#112233","icon":"T"}`, keeps("status", "id")),
		way("deleteStatus", "DELETE /inbox/statuses/{status}"),
		way("saveView", `PUT /inbox/views/timed {"name":"Timed","query":"state=open"}`, keeps("view", "id")),
		way("deleteView", "DELETE /inbox/views/{view}"),

		way("getHeart", "GET /heart"),
		way("ask", `POST /talks {"text":"What went wrong?"}`, keeps("talk", "id")),
		way("followTalk", "GET /talks/{talk}/events"),
		way("getTalk", "GET /talks/{talk}", byID),
		way("listTalks", "GET /talks", wants(some)),
		way("pauseTalk", "POST /talks/{talk}/pause"),
		way("resumeTalk", "POST /talks/{talk}/resume"),
		way("restoreTalk", `PUT /talks/{new_talk} {"messages":[{"role":"user","text":"Why?","time":"{now}"},{"role":"assistant","text":"Because."}]}`),

		way("createTask", "POST /tasks"+project+` {"title":"Time it"}`, keeps("task", "id")),
		way("listTasks", "GET /tasks"+project, wants(some)),
		way("getTask", "GET /tasks/{task}"+project, byID),
		way("updateTask", "PATCH /tasks/{task}"+project+` {"status":"completed"}`),
		way("createMemory", "POST /memories"+project+` {"content":"Reads are timed."}`, keeps("memory", "id")),
		way("listMemories", "GET /memories"+project+"&q=timed", wants(some)),
		way("deleteMemory", "DELETE /memories/{memory}"+project),
		way("createRule", "POST /rules"+project+` {"content":"Time it."}`, keeps("rule", "id")),
		way("listRules", "GET /rules"+project, wants(some)),
		way("deleteRule", "DELETE /rules/{rule}"+project),
		way("saveState", "PUT /handover/state"+project+` {"agent_id":"timer","state":"half done"}`),
		way("endWorkSession", "POST /handover/summaries"+project+` {"agent_id":"timer","summary":"Done."}`),
		way("getHandover", "GET /handover"+project),

		way("listLearning", "GET /learning", wants(some)),
		way("train", `POST /learning {"service":"{service}"}`),
		way("getLearning", "GET /learning/service?name={service}"),
		way("getLikeness", "GET /sessions/{session}/likeness", byID),
		way("listSessions", "GET /sessions?sort=-risk", within(100)),

		way("addCases", `POST /suites/timed/cases {"sessions":["{session}"]}`),
		way("putCase", `PUT /suites/timed/cases/one {"requests":["Why?"]}`),
		way("getCase", "GET /suites/timed/cases/one", byID),
		way("listCases", "GET /suites/timed/cases", wants(some)),
		way("listSuites", "GET /suites", wants(some)),
		way("judgeAttempt", `PUT /suites/timed/attempts/one {"case_id":"one","build":"1","round":"1","final":true}`),
		way("getSuiteResults", "GET /suites/timed/results", wants("builds.0")),
		way("getCaseSteps", "GET /suites/timed/cases/one/steps?build=1"),
		way("putCase", `PUT /suites/timed/cases/two {"requests":["Why not?"]}`),
		way("deleteCase", "DELETE /suites/timed/cases/one"),
		way("deleteSuite", "DELETE /suites/timed"),

		way("createAlert", `POST /alerts {"name":"timed","url":"{hook}","failures":1000}`, keeps("alert", "id")),
		way("listAlerts", "GET /alerts", wants(some)),
		way("testAlert", "POST /alerts/{alert}/test"),
		way("listDeliveries", "GET /alerts/{alert}/deliveries"),
		way("deleteAlert", "DELETE /alerts/{alert}"),

		way("getStatus", "GET /status"),
		way("getCaller", "GET /caller"),
		way("listWorkspaces", "GET /workspaces", wants(some)),
		way("getSetup", "GET /setup"),
		way("getSettings", "GET /settings"),
		way("previewExpiry", "GET /settings/expiry?event_retention_days=1&record_retention_days=1"),
		way("changeSettings", `PATCH /settings {"event_retention_days":365}`, once),
		way("getAuth", "GET /auth"),
		way("signIn", "POST /auth/sign-in"),
		way("signOut", "POST /auth/sign-out"),
		way("createKey", `POST /keys {"name":"timed","role":"read"}`, keeps("key", "id")),
		way("listKeys", "GET /keys", wants(some)),
		way("revokeKey", "DELETE /keys/{key}", once),
		way("listAudit", "GET /audit", wants(some)),
		way("listDeadLetters", "GET /dead-letters"),
		way("retryDeadLetters", "POST /dead-letters/retry"),
		way("replay", "POST /replay?since={now}", once),
		way("deleteSession", "DELETE /sessions/{doomed_session}", once),
		way("deleteUserSessions", "DELETE /users/{doomed_user}/sessions", once),
	},
}

// DeleteWorkspace ends a store's use, and gives the time that it took.
func DeleteWorkspace(ctx context.Context, s Server) (time.Duration, error) {
	_, took, err := api(s).call(ctx, way("deleteWorkspace", "DELETE /workspace?confirm=default"), nil)
	return took, err
}

type api Server

func (a api) offered(ctx context.Context) (ids []string, err error) {
	document, err := a.request(ctx, http.MethodGet, "/openapi.json", "")
	for _, id := range gjson.GetBytes(document, "paths.@values.#.@values.#.operationId|@flatten").Array() {
		ids = append(ids, id.Str)
	}
	return ids, err
}

func (a api) call(ctx context.Context, w *Way, values Subject) ([]byte, time.Duration, error) {
	method, rest, _ := strings.Cut(w.Call, " ")
	path, body, _ := strings.Cut(rest, " ")
	begun := time.Now()
	answer, err := a.request(ctx, method, "/api/v1"+values.fill(path, url.QueryEscape), values.fill(body, plain))
	return answer, time.Since(begun), err
}

func (a api) request(ctx context.Context, method, path, body string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, a.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{"Authorization": {"Bearer " + a.Key}, "Content-Type": {"application/json"}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if resp.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s: %.300s", resp.Status, answer)
	}
	return answer, err
}

func (api) close() error { return nil }
