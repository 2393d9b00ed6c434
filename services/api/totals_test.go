package api_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/synapsee/synapsee/internal/app/totals"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/services/api"
)

const minuteMS, hourMS, dayMS = 60_000, 3_600_000, 86_400_000

// errand is a trace in which a lead hands work to a helper, who calls a model and, some time later, a tool.
type errand struct {
	id, at, lasts         int
	session, helper, user string
	fails                 bool
}

func (e errand) spans() []*trace.Span {
	span := func(id, parent, from int, operation string, attrs ...any) *trace.Span {
		attrs = append(attrs, "gen_ai.operation.name", operation)
		return eventtest.Span(e.id, id, parent, operation, e.at+from, e.at+e.lasts+100-id, attrs...)
	}
	helper := span(2, 1, 10, "invoke_agent", "gen_ai.agent.name", e.helper)
	tool := span(4, 2, e.lasts, "execute_tool", "gen_ai.tool.name", "tool of "+e.helper)
	if e.fails {
		helper, tool = eventtest.Failed(helper, "no"), eventtest.Failed(tool, "no")
	}
	return []*trace.Span{
		span(1, 0, 0, "invoke_agent", "gen_ai.agent.name", "lead", "session.id", e.session, "user.id", e.user),
		helper, tool,
		span(3, 2, 20, "chat", "gen_ai.request.model", []string{"gemini-2.5-flash-lite", "home-made"}[e.id%5/4],
			"gen_ai.usage.input_tokens", e.id%7*33_333, "gen_ai.usage.cache_read.input_tokens", e.id%7),
	}
}

func (e errand) request(spans ...*trace.Span) otlp.Request {
	return eventtest.From{Service: fmt.Sprint("shop", e.id%2), Scope: "genai"}.Spans(spans...)
}

func (e errand) whole() otlp.Request { return e.request(e.spans()...) }

// errands take three days, in sessions of which some last minutes and some days.
func errands() (requests []otlp.Request) {
	random := rand.New(rand.NewPCG(3, 4))
	for session := range 60 {
		at := random.IntN(3 * dayMS)
		for turn := range 1 + session%3 {
			e := errand{
				id: 1 + 4*session + turn, at: at, lasts: 30 + random.IntN(1+session%4*20*minuteMS), session: fmt.Sprint("s", session),
				helper: fmt.Sprint("helper", random.IntN(3)), user: fmt.Sprint("user", session%5), fails: random.IntN(4) == 0,
			}
			requests = append(requests, e.whole())
			at += random.IntN([]int{minuteMS, minuteMS, hourMS, minuteMS, dayMS}[session%5])
		}
	}
	return requests
}

// twins are two stores with the same events, of which only one keeps totals.
type twins struct {
	kept, plain fixture
	// expired says that the graph has lost runs which the network keeps.
	expired bool
}

func (w twins) both(do func(fixture)) {
	var group sync.WaitGroup
	group.Go(func() { do(w.kept) })
	do(w.plain)
	group.Wait()
}

func (w twins) send(requests ...otlp.Request) { w.both(func(f fixture) { f.send(requests...) }) }

func (f fixture) addUp() {
	f.Helper()
	keeper := totals.Keeper{Store: f.deps.Store, Least: 1}
	if err := keeper.Update(f.Context(), time.Now()); err != nil {
		f.Fatal(err)
	}
}

func (f fixture) count(query string, args ...any) uint64 {
	f.Helper()
	return must.Get(store.Column[uint64](f.Context(), f.deps.Store, query, args...))[0]
}

// unsummed counts the units with steps that a report over all time reads one by one.
func (f fixture) unsummed() (units uint64) {
	f.Helper()
	err := totals.Read(f.Context(), f.deps.Store, f.workspace, time.Time{}, time.Time{}, func(plan totals.Plan) error {
		rest := plan.Rest()
		units = f.count("SELECT count() FROM units FINAL WHERE notEmpty(agents) AND "+rest.SQL, rest.Args...)
		return nil
	})
	if err != nil {
		f.Fatal(err)
	}
	return units
}

