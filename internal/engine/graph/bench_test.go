package graph_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/testkit/graphtest"
)

// The load is shaped like ADK's, which makes the most nodes per event: 55 events are 12 runs, 10 tool calls and
// 7 messages. A unit arrives over three polls, children first, so its first session and its first run are guesses.
const eventsPerUnit, unitsPerPoll = 55, 50

func arriving(n, stage int) *resolve.Resolved {
	name := fmt.Sprintf("%032x", n)
	agent := func(i int) string { return fmt.Sprintf("agent_%d_%d", n%10, i%5) }
	s := tell(name, fmt.Sprintf("session-%028x", n), uint64(stage)).at(time.Duration(n) * time.Second)
	var root *resolve.Run
	switch stage {
	case 1:
		s.Summary.Session, s.steps = name, 1000
		guess := s.run("shop", nil)
		s.steps = 2
		s.call(guess, fmt.Sprintf("tool_%d_0", n%10))
		return s.Resolved
	case 2:
		s.steps++
	default:
		root = s.run(agent(0), nil)
	}
	for i := range []int{2: 6, 3: 11}[stage] {
		s.steps, s.clock = uint64(1+3*i), epoch.Add(time.Duration(n+3*i)*time.Second)
		run := s.run(agent(i+1), root)
		if i < 10 {
			s.call(run, fmt.Sprintf("tool_%d_%d", n%10, i%7))
		}
		if i < 7 && root != nil {
			s.send(root, resolve.Delegation, run.Agent.Name)
		}
	}
	return s.Resolved
}

// feed writes polls in which each unit is at one of its stages, or with whole set, arrives at once.
type feed struct {
	db      *graph.DB
	whole   bool
	polls   int
	ledgers [3][unitsPerPoll]graph.Ledger
}

func (f *feed) poll(b *testing.B) {
	var units []graph.Unit
	for stage := 1; stage <= 3; stage++ {
		if cohort := f.polls + 3 - stage; stage == 3 || !f.whole {
			for i := range unitsPerPoll {
				units = append(units, graph.Unit{Resolved: arriving(cohort*unitsPerPoll+i, stage), Ledger: &f.ledgers[cohort%3][i]})
			}
		}
	}
	f.polls++
	check(b, f.db.Write(b.Context(), ws, units))
}

func info(b *testing.B, server *redis.Client, section string, fields ...string) (sum float64) {
	for _, field := range fields {
		value, err := strconv.ParseFloat(server.InfoMap(b.Context(), section).Item(section, field), 64)
		check(b, err)
		sum += value
	}
	return sum
}

// filled gives a graph of so many polls. 300 of them come near the default memory bound.
func filled(b *testing.B, polls int) *feed {
	f := &feed{db: graphtest.Open(b, graphtest.Config(b)), whole: true}
	b.Cleanup(func() { check(b, f.db.DeleteWorkspace(context.Background(), ws)) })
	for range polls {
		f.poll(b)
	}
	return f
}

// BenchmarkWrite reports FalkorDB's own CPU time. Run it with -benchtime 40x, since each poll makes the graph larger.
func BenchmarkWrite(b *testing.B) {
	for _, before := range []int{0, 200} {
		for _, arrival := range []string{"whole", "staged"} {
			b.Run(fmt.Sprintf("%s/after=%d", arrival, before*unitsPerPoll*eventsPerUnit), func(b *testing.B) {
				server := direct(b)
				check(b, server.Do(b.Context(), "GRAPH.CONFIG", "SET", "ASYNC_DELETE", "no").Err()) // or the graph before still counts
				memory := info(b, server, "Memory", "used_memory")
				f := filled(b, before)
				f.whole = arrival == "whole"
				reportPerEvent(b, func() { f.poll(b) })
				estimate, err := f.db.Trim(b.Context(), 1<<40)
				check(b, err)
				b.ReportMetric((info(b, server, "Memory", "used_memory")-memory)/(1<<20), "MiB")
				b.ReportMetric(float64(estimate)/(1<<20), "estimated-MiB")
			})
		}
	}
}

