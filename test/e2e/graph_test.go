package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/synapsee/synapsee/internal/apitypes"
	. "github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

// sendSessions sends sessions s1, s2 and so on, which share an agent and a tool.
func sendSessions(c *stack.Client, first, last int) {
	var spans []*trace.Span
	for n := first; n <= last; n++ {
		spans = append(spans, agent(n, 1, 0, "a", fmt.Sprint("s", n)),
			tool(n, 2, 1, "read", "gen_ai.tool.call.arguments", `{"colour": "heliotrope"}`))
	}
	c.Send(adk.Spans(spans...))
}

func statusOf(c *stack.Client) (status apitypes.Status) {
	c.Get("/api/v1/status", &status)
	return status
}

func expectInGraph(c *stack.Client, sessions int) {
	c.T.Helper()
	c.AwaitIdle()
	if got := c.Cypher(`MATCH (s:Session) RETURN count(s)`)[0]; got != fmt.Sprint(sessions) {
		c.T.Errorf("the graph has %s sessions, want %d", got, sessions)
	}
}

func falkorDB(t *testing.T, s *stack.Stack) *redis.Client {
	client := redis.NewClient(must.Get(redis.ParseURL(s.Manifest(t).FalkorDBURL)))
	t.Cleanup(func() { client.Close() })
	return client
}

func TestAnEndlessQueryStallsNobody(t *testing.T) {
	t.Parallel()
	s := stack.Up(t)
	c, other := s.Client(t), s.Client(t)
	sendSessions(c, 1, 100)
	c.Send(adk.Spans(agent(500, 1, 0, "hermit", "lone")))
	expectInGraph(c, 101)
	server := s.Manifest(t).PIDs.FalkorDB

	refused := make(chan string, 1)
	go func() {
		const query = `MATCH (a:Session {id:'s1'}), (b:Session {id:'lone'}) WITH a, b MATCH p=(a)-[*]-(b) RETURN p LIMIT 1`
		code, answer := c.Do(http.MethodPost, c.API+"/api/v1/graph/query", "application/json",
			fmt.Appendf(nil, `{"query": %q}`, query))
		refused <- fmt.Sprint(code, " ", string(answer))
	}()
	sendSessions(c, 101, 110)
	sendSessions(other, 1, 3)
	expectInGraph(other, 3)
	if got := <-refused; !strings.HasPrefix(got, "400 ") || !strings.Contains(got, "took more than") {
		t.Errorf("the query got %s", got)
	}
	sendSessions(c, 111, 120)
	expectInGraph(c, 121)
	if s.Manifest(t).PIDs.FalkorDB != server {
		t.Error("the graphs' own server was restarted")
	}
}

func TestAHungGraphHoldsNothingBackAndCatchesUp(t *testing.T) {
	t.Parallel()
	s := stack.Up(t, "--analyze-after=1s")
	c := s.Client(t)
	sendSessions(c, 1, 1)
	expectInGraph(c, 1)

	server := s.Manifest(t).PIDs.FalkorDB
	must.Succeed(syscall.Kill(server, syscall.SIGSTOP))
	defer syscall.Kill(server, syscall.SIGCONT) //nolint:errcheck // it is running again, unless the test failed
	for last := 2; last <= 4; last++ {
		sendSessions(c, last, last)
		stack.Eventually(t, time.Minute, func() error {
			var hits, records struct{ Items []any }
			c.Get("/api/v1/search?q=heliotrope", &hits)
			c.Get("/api/v1/records", &records)
			if listed := len(c.Sessions()); listed != last || len(hits.Items) != last || len(records.Items) != last {
				return fmt.Errorf("of %d sessions, %d are listed, %d found and %d analysed", last, listed, len(hits.Items),
					len(records.Items))
			}
			return nil
		})
	}
	if status := statusOf(c); status.Idle || status.Graph.State != apitypes.GraphUnreachable {
		t.Errorf("the status is %+v", status)
	}
	code, why := c.Do(http.MethodGet, c.API+"/readyz", "", nil)
	if code != http.StatusOK || !strings.Contains(string(why), "falkordb: working without it") {
		t.Errorf("/readyz: %d %s", code, why)
	}

	must.Succeed(syscall.Kill(server, syscall.SIGCONT))
	expectInGraph(c, 4)
	sendSessions(c, 5, 5)
	expectInGraph(c, 5)
}

