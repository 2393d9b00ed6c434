package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/pipeline"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/testkit/graphtest"
	"github.com/synapsee/synapsee/internal/testkit/kafkatest"
	"github.com/synapsee/synapsee/internal/testkit/stacktest"
	"github.com/synapsee/synapsee/internal/testkit/storetest"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/proto/pb"
	"github.com/synapsee/synapsee/services/ingestor"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

// lumper is a poor parser, which puts every event in one unit.
type lumper struct{}

func (lumper) Name() string                       { return "lumper" }
func (lumper) Content(*event.Event) parse.Content { return parse.Content{} }
func (lumper) Parse(_ *event.Event, out *pb.Facts) error {
	out.Context.Session, out.Context.SessionIsUnit = "everything", true
	out.Tool = &pb.ToolCall{Name: "wrong"}
	return nil
}

var (
	poor  = []parsers.Parser{lumper{}}
	good  = parsers.Builtin()
	then  = time.Now().Add(-48 * time.Hour)
	today = time.Now().Add(-time.Hour)
)

const workspace = "acme"

// rig is an ingestor on engines of the test's own.
type rig struct {
	*testing.T
	tables *store.Store
	graphs *graph.DB
	admin  *kafka.Admin
}

func newRig(t *testing.T) rig {
	t.Parallel()
	broker := kafkatest.Start(t)
	broker.Config.Partitions = 2
	r := rig{T: t, tables: storetest.Open(t), graphs: graphtest.Open(t, graphtest.Config(t))}
	var err error
	r.admin, err = kafka.NewAdmin(broker.Config, nil)
	r.check(err)
	t.Cleanup(r.admin.Close)
	r.check(r.admin.EnsureTopics(t.Context()))
	in, err := ingestor.New(ingestor.Config{Linger: time.Millisecond, CacheEvents: 200, GraphMemory: 256},
		ingestor.Deps{Kafka: broker.Config, Store: r.tables, Graph: r.graphs, Log: slog.New(slog.NewTextHandler(t.Output(), nil))})
	r.check(err)
	var running sync.WaitGroup
	running.Go(func() { _ = in.Run(t.Context()) }) // the settings are sound
	t.Cleanup(running.Wait)
	return r
}

func (r rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) bundles(workspace string, received time.Time, cases ...string) (bundles []*pb.Bundle) {
	for _, name := range cases {
		for _, b := range parsertest.Named(r, name).Bundles(r, workspace) {
			b.Received, bundles = received.UnixNano(), append(bundles, b)
		}
	}
	return bundles
}

// parsed is some events as some parsers read them.
type parsed struct {
	with    []parsers.Parser
	bundles []*pb.Bundle
}

var config = parsers.Config{SessionAttributes: []string{"telemetry.sdk.language"}}

func (r rig) facts(p parsed) []facts.Record {
	gatherer := facts.Gatherer{Chain: parsers.NewChain(config, p.with)}
	for _, b := range p.bundles {
		r.check(gatherer.Add(b))
	}
	return gatherer.Take()
}

// ingest does what the decoder and the parser would.
func (r rig) ingest(p parsed) {
	r.check(r.tables.InsertBundles(r.Context(), p.bundles))
	r.ingestFacts(p)
}

func (r rig) ingestFacts(p parsed) {
	var records []*kgo.Record
	for _, f := range r.facts(p) {
		records = append(records, &kgo.Record{Topic: kafka.TopicParsed, Key: f.Key(), Value: f.Encoded})
	}
	r.check(r.admin.Ingest(r.Context(), records))
}

// replayer is not told of the session attribute, which must survive all the same.
func (r rig) replayer(with []parsers.Parser) pipeline.Replayer {
	return pipeline.Replayer{Store: r.tables, Kafka: r.admin, Parsers: with, PageSize: 8}
}

func (r rig) replay(with []parsers.Parser, since time.Time) (last apitypes.Progress) {
	r.Helper()
	r.check(r.replayer(with).Run(r.Context(), workspace, since, func(p apitypes.Progress) { last = p }))
	return last
}