// agree compares some reports over a range, and the network also with the graph's.
func (w twins) agree(when string, from, to time.Time, paths ...string) {
	w.kept.Helper()
	bounds := ""
	if !from.IsZero() {
		bounds = "&" + rangeOf(from, to)
	}
	for _, path := range append(paths, "/network?", "/agents?", "/usage?group_by=person,model") {
		if diff := cmp.Diff(get[any](w.plain, path+bounds), get[any](w.kept, path+bounds)); diff != "" {
			w.kept.Fatalf("%s, %s%s (-units +totals):\n%s", when, path, bounds, diff)
		}
	}
	if !w.expired {
		w.kept.agreesWithGraph(bounds, graph.Filter{From: from, To: to})
	}
}

// settle checks the answers while the totals are out of date, and once they hold everything again.
func (w twins) settle(after string) {
	w.kept.Helper()
	w.agree("right after "+after, time.Time{}, time.Time{})
	w.agree("right after "+after, moment(5*hourMS+7*minuteMS), moment(62*hourMS+minuteMS))
	w.kept.addUp()
	if units := w.kept.unsummed(); units > 0 {
		w.kept.Fatalf("after %s, %d units are in no sound batch", after, units)
	}
	w.agree("once added up after "+after, time.Time{}, time.Time{})
}

func newTwins(t *testing.T) twins {
	w := twins{kept: newFixture(t), plain: newFixture(t)}
	w.send(errands()...)
	w.kept.addUp()
	if units := w.kept.unsummed(); units > 0 || w.plain.unsummed() != 120 {
		t.Fatalf("%d units are in no batch", units)
	}
	return w
}

func TestTotalsGiveTheSameAnswersForAnyRangeAndFilter(t *testing.T) {
	t.Parallel()
	w := newTwins(t)
	midnight := moment(dayMS).Truncate(24 * time.Hour)
	for _, bounds := range [][2]time.Time{
		{},
		{midnight, midnight.AddDate(0, 0, 1)},
		{midnight.Add(-5 * time.Hour), midnight.Add(31 * time.Hour)},
		{midnight.Add(-317 * time.Minute), midnight.Add(1777 * time.Minute)},
		{midnight.Add(time.Millisecond), midnight.Add(48*time.Hour - time.Millisecond)},
		{midnight.Add(10 * time.Minute), midnight.Add(50 * time.Minute)},
	} {
		w.agree("at rest", bounds[0], bounds[1],
			"/network?agent=helper1", "/network?service=shop0&runtime=genai", "/tools?", "/tools?interval=hour&service=shop1",
			"/agents?interval=hour&agent=helper2", "/usage?group_by=agent,day,runtime&model=home-made",
			"/usage?group_by=hour&user=user1", "/usage?group_by=person,agent")
	}
}

