package ingestor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/redis/go-redis/v9"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/testkit/graphtest"
	"github.com/synapsee/synapsee/internal/testkit/kafkatest"
	"github.com/synapsee/synapsee/internal/testkit/stacktest"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/proto/pb"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stores are a database and a set of graphs of one test's own.
type stores struct {
	tables *store.Store
	cfg    graph.Config
	graphs *graph.DB
}

func newStores(t testing.TB) stores {
	tables, err := store.Open(store.Config{URL: stacktest.ClickHouse(t)})
	check(t, err)
	t.Cleanup(func() { tables.Close() })
	check(t, tables.Migrate(t.Context()))
	cfg := graphtest.Config(t)
	return stores{tables, cfg, graphtest.Open(t, cfg)}
}

func (s stores) ingestor(t testing.TB, graphs *graph.DB) *Ingestor {
	in, err := New(Config{Linger: 10 * time.Millisecond, CacheEvents: 150_000, GraphMemory: 256},
		Deps{Store: s.tables, Graph: graphs, Log: slog.New(slog.DiscardHandler)})
	check(t, err)
	in.patience = time.Minute
	in.produce = func(context.Context, ...*kgo.Record) error { return nil } // these tests call handle without a loop
	return in
}

// recordings gives the facts of every recording, all in one workspace.
func recordings(t testing.TB, workspace string) (batches []*pb.UnitFacts) {
	for _, c := range parsertest.All(t) {
		batches = append(batches, c.Facts(t, workspace)...)
	}
	return batches
}

func resolveAll(batches []*pb.UnitFacts) (resolved []*resolve.Resolved) {
	units := map[string]*resolve.Unit{}
	for _, batch := range batches {
		if units[batch.Unit] == nil {
			units[batch.Unit] = resolve.NewUnit(batch.Unit)
		}
		units[batch.Unit].Add(batch)
	}
	for _, u := range units {
		resolved = append(resolved, u.Resolve().All()...)
	}
	return resolved
}

// recordsOf numbers the records from an offset of partition 0.
func recordsOf(batches []*pb.UnitFacts, offset int) (records []*kgo.Record) {
	for i, batch := range batches {
		records = append(records, &kgo.Record{Topic: kafka.TopicParsed, Key: []byte(batch.Unit), Value: facts.Encode(batch), Offset: int64(offset + i)})
	}
	return records
}

// expect compares both stores with the batches, resolved at one go.
func (s stores) expect(t *testing.T, workspace string, batches []*pb.UnitFacts) {
	t.Helper()
	resolved := resolveAll(batches)
	graphtest.Check(t, s.graphs, workspace, resolved...)
	want, got := map[string]resolve.Summary{}, map[string]resolve.Summary{}
	for _, r := range resolved {
		want[r.Unit] = r.Summary
	}
	summaries, err := s.tables.SummariesWhere(t.Context(), workspace, "1")
	check(t, err)
	for _, summary := range summaries {
		if summary.Events > 0 || !facts.IsShareUnit(summary.Unit) { // a share that is no more leaves an empty row
			got[summary.Unit] = summary.Summary
		}
	}
	byArrival := cmpopts.IgnoreFields(resolve.Summary{}, "History") // the tests give the events new receive times
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), byArrival); diff != "" {
		t.Fatalf("summaries (-want +got):\n%s", diff)
	}
	s.expectCalls(t, workspace, resolved)
}

// scatter shuffles the facts, repeats some, and cuts them into small batches.
func scatter(rng *rand.Rand, batches []*pb.UnitFacts, workspace string) (scattered []*pb.UnitFacts) {
	byUnit := map[string][]*pb.Facts{}
	var names []string
	for _, batch := range batches {
		if byUnit[batch.Unit] == nil {
			names = append(names, batch.Unit)
		}
		for _, f := range batch.Facts {
			byUnit[batch.Unit] = append(byUnit[batch.Unit], slices.Repeat([]*pb.Facts{f}, 1+rng.IntN(5)/4)...)
		}
	}
	for _, name := range names {
		all := byUnit[name]
		rng.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		for part := range slices.Chunk(all, 1+rng.IntN(12)) {
			scattered = append(scattered, &pb.UnitFacts{Workspace: workspace, Unit: name, Facts: part, Received: time.Now().UnixNano()})
		}
	}
	rng.Shuffle(len(scattered), func(i, j int) { scattered[i], scattered[j] = scattered[j], scattered[i] })
	return scattered
}

// faultyLink is a way to FalkorDB that breaks after a set number of replies, losing the last.
type faultyLink struct {
	cfg     graph.Config
	replies atomic.Int64 // negative for no fault
}

