package analyzer

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app"
	"github.com/synapsee/synapsee/internal/app/alerts"
	"github.com/synapsee/synapsee/internal/app/pipeline"
	"github.com/synapsee/synapsee/internal/app/retention"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/testkit/graphtest"
	"github.com/synapsee/synapsee/internal/testkit/kafkatest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
	"github.com/synapsee/synapsee/internal/testkit/stacktest"
	"github.com/synapsee/synapsee/internal/testkit/storetest"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

const (
	workspace = "w"
	brief     = 150 * time.Millisecond
)

// rig has real engines, which the test writes to as an ingestor would.
type rig struct {
	*testing.T
	broker *kafkatest.Broker
	admin  *kafka.Admin
	store  *store.Store
	traces int
}

func newRig(t *testing.T, partitions int32) *rig {
	t.Parallel()
	r := &rig{T: t, broker: kafkatest.Start(t), store: storetest.Open(t)}
	r.broker.Config.Partitions = partitions
	r.admin = must.Get(kafka.NewAdmin(r.broker.Config, nil))
	t.Cleanup(r.admin.Close)
	must.Succeed(r.admin.EnsureTopics(t.Context()))
	return r
}

func (r *rig) analyzer(quiet time.Duration) *Analyzer {
	log := slog.New(slog.NewTextHandler(r.Output(), nil))
	return must.Get(New(Config{Quiet: quiet, Share: 1, AlertEvery: brief}, Deps{
		App: must.Get(app.New(app.Config{}, r.store, parsers.Config{}, log)), Graph: graphtest.Open(r, graphtest.Config(r)),
		Kafka: r.broker.Config, Admin: r.admin, Log: log,
	}))
}

func (r *rig) start(a *Analyzer) (stop func()) {
	ctx, cancel := context.WithCancel(r.Context())
	stopped := make(chan error)
	go func() { stopped <- a.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		must.Succeed(<-stopped)
	})
	r.Cleanup(stop)
	return stop
}

// started returns once the analyzer's first search is over. The next is a minute away, so it finds nothing for a test.
func (r *rig) started(quiet time.Duration) *Analyzer {
	a := r.analyzer(quiet)
	r.start(a)
	r.awaitState(apitypes.AnalyzerIdle)
	return a
}

// fill adds a trace with a finding to each session.
func (r *rig) fill(ids ...string) {
	var bundles []*pb.Bundle
	for _, id := range ids {
		r.traces++
		bundles = append(bundles, recordstest.Run(workspace, id, r.traces, 3)...)
	}
	storetest.Fill(r, r.store, bundles...)
}

func (r *rig) announce(ids ...string) {
	var records []*kgo.Record
	for _, id := range ids {
		records = append(records, kafka.Session{Workspace: workspace, ID: id}.Changed())
	}
	must.Succeed(r.admin.Produce(r.Context(), records...))
}

func (r *rig) exec(statement string) { must.Succeed(r.store.Conn().Exec(r.Context(), statement)) }

func (r *rig) status() apitypes.AnalyzerStatus {
	return must.Get((&pipeline.Monitor{Kafka: r.admin}).AnalyzerStatus(r.Context()))
}

func (r *rig) awaitState(state string) {
	r.Helper()
	kafkatest.Eventually(r, "the state is "+state, func() bool { return r.status().State == state })
}

// recorded gives the session of each row that was ever inserted and is still there.
func (r *rig) recorded() []string {
	return must.Get(store.Column[string](r.Context(), r.store, "SELECT session FROM records ORDER BY session"))
}

func (r *rig) expectRecords(want ...string) {
	r.Helper()
	r.awaitState(apitypes.AnalyzerIdle)
	slices.Sort(want)
	if diff := cmp.Diff(want, r.recorded()); diff != "" {
		r.Fatalf("records (-want +got):\n%s", diff)
	}
}

