package ways

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// start stands for the server's own start, until it has answered the handshake.
const start = "(start)"

// The code tools index Synapsee's own source.
var tools = &Script{
	Name: "MCP tools", open: func(_ context.Context, s Server) (caller, error) { return &agent{Server: s}, nil },
	Ways: []*Way{
		way(start, start),
		tool("session_init", `{"agent_id":"timer"}`),
		tool("list_sessions", `{"agent":"{agent}"}`),
		tool("get_session", `{"session_id":"{session}"}`, byID),
		tool("get_conversation", `{"session_id":"{session}"}`, byID),
		tool("get_trace", `{"trace_id":"{trace}"}`, byID),
		tool("get_span", `{"trace_id":"{cited_trace}","span_id":"{cited_span}"}`, byID),
		tool("search_runs", `{"query":"{rare_word}"}`),
		tool("get_network", `{}`),
		tool("query_graph", `{"query":"MATCH (a:Agent) RETURN a.name LIMIT 10"}`),
		tool("query_sql", `{"query":"SELECT rule, count() FROM findings GROUP BY rule"}`),
		tool("analyse", `{"session_id":"{session}"}`),
		tool("review", `{}`),
		tool("review", `{"session_id":"{session}"}`, byID),
		tool("submit_review", `{"session_id":"{session}","events":0,"findings":[]}`),
		tool("list_records", `{"area":"{area}"}`),
		tool("get_record", `{"record_id":"{record}"}`, byID),
		tool("get_evidence", `{"record_id":"{record}"}`, byID),
		tool("problems", `{}`),
		tool("problems", `{"problem_id":"{problem}"}`),
		tool("compare", `{"before":"{record}","after":"{session}"}`, byID),
		tool("checks", `{"action":"try","when":"call.failed"}`),
		tool("learning", `{}`),
		tool("cases", `{"action":"save","suite":"kept","case_id":"one","requests":["Why?"]}`),
		tool("suites", `{"suite":"kept"}`),
		tool("score", `{"session_id":"{session}","name":"timed","value":1}`),
		tool("scores", `{"session_id":"{session}"}`, byID),
		tool("search", `{"query":"InsertBundles"}`),
		tool("get_context", `{"query":"InsertBundles"}`),
		tool("tasks", `{"action":"create","title":"Time it"}`),
		tool("tasks", `{"action":"pending"}`),
		tool("memory", `{"action":"save","content":"Reads are timed."}`),
		tool("memory", `{"action":"recall","content":"timed"}`),
		tool("rules", `{"action":"list"}`),
		tool("end_session", `{"agent_id":"timer","summary":"Done."}`),
	},
}

func tool(name, arguments string, options ...option) *Way {
	return way(name, name+" "+arguments, options...)
}

// agent is a coding agent. Each round has a server of its own, as each working session does.
type agent struct {
	Server
	session *mcp.ClientSession
	// stop ends the server, which outlives the call that starts it.
	stop context.CancelFunc
}

func (a *agent) connect(ctx context.Context) (err error) {
	var alive context.Context
	alive, a.stop = context.WithCancel(context.WithoutCancel(ctx))
	transport := &mcp.CommandTransport{Command: a.Command(alive, "mcp")}
	a.session, err = mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, transport, nil)
	return err
}

func (a *agent) close() error {
	if a.session == nil {
		return nil
	}
	defer a.stop()
	return a.session.Close()
}

func (a *agent) offered(ctx context.Context) (names []string, err error) {
	if err := a.connect(ctx); err != nil {
		return nil, err
	}
	for t, err := range a.session.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		names = append(names, t.Name)
	}
	return names, nil
}

func (a *agent) call(ctx context.Context, w *Way, values Subject) ([]byte, time.Duration, error) {
	if w.Covers == start {
		if err := a.close(); err != nil {
			return nil, 0, err
		}
		begun := time.Now()
		err := a.connect(ctx)
		return nil, time.Since(begun), err
	}
	arguments := json.RawMessage(values.fill(w.Call[len(w.Covers):], plain))
	begun := time.Now()
	result, err := a.session.CallTool(ctx, &mcp.CallToolParams{Name: w.Covers, Arguments: arguments})
	took := time.Since(begun)
	if err == nil && result.IsError {
		said, _ := json.Marshal(result.Content)
		err = fmt.Errorf("%.300s", said)
	}
	return nil, took, err
}