// expect compares both stores with what those readings give at one go.
func (r rig) expect(workspace string, readings ...parsed) {
	r.Helper()
	batches := map[string][]*pb.UnitFacts{}
	for _, p := range readings {
		for _, record := range r.facts(p) {
			batch, err := facts.Decode(record.Encoded)
			r.check(err)
			batches[batch.Unit] = append(batches[batch.Unit], batch)
		}
	}
	var units []*resolve.Resolved
	want, got := map[string]resolve.Summary{}, map[string]resolve.Summary{}
	for name := range batches {
		unit := resolve.Explain(name, batches[name]...)
		units, want[name] = append(units, unit), unit.Summary
	}
	summaries, err := r.tables.SummariesWhere(r.Context(), workspace, "1")
	r.check(err)
	for _, s := range summaries {
		if s.Events > 0 || s.Session != "" || s.Active {
			got[s.Unit] = s.Summary
		}
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		r.Fatalf("summaries (-want +got):\n%s", diff)
	}
	graphtest.Check(r, r.graphs, workspace, units...)
}

func (r rig) number(query string) (n uint64) {
	r.Helper()
	r.check(r.tables.Conn().QueryRow(r.Context(), query).Scan(&n))
	return n
}

func (r rig) expectOneGeneration() {
	r.Helper()
	// Hidden rows count too, since they take disk.
	if n := r.number("SELECT uniqExact(generation) FROM steps WHERE workspace = 'acme' SETTINGS apply_deleted_mask = 0"); n != 1 {
		r.Errorf("steps of %d generations are left", n)
	}
	if n := r.number("SELECT count() FROM replayed"); n != 0 {
		r.Errorf("%d placements are left", n)
	}
}

var cases = []string{"adk/transfer", "langgraph/supervisor-openinference", "claudecode/subagents", "claudecode/default-settings"}

func TestEventsMoveBetweenUnitsAndBack(t *testing.T) {
	r := newRig(t)
	all, others := r.bundles(workspace, then, cases...), r.bundles("other", then, cases[0])
	r.ingest(parsed{poor, all})
	r.ingest(parsed{poor, others})
	for _, with := range [][]parsers.Parser{good, poor, good} {
		p := r.replay(with, time.Time{})
		if p.Phase != apitypes.ReplayDone || p.Events == 0 || p.Events != p.Total || p.Moved != p.Events {
			t.Errorf("every event should have moved: %+v", p)
		}
		r.expect(workspace, parsed{with, all})
		r.expectOneGeneration()
	}
	r.expect("other", parsed{poor, others})
	if n := r.number("SELECT countIf(received > now() - INTERVAL 1 DAY) FROM units FINAL"); n != 0 {
		t.Errorf("%d old units look new", n)
	}

	// The graph is rebuilt from what is left.
	r.check(r.graphs.DeleteWorkspace(t.Context(), workspace))
	r.check(r.graphs.RequestRepair(t.Context(), time.Time{}))
	kafkatest.Eventually(t, "the graph is repaired", func() bool {
		health, err := r.graphs.Health(t.Context(), workspace, 0)
		return err == nil && !health.Behind
	})
	r.expect(workspace, parsed{good, all})
}

// bySentTrace packs a case as a version did that knew nothing of where its runtime names the session.
func (r rig) bySentTrace(name string) (bundles []*pb.Bundle) {
	var builder bundle.Builder
	for _, e := range parsertest.Events(parsertest.Named(r, name).Requests(r)...) {
		plain := event.Event{}
		plain.Read(e.Kind, &event.Origin{Topic: e.Topic, Scope: e.Scope, Resource: e.Resource, Raw: e.Raw}, e.OTLP)
		plain.ID = e.ID
		builder.AddEdited(workspace, then.UnixNano(), &plain)
	}
	builder.Flush(func(b *pb.Bundle) { bundles = append(bundles, b.CloneVT()) })
	return bundles
}