// BenchmarkSmallGraphs reports what a workspace with one session takes in FalkorDB. Run it with -benchtime 300x.
func BenchmarkSmallGraphs(b *testing.B) {
	db, server, n := open(b), direct(b), 0
	allocated, resident := info(b, server, "Memory", "used_memory"), residentBytes(b, server)
	for b.Loop() {
		n++
		check(b, db.Write(b.Context(), fmt.Sprint("w", n), []graph.Unit{{Resolved: arriving(n, 3)}}))
		_, err := db.Network(b.Context(), fmt.Sprint("w", n), graph.Filter{})
		check(b, err)
	}
	b.ReportMetric((info(b, server, "Memory", "used_memory")-allocated)/float64(n<<10), "allocated-KiB/graph")
	b.ReportMetric((residentBytes(b, server)-resident)/float64(n<<10), "resident-KiB/graph")
}

// BenchmarkSmallGraphsAtTheBound has more of them than 16 MiB hold.
func BenchmarkSmallGraphsAtTheBound(b *testing.B) {
	db, server, n := open(b), direct(b), 0
	write(b, db, arriving(0, 3)) // the server's own first use
	resident := residentBytes(b, server)
	for b.Loop() {
		n++
		check(b, db.Write(b.Context(), fmt.Sprint("w", n), []graph.Unit{{Resolved: arriving(n, 3)}}))
		_, err := db.Trim(b.Context(), 16<<20)
		check(b, err)
	}
	b.ReportMetric((residentBytes(b, server)-resident)/(1<<20), "resident-MiB")
}

func residentBytes(b *testing.B, server *redis.Client) float64 {
	time.Sleep(time.Second) // the server samples it
	return info(b, server, "Memory", "used_memory_rss")
}

// BenchmarkAtTheBound has a graph at the default memory bound.
func BenchmarkAtTheBound(b *testing.B) {
	const bound = 256 << 20
	f := filled(b, 0)
	for size := int64(0); size < bound; {
		f.poll(b)
		var err error
		size, err = f.db.Trim(b.Context(), 2*bound)
		check(b, err)
	}
	for name, filter := range map[string]graph.Filter{"all": {From: epoch}, "session": {Session: arriving(9, 3).Summary.Session}} {
		b.Run("network/"+name, func(b *testing.B) {
			ms := cpuPerOp(b, func() {
				_, err := f.db.Network(b.Context(), ws, filter)
				check(b, err)
			}) / 1000
			b.ReportMetric(ms, "falkordb-ms/op")
		})
	}
	b.Run("cypher/unchanged", func(b *testing.B) {
		for b.Loop() {
			_, err := f.db.Query(b.Context(), ws, `MATCH (a:Agent) RETURN a.name`, nil)
			check(b, err)
		}
	})
	for name, between := range map[string]func(*testing.B){
		"cypher/patched": func(b *testing.B) { write(b, f.db, arriving(0, 3)) },
		"cypher/copied": func(b *testing.B) {
			_, err := f.db.Query(b.Context(), "other", `RETURN 1`, nil)
			check(b, err)
		},
	} {
		b.Run(name, func(b *testing.B) {
			ms := cpuPerOp(b, func() {
				between(b)
				_, err := f.db.Query(b.Context(), ws, `MATCH (a:Agent) RETURN a.name`, nil)
				check(b, err)
			}) / 1000
			b.ReportMetric(ms, "falkordb-ms/op")
		})
	}
	network, err := f.db.Network(b.Context(), ws, graph.Filter{})
	check(b, err)
	for _, kind := range []string{graph.KindAgent, graph.KindComposition} {
		b.Run("behind/"+kind, func(b *testing.B) {
			node := network.Nodes[slices.IndexFunc(network.Nodes, func(n graph.NetworkNode) bool { return n.Kind == kind })]
			for b.Loop() {
				_, _, err := f.db.Behind(b.Context(), ws, graph.Selection{Node: node.ID}, graph.Filter{}, 50, "")
				check(b, err)
			}
		})
	}
	b.Run("write and trim", func(b *testing.B) {
		f.whole = false
		reportPerEvent(b, func() {
			f.poll(b)
			_, err := f.db.Trim(b.Context(), bound)
			check(b, err)
		})
	})
}

// cpuPerOp runs the benchmark's loop, and gives FalkorDB's CPU time in microseconds.
func cpuPerOp(b *testing.B, op func()) float64 {
	server := direct(b)
	before := info(b, server, "CPU", "used_cpu_user", "used_cpu_sys")
	for b.Loop() {
		op()
	}
	return (info(b, server, "CPU", "used_cpu_user", "used_cpu_sys") - before) * 1e6 / float64(b.N)
}

func reportPerEvent(b *testing.B, poll func()) {
	b.ReportMetric(cpuPerOp(b, poll)/(unitsPerPoll*eventsPerUnit), "falkordb-µs/event")
}
