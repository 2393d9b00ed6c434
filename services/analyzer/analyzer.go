// Package analyzer does all that happens unasked on the read side: analysis, alerts and the upkeep of the stores.
//
// It reads the changed topic under two consumer groups. One holds each session until it has gone quiet and has its
// record, and commits only behind those that wait. The other checks thresholds at once, so that a backlog of analysis
// delays no alert. Quiet is measured on this process's clock alone, from when it read the session's latest record.
package analyzer

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/internal/app"
	"github.com/synapsee/synapsee/internal/app/alerts"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/pipeline"
	"github.com/synapsee/synapsee/internal/app/retention"
	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/parsers"
)

const (
	// linger is short, since a session whose record waits unread looks quiet.
	linger = 100 * time.Millisecond
	// Each is some 10,000 records of the changed topic.
	batchBytes, fetchBytes = 512 << 10, 128 << 10
)

// Config holds the analyzer's own settings.
type Config struct {
	Quiet      time.Duration `name:"analyze-after" default:"30s" help:"Analyse a session once nothing has come for it for this long. 0 turns that off."`
	Share      float64       `name:"analyze-share" default:"0.25" help:"Share of the time that automatic analysis may work, on one core; it pauses for the rest."`
	WithModel  bool          `name:"analyze-with-model" help:"Have the model audit the riskiest runs and a random sample unasked, within the day's tokens."`
	AlertEvery time.Duration `name:"alert-every" default:"5s" help:"How often to look for events that alerts tell of, and to send them. 0 turns that off."`
}

// Deps are what the analyzer works with. The store must be migrated, and the topics must exist.
type Deps struct {
	App   *app.App
	Graph *graph.DB
	Kafka kafka.Config
	// Admin must have been given the source topics.
	Admin *kafka.Admin
	// Swept is for retention.Deleter, and may be nil.
	Swept    func(ctx context.Context, workspace string) error
	Log      *slog.Logger          // slog's default if nil
	Registry prometheus.Registerer // may be nil
}

// Analyzer is one member of the analyzers' consumer groups.
type Analyzer struct {
	Deps
	cfg Config
	log *slog.Logger

	queue    *queue
	bulk     *findings.Bulk
	pacer    *pacer
	outcomes *prometheus.CounterVec
	search   searchSchedule
	audits   audits

	alerts                    *alerts.Watcher
	alertsDue, settingsChange ops.Wake
}

// New checks the settings. It reaches no store.
func New(cfg Config, deps Deps) (*Analyzer, error) {
	switch {
	case cfg.Quiet < 0 || cfg.AlertEvery < 0:
		return nil, errors.New("--analyze-after and --alert-every must not be negative")
	case cfg.Share < 0 || cfg.Share > 1 || cfg.Share == 0 && cfg.Quiet > 0:
		return nil, errors.New("--analyze-share must be above 0 and at most 1")
	case cfg.WithModel && deps.App.Model == nil:
		return nil, errors.New("--analyze-with-model needs --model")
	}
	a := &Analyzer{
		Deps: deps, cfg: cfg, log: cmp.Or(deps.Log, slog.Default()).With("stage", kafka.StageName(kafka.GroupAnalyzer)),
		queue: newQueue(cfg.Quiet), pacer: &pacer{share: cfg.Share, catchUp: deps.Admin.CatchUp},
		alertsDue: ops.NewWake(), settingsChange: ops.NewWake(),
	}
	a.alerts = &alerts.Watcher{Store: a.App.Store, Sessions: a.App.Sessions, Prices: a.App.Prices, Log: a.log}
	a.bulk = a.App.Records.NewBulk(findings.BulkOptions{
		Quiet: cfg.Quiet, Timeout: sessionTimeout, Pause: a.pacer.pauseIfOwed,
	})
	a.registerMetrics()
	return a, nil
}

func (a *Analyzer) registerMetrics() {
	factory := promauto.With(a.Registry)
	a.outcomes = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "synapsee_analyzer_sessions_total", Help: "Quiet sessions that were looked at, by what became of them.",
	}, []string{"outcome"})
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "synapsee_analyzer_waiting_sessions", Help: "Sessions that wait to go quiet, or for their turn.",
	}, func() float64 { return float64(a.queue.len()) })
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "synapsee_analyzer_overdue_seconds", Help: "The longest that a quiet session has waited for its turn.",
	}, func() float64 { return a.queue.overdue(time.Now()).Seconds() })
}