func TestEventsThatLieUnderAnotherTraceOrSessionAreFiledAgain(t *testing.T) {
	r := newRig(t)
	names := []string{"codex/commands", "geminicli/tools", "claudecode/logs-no-session-id"}
	var old []*pb.Bundle
	for _, name := range names {
		old = append(old, r.bySentTrace(name)...)
	}
	r.check(r.tables.InsertBundles(r.Context(), old))
	var records []*kgo.Record
	for _, b := range old {
		gatherer := facts.Gatherer{Chain: parsers.NewChain(config, nil), Parsed: func(_ *event.Event, f *pb.Facts) {
			f.Context.TraceId, f.Context.Session, f.Context.SessionIsUnit = slices.Clone(b.TraceId), b.Session, false
			f.Tool = &pb.ToolCall{Name: "wrong"}
		}}
		r.check(gatherer.Add(b))
		for _, f := range gatherer.Take() {
			records = append(records, &kgo.Record{Topic: kafka.TopicParsed, Key: f.Key(), Value: f.Encoded})
		}
	}
	r.check(r.admin.Ingest(r.Context(), records))
	inPlace := r.bundles(workspace, then, "adk/python-transfer-built-in")
	r.ingest(parsed{good, inPlace})

	r.replay(good, time.Time{})
	want := append(r.bundles(workspace, then, names...), inPlace...)
	r.expect(workspace, parsed{good, want})
	left := map[string]int{}
	for _, b := range want {
		if event.Kind(b.Signal) != event.Point {
			left[fmt.Sprintf("%x %s", b.TraceId, b.Session)] += int(b.Events)
		}
	}
	takeOff := func(b *pb.Bundle) error {
		left[fmt.Sprintf("%x %s", b.TraceId, b.Session)] -= int(b.Events)
		return nil
	}
	r.check(r.tables.EachBundleWhere(r.Context(), "WHERE signal != ?", []any{uint8(event.Point)}, takeOff))
	for place, events := range left {
		if events != 0 {
			t.Errorf("the store lacks %d events under %q", events, place)
		}
	}
}

func TestWhatIsNotReplayedStaysAsItWas(t *testing.T) {
	r := newRig(t)
	old, recent := r.bundles(workspace, then, cases[0]), r.bundles(workspace, today, cases[1], cases[2])
	unstored := r.bundles(workspace, today, cases[3]) // the raw writer has yet to get to these
	r.ingest(parsed{poor, append(old, recent...)})
	r.ingestFacts(parsed{poor, unstored})
	r.replay(good, today.Add(-time.Minute))
	r.expect(workspace, parsed{poor, old}, parsed{good, recent}, parsed{poor, unstored})
	r.expectOneGeneration()
}

func TestAnInterruptedReplayIsFinishedByTheNext(t *testing.T) {
	r := newRig(t)
	all := r.bundles(workspace, then, cases...)
	r.ingest(parsed{poor, all})
	for _, phase := range []apitypes.ReplayPhase{apitypes.ReplayParsing, apitypes.ReplaySettling} {
		ctx, interrupt := context.WithCancel(t.Context())
		reports := 0
		err := r.replayer(good).Run(ctx, workspace, time.Time{}, func(p apitypes.Progress) {
			if p.Phase == phase {
				if reports++; reports == 2 {
					interrupt()
				}
			}
		})
		if interrupt(); !errors.Is(err, context.Canceled) {
			t.Fatalf("interrupted while %s: %v", phase, err)
		}
	}
	r.replay(good, time.Time{})
	r.expect(workspace, parsed{good, all})
	r.expectOneGeneration()
}

func TestIngestGoesOnDuringAndAfterAReplay(t *testing.T) {
	r := newRig(t)
	all := r.bundles(workspace, then, "claudecode/subagents", "claudecode/with-traces", "claudecode/resume", "adk/transfer")
	var first, later []*pb.Bundle
	for i, b := range all {
		if i%2 == 0 {
			first = append(first, b)
		} else {
			later = append(later, b)
		}
	}
	r.ingest(parsed{good, first})
	r.check(r.replayer(good).Run(t.Context(), workspace, time.Time{}, func(apitypes.Progress) {
		if len(later) > 2 {
			r.ingest(parsed{good, later[:1]})
			later = later[1:]
		}
	}))
	// A repair skips a unit whose revision the graph has, so every new event must raise it.
	const uncounted = "SELECT countIf(bitAnd(revision, 0xffffffff) != events) FROM units FINAL"
	r.ingest(parsed{good, later})
	if n := r.number(uncounted); n != 0 {
		t.Errorf("the revisions of %d units do not count all their events", n)
	}
	r.expect(workspace, parsed{good, all})
}