func newFaultyLink(t *testing.T, cfg graph.Config) *faultyLink {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	address, err := url.Parse(cfg.URL)
	check(t, err)
	host := address.Host
	address.Host = listener.Addr().String()
	link := &faultyLink{cfg: graph.Config{URL: address.String(), Prefix: cfg.Prefix}}
	link.replies.Store(-1)
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go link.relay(client, host)
		}
	}()
	return link
}

func (l *faultyLink) relay(client net.Conn, host string) {
	defer client.Close()
	server, err := net.Dial("tcp", host)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		server.Close()
	}()
	buffer := make([]byte, 1<<16)
	for n, err := server.Read(buffer); err == nil; n, err = server.Read(buffer) {
		if left := l.replies.Load(); left == 0 {
			return
		} else if left > 0 {
			l.replies.Add(-1)
		}
		if _, err := client.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func TestTheResultDependsOnTheSetOfEventsAlone(t *testing.T) {
	s, all := newStores(t), recordings(t, "any")
	link := newFaultyLink(t, s.cfg)
	ingestors := []*Ingestor{s.ingestor(t, graphtest.Open(t, link.cfg)), s.ingestor(t, graphtest.Open(t, link.cfg))}
	// One has so little room that it evicts all the time, and has to split polls.
	ingestors[1].cfg.CacheEvents, ingestors[1].cache = 400, newCache(400)
	failures := 0
	for seed := range uint64(4) {
		rng, workspace := rand.New(rand.NewPCG(seed, 0)), fmt.Sprint("seed", seed)
		for poll := range slices.Chunk(recordsOf(scatter(rng, all, workspace), 0), 30) {
			owner := ingestors[0]
			var former sync.WaitGroup
			switch rng.IntN(6) {
			case 0:
				owner.cache.clear()
			case 1: // a rebalance, during which the former owner is still at work on part of the poll
				owner, ingestors[0], ingestors[1] = ingestors[1], ingestors[1], owner
				former.Go(func() {
					defer ingestors[1].revoked()
					if err := ingestors[1].handle(t.Context(), poll[:len(poll)/2]); err != nil {
						t.Error(err)
					}
				})
			case 2, 3: // FalkorDB goes away somewhere between the first read and the watermark
				link.replies.Store(rng.Int64N(12))
				check(t, owner.handle(t.Context(), poll))
				link.replies.Store(-1)
				if owner.gap.open {
					failures++
				}
			}
			check(t, owner.handle(t.Context(), poll))
			owner.handover.committed()
			former.Wait()
			handOver(t, ingestors[1], owner)
			if rng.IntN(2) == 0 { // or the next polls pass the graph over too
				owner.gap.rest = time.Time{}
				check(t, owner.verifyAgainst(t.Context(), nil))
			}
		}
		for _, in := range ingestors {
			check(t, in.verifyAgainst(t.Context(), nil))
		}
		check(t, ingestors[0].repair(t.Context()))
		s.expect(t, workspace, all)
	}
	if failures == 0 {
		t.Error("no write failed, so the test did not try what it is for")
	}
}

func TestEventsInTheirOwnOrder(t *testing.T) {
	s, offset := newStores(t), 0
	in := s.ingestor(t, s.graphs)
	// Each check reads a whole graph, so no workspace gets many recordings.
	for cases := range slices.Chunk(parsertest.All(t), 12) {
		workspace := fmt.Sprint("w", offset)
		var all []*pb.UnitFacts
		for _, c := range cases {
			all = append(all, c.Facts(t, workspace)...)
		}
		sent := 0
		for poll := range slices.Chunk(all, 5) {
			check(t, in.handle(t.Context(), recordsOf(poll, offset+sent)))
			sent += len(poll)
			graphtest.Check(t, s.graphs, workspace, resolveAll(all[:sent])...)
		}
		s.expect(t, workspace, all)
		offset += sent
	}
}

func TestAnUndecodableRecordIsRejectedAlone(t *testing.T) {
	s, batches := newStores(t), parsertest.Named(t, "adk/transfer").Facts(t, "w")
	bad := &kgo.Record{Value: []byte("not facts")}
	var rejects kafka.Rejects
	err := s.ingestor(t, s.graphs).handle(t.Context(), append([]*kgo.Record{bad}, recordsOf(batches, 1)...))
	if !errors.As(err, &rejects) || len(rejects) != 1 || rejects[0].Record != bad {
		t.Fatalf("got %v, want the one record rejected", err)
	}
	s.expect(t, "w", batches)
}

func TestTheCacheIsBoundedAndKeepsUnitsWhole(t *testing.T) {
	const limit = 3000
	c, recording := newCache(limit), parsertest.Named(t, "claudecode/with-traces").Facts(t, "w")
	var last *unit
	for i := range 40 {
		last = newUnit(store.UnitID{Unit: fmt.Sprint(i)})
		for n := range 1 + i%4 { // some are small, and some stay live
			for _, batch := range turn(recording, n) {
				last.add(batch)
			}
		}
		want := last.Resolve()
		c.put(slices.Values([]*unit{last}))
		if c.frozen.weight-c.frozen.largestWeight() > limit || c.live.Len() > 2 {
			t.Fatalf("the cache holds %d frozen events and %d live units", c.frozen.weight, c.live.Len())
		}
		if got := c.take(last.id).Resolve(); got.Revision != want.Revision || !reflect.DeepEqual(got.Summary, want.Summary) {
			t.Fatalf("unit %d came back as %+v", i, got.Summary)
		}
		c.put(slices.Values([]*unit{last}))
	}
	if c.expire(last.used); c.live.Len()+c.frozen.Len() != 1 {
		t.Error("the unit in use was dropped, or an idle one kept")
	}
	if c.expire(time.Now().Add(time.Second)); c.live.weight+c.frozen.weight != 0 {
		t.Error("an idle unit is left")
	}
}

// server reaches a test's keys in FalkorDB, to play its snapshots.
type server struct {
	*redis.Client
	prefix string
}

func (s stores) server(t *testing.T) server {
	options, err := redis.ParseURL(s.cfg.URL)
	check(t, err)
	client := redis.NewClient(options)
	t.Cleanup(func() { client.Close() })
	return server{client, s.cfg.Prefix}
}

// snapshot copies the keys that match a pattern, and returns what puts them back.
func (s server) snapshot(t *testing.T, pattern string) (restore func()) {
	copyKeys := func(from, to string) {
		for _, name := range s.Keys(t.Context(), to+pattern).Val() {
			check(t, s.Del(t.Context(), name).Err())
		}
		for _, name := range s.Keys(t.Context(), from+pattern).Val() {
			command := "COPY"
			if strings.HasPrefix(name, from+".") {
				command = "GRAPH.COPY"
			}
			check(t, s.Do(t.Context(), command, name, to+strings.TrimPrefix(name, from)).Err())
		}
	}
	copyKeys(s.prefix, "saved"+s.prefix)
	return func() { copyKeys("saved"+s.prefix, s.prefix) }
}

func (s stores) pending(t *testing.T, committed int) bool {
	t.Helper()
	health, err := s.graphs.Health(t.Context(), "w", int64(committed))
	check(t, err)
	return health.Behind || health.Unaudited
}

func TestALossIsNoticedAndRepaired(t *testing.T) {
	all := recordings(t, "w")
	third := len(all) / 3
	for name, loss := range map[string]struct {
		keys    string
		after   int // batches written before the snapshot
		traffic bool
	}{
		"empty server":               {"*", 0, false},
		"old server":                 {"*", third, false},
		"old server, under traffic":  {"*", third, true},
		"deleted graph":              {".w", 0, false},
		"old graph, under traffic":   {".w", third, true},
		"empty server, with traffic": {"*", 0, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStores(t)
			in, sent := s.ingestor(t, s.graphs), 0
			sendUpTo := func(n int) {
				check(t, in.handle(t.Context(), recordsOf(all[sent:n], sent)))
				sent = n
			}
			sendUpTo(loss.after)
			check(t, in.repair(t.Context())) // the audit of a first start
			restore := s.server(t).snapshot(t, loss.keys)
			sendUpTo(2 * third)
			check(t, s.graphs.Verify(t.Context(), map[int32]int64{0: int64(sent)}))
			if s.pending(t, sent) {
				t.Fatal("a repair is pending before any loss")
			}

			restore()
			if !s.pending(t, sent) {
				t.Fatal("the loss does not show before an ingestor has noticed it")
			}
			if loss.traffic {
				sendUpTo(len(all))
			} else {
				check(t, s.graphs.Verify(t.Context(), map[int32]int64{0: int64(sent)}))
			}
			if !s.pending(t, sent) {
				t.Fatal("the loss no longer shows, though it is not repaired")
			}
			check(t, s.ingestor(t, s.graphs).repair(t.Context()))
			if s.pending(t, sent) {
				t.Error("a repair is still pending")
			}
			s.expect(t, "w", all[:sent])
			sendUpTo(len(all))
			s.expect(t, "w", all)
		})
	}
}

