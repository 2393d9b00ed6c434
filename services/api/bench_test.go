package api_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// syntheticUnits are spread over a month, three to a session, each with two agents, three tools and a delegation.
func syntheticUnits(count int) []store.UnitSummary {
	random := rand.New(rand.NewPCG(1, 2))
	units := make([]store.UnitSummary, count)
	for i := range units {
		n := i / 3
		units[i] = unit(i, syntheticID(n), time.Duration(i)*(30*24*time.Hour/time.Duration(count)), func(s *resolve.Summary) {
			tally := func() resolve.Tally {
				return resolve.Tally{
					Hour: s.Start / int64(time.Hour) * 3600, Count: 2, Failures: random.Int64N(100) / 99,
					Latency: []resolve.LatencyCount{{Bucket: uint16(100 + random.IntN(20)), Count: 1}, {Bucket: uint16(120 + random.IntN(20)), Count: 1}},
				}
			}
			s.Runtime, s.Service, s.User, s.Events = "langgraph", fmt.Sprint("service-", n%5), fmt.Sprint("user-", n%500, "@example.com"), 33
			s.Attributes = map[string]string{"team": fmt.Sprint("team-", n%20)}
			agents := []resolve.Agent{{Service: s.Service, Name: fmt.Sprint("agent-", random.IntN(10))}, {Service: s.Service, Name: "supervisor"}}
			for _, agent := range agents {
				s.Agents = append(s.Agents, resolve.AgentUse{Agent: agent, Tally: tally()})
				s.Models = append(s.Models, resolve.ModelUse{Agent: agent, Model: "gpt-5", Tally: tally(), Tokens: resolve.Tokens{Fresh: random.Int64N(9000), Output: random.Int64N(900)}})
			}
			for tool := range 3 {
				s.Tools = append(s.Tools, resolve.ToolUse{Agent: agents[0], Tool: fmt.Sprint("tool-", tool, random.IntN(10)), Tally: tally()})
			}
			s.Delegations = []resolve.DelegationUse{{From: agents[1], To: agents[0], Count: 1}}
			s.Claims = []resolve.Claim{{Topic: "otlp_spans", Parser: "langgraph", Events: 33}}
		})
		units[i].Written = time.Now().Add(-time.Hour)
		units[i].Unit = fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64())
	}
	return units
}

func syntheticID(n int) string {
	return fmt.Sprintf("%016x%016x", store.UnitKey(fmt.Sprint(n)), store.UnitKey(fmt.Sprint(-n-1)))
}

// BenchmarkReads times the routes that read summaries, on the 300,000 units of about 10 million events.
func BenchmarkReads(b *testing.B) {
	f := newFixture(b)
	for some := range slices.Chunk(syntheticUnits(300_000), 50_000) {
		f.summarize(some...)
	}
	if err := f.deps.Store.Conn().Exec(b.Context(), "OPTIMIZE TABLE units FINAL"); err != nil { // or merges would run beside the reads
		b.Fatal(err)
	}
	f.summarize(syntheticUnits(3_000)...) // a recent part, with repeats
	var bytes uint64
	if err := f.deps.Store.Conn().QueryRow(b.Context(), "SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND table = 'units' AND database = currentDatabase()").Scan(&bytes); err != nil {
		b.Fatal(err)
	}
	b.Logf("%d bytes a unit", bytes/300_000)
	// Most of the inbox is closed, and every tenth session has a label.
	for first := 0; first < 90_000; first += 5000 {
		f.change(syntheticIDs(first, first+5000, 1), fields{"status": "done"})
	}
	f.change(syntheticIDs(0, 50_000, 10), fields{"add_labels": []string{"refund"}})
	f.change(syntheticIDs(50_000, 100_000, 10), fields{"add_labels": []string{"refund"}})
	b.Run("batch", func(b *testing.B) {
		f.measure(b, http.MethodPost, "/sessions/batch", fields{"ids": strings.Fields(syntheticIDs(0, 1000, 1)), "status": "cancelled", "add_labels": []string{"old"}})
	})
	for _, path := range []string{
		"/sessions?state=open", "/sessions?state=closed&label=refund&runtime=langgraph&agent=agent-3", "/inbox",
		"/sessions/" + syntheticID(777), "/sessions", "/sessions?user=user-7@example.com", "/sessions?agent=agent-3&tool=tool-12&has_errors=true",
		"/sessions?attribute=team=team-3&from=2027-01-10&to=2027-01-12", "/filters", "/agents", "/tools?from=2027-01-24", "/usage?month=2027-01&group_by=person", "/status",
	} {
		b.Run(path[1:], func(b *testing.B) { f.measure(b, http.MethodGet, path, nil) })
	}
}

func syntheticIDs(from, to, step int) string {
	var ids []string
	for n := from; n < to; n += step {
		ids = append(ids, syntheticID(n))
	}
	return strings.Join(ids, " ")
}

func (f fixture) measure(b *testing.B, method, path string, body any) {
	var took []time.Duration
	f.do(method, path, body) // gives the names
	before := f.engineTime()
	for b.Loop() {
		begun, answer := time.Now(), httptest.NewRecorder()
		if f.handler.ServeHTTP(answer, f.request(method, path, body)); answer.Code != http.StatusOK {
			b.Fatal(answer.Body)
		}
		took = append(took, time.Since(begun))
	}
	slices.Sort(took)
	b.ReportMetric((f.engineTime()-before).Seconds()*1e3/float64(len(took)), "clickhouse-cpu-ms")
	b.ReportMetric(took[len(took)/2].Seconds()*1e3, "median-ms")
}

// engineTime is the processor time that ClickHouse has used, which a busy machine does not inflate.
func (f fixture) engineTime() time.Duration {
	var micros uint64
	const query = "SELECT sum(value) FROM system.events WHERE event IN ('UserTimeMicroseconds', 'SystemTimeMicroseconds')"
	if err := f.deps.Store.Conn().QueryRow(f.Context(), query).Scan(&micros); err != nil {
		f.Fatal(err)
	}
	return time.Duration(micros) * time.Microsecond
}