// alertOnFailures counts the messages of an alert that each session raises.
func (r *rig) alertOnFailures() *atomic.Int64 {
	alerted := new(atomic.Int64)
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { alerted.Add(1) }))
	r.Cleanup(hook.Close)
	rules := alerts.Rules{Store: r.store, Workspace: workspace}
	rule := apitypes.NewAlert{AlertRule: apitypes.AlertRule{Name: "failures", Failures: 3}, URL: hook.URL}
	must.Succeed(rules.Add(r.Context(), must.Get(rules.Prepare(r.Context(), rule))))
	return alerted
}

func sessionIDs(n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprint("s/", i))
	}
	return ids
}

func TestNeitherAnIngestorsClockNorASlowInsertLosesASession(t *testing.T) {
	r := newRig(t, 1)
	alerted := r.alertOnFailures()
	r.started(brief)

	stampedAt := func(id string, written time.Time) {
		r.fill(id)
		r.exec(fmt.Sprintf(`ALTER TABLE units UPDATE written = fromUnixTimestamp64Milli(%d) WHERE session = '%s'
			SETTINGS mutations_sync = 2`, written.UnixMilli(), id))
		r.announce(id)
	}
	slowInsertBegan := time.Now()
	stampedAt("on time", time.Now())
	r.expectRecords("on time")
	stampedAt("slow insert", slowInsertBegan)
	stampedAt("a minute behind", time.Now().Add(-time.Minute))
	stampedAt("a day ahead", time.Now().Add(24*time.Hour))
	r.expectRecords("on time", "slow insert", "a minute behind", "a day ahead")
	kafkatest.Eventually(t, "each session has raised its alert", func() bool { return alerted.Load() == 4 })
}

func TestCommitsStayBehindTheSessionsThatWait(t *testing.T) {
	r := newRig(t, 1)
	if got := r.status(); got.State != apitypes.AnalyzerNotRunning {
		t.Errorf("before the start: %+v", got)
	}
	a := r.started(time.Hour)
	await := func(waiting, lag int64) {
		t.Helper()
		kafkatest.Eventually(t, fmt.Sprintf("%d sessions wait, at a lag of %d", waiting, lag), func() bool {
			got := r.status()
			return got.State == apitypes.AnalyzerWorking && got.WaitingSessions == waiting && got.Lag == lag
		})
	}
	r.announce(slices.Repeat([]string{"never quiet"}, 5000)...)
	await(1, 1)
	r.announce("quiet")
	r.announce(slices.Repeat([]string{"never quiet"}, 10)...)
	await(2, 11)
	if a.queue.len() != 2 || !must.Get(r.admin.Progress(t.Context())).Idle {
		t.Errorf("%d entries, or the pipeline is not idle while they wait", a.queue.len())
	}
}

func TestABacklogIsReadNoFasterThanItIsAnalysed(t *testing.T) {
	r := newRig(t, 1)
	a := r.analyzer(time.Hour)
	a.queue.limit = 10 * entryBytes
	stop := r.start(a)
	r.awaitState(apitypes.AnalyzerIdle)
	ids := sessionIDs(40)
	r.fill(ids...)
	r.announce(ids[:20]...)
	kafkatest.Eventually(t, "the queue is full", func() bool { return r.status().WaitingSessions == 20 })
	r.announce(ids[20:]...)
	kafkatest.Eventually(t, "the alerter has read all", func() bool {
		commit, _ := must.Get(r.admin.Commits(t.Context(), kafka.GroupAlerter)).Lookup(kafka.TopicChanged, 0)
		return commit.At == 40
	})
	time.Sleep(3 * linger)
	if got := r.status(); a.queue.len() != 20 || got.Lag != 40 {
		t.Errorf("%d entries, and %+v", a.queue.len(), got)
	}
	stop()

	a = r.analyzer(brief)
	a.queue.limit = 10 * entryBytes
	r.start(a)
	r.expectRecords(ids...)
	r.fill("later")
	r.announce("later")
	r.expectRecords(append(ids, "later")...)
}