func TestUnitsThatAreNoLongerOnRecordArePruned(t *testing.T) {
	s, kept := newStores(t), recordings(t, "w")
	check(t, s.ingestor(t, s.graphs).handle(t.Context(), recordsOf(kept, 0)))
	// As from a snapshot taken before they were deleted.
	check(t, s.graphs.Restore(t.Context(), "w", resolveAll(copies(t, 3))))
	check(t, s.graphs.Restore(t.Context(), "deleted", resolveAll(kept)))
	check(t, s.graphs.Prune(t.Context(), s.tables.StoredUnits))
	s.expect(t, "w", kept)
	graphtest.Check(t, s.graphs, "deleted")
	check(t, s.graphs.Prune(t.Context(), func(context.Context, string, []uint64) (map[uint64]bool, error) {
		return nil, errors.New("pruned twice in one run of the server")
	}))
}

// copies gives a recording many times over, each a minute after the one before.
func copies(t testing.TB, n int) (batches []*pb.UnitFacts) {
	original := parsertest.Named(t, "adk/transfer").Facts(t, "w")
	for i := range n {
		for _, batch := range original {
			batch = batch.CloneVT()
			for _, f := range batch.Facts {
				f.Start -= int64(n-i) * int64(time.Minute)
				f.Context.TraceId[0], f.Context.TraceId[1] = byte(i), byte(i>>8)
				if f.Context.Session != "" {
					f.Context.Session += fmt.Sprint("-", i)
				}
			}
			batch.Unit = facts.UnitOf(batch.Facts[0].Context)
			batches = append(batches, batch)
		}
	}
	return batches
}