// Run works until ctx ends. It waits out every outage.
func (a *Analyzer) Run(ctx context.Context) error {
	defer a.alerts.Wait()
	group, ctx := errgroup.WithContext(ctx)
	alertLinger := min(cmp.Or(a.cfg.AlertEvery, longestAlertLinger), longestAlertLinger)
	for _, loop := range []*kafka.Loop{
		{Group: kafka.GroupAnalyzer, Linger: linger, Handle: a.enqueue, Holder: a.queue},
		{Group: kafka.GroupAlerter, Linger: alertLinger, Handle: a.alert},
	} {
		loop.Kafka, loop.Topics = a.Kafka, []string{kafka.TopicChanged}
		loop.MaxBytes, loop.FetchBytes = batchBytes, fetchBytes
		loop.Log, loop.Registry = a.Log, a.Registry
		group.Go(func() error { return loop.Run(ctx) })
	}
	for _, chore := range a.chores() {
		group.Go(func() error {
			chore.Run(ctx, a.log)
			return nil
		})
	}
	group.Go(func() error {
		a.bulk.AskQuestions(ctx)
		return nil
	})
	return group.Wait()
}

// chores lists the background work. Any number of analyzers may do each at once.
func (a *Analyzer) chores() []ops.Chore {
	deleter := retention.Deleter{Store: a.App.Store, Graph: a.Graph, Kafka: a.Admin, Swept: a.Swept}
	replayer := pipeline.Replayer{
		Store: a.App.Store, Kafka: a.Admin, Config: a.App.Loader.Parsers, Parsers: parsers.Builtin(),
	}
	chores := []ops.Chore{
		{Name: "look for what Kafka lost", Every: time.Minute, Do: now(replayer.MendKafkaLoss)},
		{Name: "finish deletions", Every: 15 * time.Second, Do: now(deleter.Finish)},
		{Name: "apply retention", Every: time.Hour, Wake: a.settingsChange, Do: now(deleter.Expire)},
		{Name: "forget old tombstones", Every: time.Hour, Do: now(deleter.Forget)},
		{Name: "check the newest parts", Every: time.Hour, Do: a.App.Store.CheckNewest},
		{Name: "look for broken parts", Every: 15 * time.Second, Do: a.App.Store.NoteBrokenParts},
		{Name: "tidy the inbox", Every: 5 * time.Minute, Do: now(a.App.Inbox.Tidy)},
		a.detailsChore(),
		a.totalsChore(),
	}
	if a.cfg.AlertEvery > 0 {
		chores = append(chores,
			ops.Chore{Name: "look for alerts", Every: a.cfg.AlertEvery, Wake: a.alertsDue, Do: now(a.alerts.Round)})
	}
	if a.cfg.Quiet > 0 {
		chores = append(chores,
			ops.Chore{Name: "analyse quiet sessions", Every: min(a.cfg.Quiet/3, time.Minute), Do: a.analyzeDue},
			ops.Chore{Name: "learn from outcomes", Every: min(a.cfg.Quiet/2, time.Minute), Do: a.learn},
			ops.Chore{Name: "find unanalysed sessions", Every: firstSearchGap, Wake: a.queue.assigned, Do: a.searchIfDue})
	}
	if a.cfg.Quiet > 0 && a.cfg.WithModel {
		chores = append(chores, ops.Chore{Name: "audit runs", Every: min(a.cfg.Quiet, time.Minute), Do: a.audit})
	}
	return chores
}

func now(do func(context.Context, time.Time) error) func(context.Context) error {
	return func(ctx context.Context) error { return do(ctx, time.Now()) }
}

var errNoSession = errors.New("the key names no session")

// enqueue hands the records to the queue.
func (a *Analyzer) enqueue(_ context.Context, records []*kgo.Record) error {
	var rejects kafka.Rejects
	read := time.Now()
	for _, record := range records {
		session, valid := kafka.ChangedSession(record)
		switch {
		case !valid:
			rejects.Add(record, errNoSession)
		case session.ID != "" && a.cfg.Quiet > 0:
			a.queue.changed(session, record.Partition, record.Offset, read)
		}
	}
	return rejects.Err()
}