func TestTotalsFollowWhatChanges(t *testing.T) {
	t.Parallel()
	w := newTwins(t)

	w.send(errands()[:3]...)
	if units := w.kept.unsummed(); units == 0 || units > 100 {
		t.Errorf("after a repeat, %d of 120 units are read one by one", units)
	}
	w.settle("a repeat")

	w.send(errand{id: 1001, at: 9 * dayMS, lasts: 30, session: "s3", helper: "newcomer", fails: true}.whole())
	w.settle("a session went on days later with another agent")

	late := errand{id: 1003, at: 30 * hourMS, lasts: 30, session: "s6", helper: "helper0"}
	w.send(late.request(late.spans()[1:]...))
	w.settle("a trace came without its root")
	w.send(late.request(late.spans()[0]))
	w.settle("the root moved it to an old session")

	late.at += 20 * dayMS
	w.send(late.whole())
	w.settle("its spans were replaced by later ones")

	w.both(func(f fixture) { call[any](f, http.MethodDelete, "/users/user2/sessions", nil) })
	if rows := w.kept.count("SELECT count() FROM usage_totals WHERE user = 'user2'"); rows > 0 {
		t.Errorf("%d totals name a deleted user", rows)
	}
	w.settle("a deletion")

	if err := w.kept.deps.Store.Conn().Exec(t.Context(), "TRUNCATE TABLE network_totals"); err != nil {
		t.Fatal(err)
	}
	if err := w.kept.deps.Store.InsertRows(t.Context(), "damaged_parts (of_table, part)", []any{"network_totals", "all_1_1_0"}); err != nil {
		t.Fatal(err)
	}
	w.settle("a part was lost")

	w.both(func(f fixture) { f.load("claudecode/subagents") })
	w.settle("a session that is a unit came")
	before := get[api.NetworkView](w.kept, "/network").Network
	w.both(func(f fixture) {
		call[any](f, http.MethodPatch, "/settings", map[string]any{"event_retention_days": 1})
		f.expire(time.Now().Add(24*time.Hour + 2*time.Second))
	})
	w.expired = true
	w.settle("retention")
	after := get[api.NetworkView](w.kept, "/network").Network
	if diff := cmp.Diff(before, after); diff != "" || w.kept.count("SELECT count() FROM steps") > 0 {
		t.Errorf("retention left the facts, or changed the network:\n%s", diff)
	}

	call[any](w.kept, http.MethodDelete, "/workspace?confirm="+w.kept.workspace, nil)
	w.kept.addUp()
	for _, table := range []string{"total_states", "total_units", "usage_totals", "network_totals", "composition_totals"} {
		if rows := w.kept.count("SELECT count() FROM " + table); rows > 0 {
			t.Errorf("%s has %d rows of a deleted workspace", table, rows)
		}
	}
}

func TestTotalsLeaveASessionWholeUntilItIsQuiet(t *testing.T) {
	t.Parallel()
	w := newTwins(t)
	keeper := totals.Keeper{Store: w.kept.deps.Store, Least: 1}
	earlier := time.Now()
	w.send(errand{id: 1001, at: 2 * dayMS, lasts: 30, session: "s2", helper: "newcomer"}.whole())
	if err := keeper.Update(t.Context(), earlier); err != nil {
		t.Fatal(err)
	}
	if units := w.kept.unsummed(); units != 4 {
		t.Errorf("%d units are read one by one, want the session's 4", units)
	}
	w.settle("a session was left out")
}

func TestTheAuditFindsAUnitThatCameWithAnOldTime(t *testing.T) {
	t.Parallel()
	w := newTwins(t)
	late := unit(1, "s1", 0, spends("ada", "red", "gpt-4o", 1e6))
	late.Written = time.Now().Add(-time.Hour)
	w.both(func(f fixture) { f.summarize(late) })
	keeper := totals.Keeper{Store: w.kept.deps.Store, Least: 1}
	if err := keeper.Update(t.Context(), time.Now().Add(time.Hour)); err != nil {
		t.Fatal(err)
	}
	w.agree("after the audit", time.Time{}, time.Time{})
}

func TestKeepersMayWorkAtOnce(t *testing.T) {
	t.Parallel()
	w := twins{kept: newFixture(t), plain: newFixture(t)}
	for some := range slices.Chunk(errands(), 40) {
		w.send(some...)
		var keepers sync.WaitGroup
		for range 3 {
			keepers.Go(func() {
				keeper := totals.Keeper{Store: w.kept.deps.Store, Least: 1}
				if err := keeper.Update(t.Context(), time.Now()); err != nil {
					t.Error(err)
				}
			})
		}
		w.agree("while they work", time.Time{}, time.Time{})
		keepers.Wait()
		w.agree("afterwards", time.Time{}, time.Time{})
	}
	if units := w.kept.unsummed(); units > 0 {
		t.Errorf("%d units are in no batch", units)
	}
}

func TestAReadStartsAgainIfItsPlanWentStale(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.send(errands()...)
	f.addUp()
	var rests []store.Condition
	err := totals.Read(t.Context(), f.deps.Store, f.workspace, time.Time{}, time.Time{}, func(plan totals.Plan) error {
		rests = append(rests, plan.Rest())
		f.send(errands()[0])
		return nil
	})
	if err != nil || len(rests) != 2 || cmp.Equal(rests[0], rests[1]) {
		t.Errorf("read %d times, with the error %v", len(rests), err)
	}
}