func TestTheBoundDropsTheOldestAndARepairKeepsToIt(t *testing.T) {
	s, all := newStores(t), copies(t, 600)
	in := s.ingestor(t, s.graphs)
	in.cfg.GraphMemory = 1
	wipe := s.server(t).snapshot(t, "*")
	expectTheNewest := func() {
		t.Helper()
		horizon, err := s.graphs.Horizon(t.Context(), "w")
		check(t, err)
		size, err := s.graphs.Trim(t.Context(), 1<<40)
		check(t, err)
		if horizon.IsZero() || size > 1<<20 || size < 1<<19 {
			t.Fatalf("the graph takes %d bytes, with the horizon at %v", size, horizon)
		}
		graphtest.Check(t, s.graphs, "w", slices.DeleteFunc(resolveAll(all), func(r *resolve.Resolved) bool {
			return r.Summary.End/1e6 <= horizon.UnixMilli()
		})...)
	}
	check(t, in.handle(t.Context(), recordsOf(all, 0)))
	check(t, in.trim(t.Context()))
	expectTheNewest()

	check(t, s.graphs.RequestRepair(t.Context(), time.Time{}))
	check(t, in.repair(t.Context()))
	expectTheNewest()

	wipe()
	check(t, s.graphs.Verify(t.Context(), map[int32]int64{0: int64(len(all))}))
	check(t, in.repair(t.Context()))
	expectTheNewest()

	if summaries, err := s.tables.SummariesWhere(t.Context(), "w", "1"); err != nil || len(summaries) != len(resolveAll(all)) {
		t.Errorf("ClickHouse has %d units of %d, error %v", len(summaries), len(resolveAll(all)), err)
	}
}

func TestRunIngestsFromKafkaAndRepairsUnasked(t *testing.T) {
	s, all, broker := newStores(t), recordings(t, "w"), stacktest.Kafka(t)
	in := s.ingestor(t, s.graphs)
	in.Kafka = kafka.Config{Brokers: []string{broker.Addr}, User: broker.User, Password: broker.Password, Partitions: 3}
	admin, err := kafka.NewAdmin(in.Kafka, nil)
	check(t, err)
	defer admin.Close()
	check(t, admin.EnsureTopics(t.Context()))
	client, err := in.Kafka.NewClient()
	check(t, err)
	defer client.Close()
	records := append(recordsOf(all, 0), &kgo.Record{Topic: kafka.TopicParsed, Value: []byte("not facts")})
	check(t, kafkatest.Produce(t.Context(), client, records...))
	wipe := s.server(t).snapshot(t, "*")

	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- in.Run(ctx) }()
	defer func() {
		stop()
		check(t, <-stopped)
	}()
	awaitIdle := func() {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
			progress, err := admin.Progress(t.Context())
			check(t, err)
			if progress.Idle && !s.pending(t, len(records)) {
				return
			}
		}
		t.Fatal("not idle after a minute")
	}
	awaitIdle()
	s.expect(t, "w", all)
	wipe()
	awaitIdle()
	s.expect(t, "w", all)
}

func TestTracesThatHaveEndedDoNotPushOthersOutOfTheCache(t *testing.T) {
	c := newCache(1000)
	put := func(name string, ended bool) *unit {
		u := newUnit(store.UnitID{Unit: name})
		u.events, u.ended = 20, ended
		c.put(slices.Values([]*unit{u}))
		return u
	}
	running, goesOn := put("running", false), put("goes on", true)
	c.put(slices.Values([]*unit{c.take(goesOn.id)})) // as for a span that comes after the root
	for i := range 100 {
		put(fmt.Sprint(i), true)
	}
	if c.take(running.id) == nil || c.take(goesOn.id) == nil || c.take(store.UnitID{Unit: "99"}) == nil {
		t.Error("a unit that may still grow was dropped")
	}
	if c.ended.Len() > 6 {
		t.Errorf("%d traces that have ended are held", c.ended.Len())
	}
}
