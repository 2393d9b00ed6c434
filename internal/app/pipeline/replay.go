package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

// Replayer parses stored events again, and has the ingestors bring facts, summaries and the graph in line.
// It is safe for concurrent use.
//
// It writes facts only to the parsed topic, so each unit keeps its one owner and ingest goes on meanwhile. An event
// leaves a unit only once it is known to have gone elsewhere, and stored facts are deleted only once later ones stand
// in for them. So a replay can be interrupted anywhere, and the next one finishes the job.
type Replayer struct {
	Store *store.Store
	Kafka *kafka.Admin
	// Config without session attributes stands for those that the workspace's sessions carry already.
	Config  parsers.Config
	Parsers []parsers.Parser
	// PageSize is the bundles read, and about the kilobytes of facts held, at a time. Default: 1,000.
	PageSize int
}

// eventsPerSend bounds the facts in memory, and how long live facts wait behind the replay's.
const eventsPerSend = 10_000

// job is the replay of one workspace.
type job struct {
	Replayer
	stored   *store.Replay
	refiler  refiler
	progress apitypes.Progress
	report   func(apitypes.Progress)
}

func (r Replayer) newJob(workspace string, report func(apitypes.Progress)) *job {
	r.PageSize = cmp.Or(r.PageSize, 1000)
	return &job{Replayer: r, progress: apitypes.Progress{Workspace: workspace}, report: report}
}

// Run replays the events that a workspace received at or after a time, and returns once both stores show the result.
// It waits for the ingestors, however long they are away.
func (r Replayer) Run(
	ctx context.Context, workspace string, since time.Time, report func(apitypes.Progress),
) (err error) {
	j := r.newJob(workspace, report)
	j.enter(apitypes.ReplayWaiting)
	// Facts from an earlier parser or replay must not arrive after these.
	if err := r.Kafka.CatchUp(ctx); err != nil {
		return err
	}
	if j.stored, err = r.Store.BeginReplay(ctx, workspace, since); err != nil {
		return err
	}
	defer func() {
		cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		if err = errors.Join(err, j.stored.Close(cleanup)); err == nil {
			j.enter(apitypes.ReplayDone)
		}
	}()
	j.progress.Total = j.stored.Events
	if err := j.parse(ctx); err != nil {
		return fmt.Errorf("parse the stored events: %w", err)
	}
	if err := j.settle(ctx); err != nil {
		return fmt.Errorf("remove the earlier facts: %w", err)
	}
	if err := j.stored.DeleteBundles(ctx, j.refiler.replaced); err != nil {
		return fmt.Errorf("remove the earlier copies of events: %w", err)
	}
	return nil
}

func (j *job) enter(phase apitypes.ReplayPhase) {
	j.progress.Phase = phase
	j.report(j.progress)
}

// parse sends the new facts of every event, a page at a time and no faster than the ingestors take them.
func (j *job) parse(ctx context.Context) error {
	if len(j.Config.SessionAttributes) == 0 {
		j.Config.SessionAttributes = j.stored.Attributes
	}
	var placed []store.Placement
	var current *pb.Bundle
	var parsed uint64
	var misfiled bool
	gatherer := facts.Gatherer{
		Chain: parsers.NewChain(j.Config, j.Parsers), Generation: j.stored.Generation,
		Parsed: func(e *event.Event, f *pb.Facts) {
			parsed++
			unit := store.UnitKey(facts.UnitOf(f.Context))
			placed = append(placed, store.Placement{Event: resolve.EventKey(f), Unit: unit})
			if isMisfiled(current, e) {
				misfiled = true
				placed = append(placed, store.Placement{Event: keyAsFiled(current, f), Unit: unit})
			}
		},
	}
	flush := func() error {
		if err := j.refiler.flush(ctx, j.Store); err != nil {
			return err
		}
		if err := errors.Join(j.send(ctx, gatherer.Take()), j.stored.Place(ctx, placed)); err != nil {
			return err
		}
		j.progress.Events, placed = parsed, placed[:0]
		j.enter(apitypes.ReplayParsing)
		return nil
	}
	for {
		found, err := j.stored.NextBundles(ctx, j.PageSize, func(b *pb.Bundle) error {
			current, misfiled = b, false
			if gatherer.Add(b) != nil || (misfiled && j.refiler.add(b) != nil) {
				j.progress.Damaged++
			}
			if len(placed) < eventsPerSend {
				return nil
			}
			return flush()
		})
		if err != nil || !found {
			return err
		}
		if err := flush(); err != nil {
			return err
		}
	}
}

// send returns once the ingestors have stored the facts.
func (j *job) send(ctx context.Context, parsed []facts.Record) error {
	if len(parsed) == 0 {
		return nil
	}
	records := make([]*kgo.Record, len(parsed))
	for i, r := range parsed {
		records[i] = &kgo.Record{Topic: kafka.TopicParsed, Key: r.Key(), Value: r.Encoded}
	}
	return j.Kafka.Ingest(ctx, records)
}