func TestServicesStartWithoutTheGraph(t *testing.T) {
	t.Parallel()
	c := stack.Up(t, "--falkordb-url", "redis://"+stack.FreeAddress(t)).Client(t)
	sendSessions(c, 1, 2)
	stack.Eventually(t, time.Minute, func() error {
		if listed, status := len(c.Sessions()), statusOf(c); listed != 2 || status.Graph.State != apitypes.GraphUnreachable {
			return fmt.Errorf("%d sessions are listed, with the status %+v", listed, status)
		}
		return nil
	})
}

func TestTheGraphIsRepairedWhenTheBrokerWentBackWithIt(t *testing.T) {
	t.Parallel()
	s, saved := stack.Up(t), t.TempDir()
	c := s.Client(t)
	copyEngines := func(from, to string) {
		for _, engine := range []string{"kafka", "falkordb"} {
			must.Succeed(os.RemoveAll(filepath.Join(to, engine)))
			must.Succeed(exec.Command("cp", "-a", filepath.Join(from, engine), to).Run())
		}
	}
	sendSessions(c, 1, 31)
	c.AwaitIdle()
	s.Stop(syscall.SIGTERM)
	copyEngines(s.DataDir, saved)
	s.Restart(t, syscall.SIGTERM)
	sendSessions(c, 32, 61)
	expectInGraph(c, 61)
	s.Stop(syscall.SIGTERM)
	copyEngines(saved, s.DataDir)

	s.Restart(t, syscall.SIGTERM)
	expectInGraph(c, 61)
	if last := statusOf(c).Graph.LastRepair; last == nil || last.Units != 30 {
		t.Errorf("the status tells of the repair %+v, want one of 30 units", last)
	}
	if last := statusOf(s.Client(t)).Graph.LastRepair; last != nil {
		t.Errorf("another workspace is told of the repair %+v", last)
	}
}

func TestPlainTracesTakeNoRoomInTheGraph(t *testing.T) {
	t.Parallel()
	s := stack.Up(t, "--graph-memory-mb=1")
	c, withoutAgents := s.Client(t), s.Client(t)
	sendSessions(c, 1, 5)
	var spans []*trace.Span
	for n := 100; n < 2100; n++ { // twice the bound, at a node each
		spans = append(spans, Span(n, 1, 0, "GET /cart", 2000, 2010, "http.request.method", "GET"))
		for id := 2; id <= 1+n%3; id++ {
			spans = append(spans, Span(n, id, 1, "SELECT", 2001, 2002,
				"session.id", fmt.Sprint(n, id), "user.id", fmt.Sprint(id)))
		}
	}
	for _, sender := range []*stack.Client{c, withoutAgents} {
		sender.Send(From{Service: "shop"}.Spans(spans...))
	}
	expect := func() {
		t.Helper()
		expectInGraph(c, 5)
		if units := c.Cypher(`MATCH (u:_Unit) RETURN count(u)`)[0]; units != "5" {
			t.Errorf("the graph holds %s units, want 5", units)
		}
		if graphs := falkorDB(t, s).Keys(t.Context(), "synapsee.*").Val(); len(graphs) != 1 {
			t.Errorf("got the graphs %v, want one", graphs)
		}
	}
	expect()
	must.Succeed(falkorDB(t, s).FlushAll(t.Context()).Err()) // nor does a repair give them any
	expect()
}

func TestTheGraphsBoundHoldsWithManyWorkspaces(t *testing.T) {
	t.Parallel()
	const boundMiB = 16
	s := stack.Up(t, fmt.Sprint("--graph-memory-mb=", boundMiB), "--analyze-after=0")
	server := s.Manifest(t).PIDs.FalkorDB
	before := stack.PeakMiB(server)
	clients := make([]*stack.Client, 300)
	for i := range clients {
		clients[i] = s.Client(t)
		sendSessions(clients[i], 1, 1)
	}
	clients[0].AwaitIdle()
	grown := stack.PeakMiB(server) - before
	t.Logf("FalkorDB grew by %d MiB at its peak", grown)
	// The server's own first use, and what its allocator keeps for a while, come on top. All graphs would take 250 MiB.
	if grown > 3*boundMiB {
		t.Errorf("FalkorDB grew by %d MiB", grown)
	}
	held := 0
	for _, c := range clients {
		var network struct {
			Nodes   []any
			Horizon time.Time
		}
		c.Get("/api/v1/network", &network)
		if len(network.Nodes) == 0 {
			t.Errorf("%s has no network", c.Workspace)
		}
		if network.Horizon.IsZero() {
			held++
		}
	}
	if held < 8 || held > 20 {
		t.Errorf("%d workspaces have a graph", held)
	}
}