func TestWhatWasNeverAnnouncedOrCameWhileAnalysisWasOffIsFound(t *testing.T) {
	r := newRig(t, 5)
	stop := r.start(r.analyzer(0))
	r.fill("while off")
	r.announce("while off")
	kafkatest.Eventually(t, "the record is dropped", func() bool {
		got := r.status()
		return got.State == apitypes.AnalyzerOff && got.Lag == 0
	})
	stop()
	ids := sessionIDs(30)
	r.fill(ids...)
	a := r.analyzer(brief)
	a.queue.limit = 20 * entryBytes // so that the search has to wait for room
	r.start(a)
	r.expectRecords(append(ids, "while off")...)
}

func TestTheSearchKnowsEachSessionsPartition(t *testing.T) {
	r := newRig(t, 5)
	partitionOf := must.Get(r.admin.ChangedPartitioner(t.Context()))
	for _, id := range sessionIDs(30) {
		session := kafka.Session{Workspace: workspace, ID: id}
		record := session.Changed()
		must.Succeed(r.admin.Produce(t.Context(), record))
		if got := partitionOf(session); got != record.Partition {
			t.Errorf("%s went to the partition %d, and not to %d", id, record.Partition, got)
		}
	}
}

func TestAShorterRetentionAppliesAtOnceAndExpiredRecordsStayAway(t *testing.T) {
	r := newRig(t, 1)
	r.fill("old")
	stop := r.start(r.analyzer(brief))
	r.expectRecords("old")
	r.exec("ALTER TABLE units UPDATE received = now() - INTERVAL 3 DAY WHERE 1 SETTINGS mutations_sync = 2")
	r.exec("ALTER TABLE records UPDATE created = now() - INTERVAL 3 DAY WHERE 1 SETTINGS mutations_sync = 2")
	shorter := apitypes.Settings{RecordRetentionDays: new(1)}
	must.Succeed(retention.SettingsTable{Store: r.store}.Change(t.Context(), workspace, shorter))
	r.announce("")
	kafkatest.Eventually(t, "the record has expired", func() bool { return len(r.recorded()) == 0 })
	stop()

	r.fill("new")
	r.start(r.analyzer(brief))
	kafkatest.Eventually(t, "the search has found a session", func() bool { return len(r.recorded()) > 0 })
	r.expectRecords("new")
}

func TestAnalysisWaitsForThePipeline(t *testing.T) {
	r := newRig(t, 1)
	a := r.started(brief)
	must.Succeed(r.admin.Produce(t.Context(), &kgo.Record{Topic: kafka.TopicParsed}))
	r.fill("s")
	r.announce("s")
	kafkatest.Eventually(t, "the session is overdue", func() bool { return a.queue.overdue(time.Now()) > time.Second })
	if got := r.recorded(); len(got) > 0 {
		t.Fatalf("%q was analysed while the ingestor was behind", got)
	}
	var done kadm.Offsets
	done.AddOffset(kafka.TopicParsed, 0, 1, -1)
	must.Succeed(kadm.NewClient(r.broker.Client()).CommitAllOffsets(t.Context(), kafka.GroupIngestor, done))
	r.expectRecords("s")
}

func TestARecordThatNamesNoSessionIsADeadLetter(t *testing.T) {
	r := newRig(t, 1)
	r.started(brief)
	must.Succeed(r.admin.Produce(t.Context(), &kgo.Record{Topic: kafka.TopicChanged, Key: []byte("noise")}))
	r.fill("s")
	r.announce("gone", "s")
	r.expectRecords("s")
	if letters := r.broker.Records(kafka.TopicDead); len(letters) != 1 {
		t.Errorf("%d dead letters", len(letters))
	}
}

func TestADamagedSessionStopsNeitherRecordsNorAlerts(t *testing.T) {
	r := newRig(t, 1)
	alerted := r.alertOnFailures()
	r.started(brief)
	r.fill("damaged", "sound")
	r.exec("ALTER TABLE units UPDATE summary = 'x' WHERE session = 'damaged' SETTINGS mutations_sync = 2")
	r.announce("damaged", "sound")
	kafkatest.Eventually(t, "the other has its record and its alert", func() bool {
		return slices.Equal(r.recorded(), []string{"sound"}) && alerted.Load() == 1
	})
}
