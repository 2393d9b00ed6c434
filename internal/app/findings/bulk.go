package findings

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/details"
	"github.com/synapsee/synapsee/internal/app/review"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	// loadBytes is how many bytes of packed events one query should give. At three times as many, it is split.
	loadBytes = 16 << 20
	// A load's records are saved early if they hold this much evidence, or have waited this long for a model.
	saveBytes, saveAfter = 8 << 20, 15 * time.Second
	// rememberedAtMost bounds what a Bulk keeps about services, and about sessions that cannot be analysed.
	rememberedAtMost = 10_000
	// When more sessions than this cannot be read in one call, the fault is most likely ClickHouse's.
	unreadAtMost = 10
)

var (
	// ErrIncomplete says that a summary counts events that are not stored, or not yet.
	ErrIncomplete = errors.New("some of the session's events were not among those read")
	errNotFetched = errors.New("the events could not be read")
)

// Outcome is what became of a Candidate.
type Outcome string

// The outcomes. A candidate that has none was not reached.
const (
	Recorded  Outcome = "recorded"
	Skipped   Outcome = "skipped" // it is gone, or has a record of all its events
	Postponed Outcome = "postponed"
	Failed    Outcome = "failed" // it cannot be analysed as it is
	Unread    Outcome = "unread" // reading it failed, which may be ClickHouse's fault
)

// Candidate is a session that has gone quiet.
type Candidate struct {
	ID       string
	QuietFor time.Duration
	// IncompleteAt is how many events the session had when some were found missing. Pass it on to the next attempt.
	IncompleteAt int64

	Outcome Outcome
	// RetryAfter is for the outcome Postponed.
	RetryAfter time.Duration
}

// BulkOptions say how a Bulk works.
type BulkOptions struct {
	// Quiet is how long a session must be quiet.
	Quiet time.Duration
	// Timeout bounds the analysis of one session.
	Timeout time.Duration
	// Pause is called before each large read. Its error ends the work.
	Pause func(context.Context) error
}

// Bulk makes the automatic records of many sessions with few queries. It is not safe for concurrent use.
//
// Whether a session is due follows from its summary and its latest record alone, so offering one twice does no harm.
type Bulk struct {
	*Service
	BulkOptions
	// lookup is in sessions, by their units; and load in events, by their bytes.
	lookup, load batchSize
	// senders holds, by service, the events table's sender.
	senders map[string]uint32
	// hopeless holds the ids of the records that could not be made.
	hopeless *simplelru.LRU[string, bool]
	unread   int
	// work is done on each session, and waiting has those that are to be put to the model.
	work    work
	waiting chan job
}

// work completes a record that has its ids. It may give the zero draft, which is not saved.
type work func(context.Context, job, *Record, *sessions.Load) draft

// NewBulk reaches no store.
func (s *Service) NewBulk(options BulkOptions) *Bulk {
	hopeless, _ := simplelru.NewLRU[string, bool](rememberedAtMost, nil) // fails only on a size of 0
	b := &Bulk{
		Service: s, BulkOptions: options, senders: map[string]uint32{}, hopeless: hopeless,
		lookup: batchSize{size: 250, most: 2000, budget: 6000},
		load:   batchSize{size: 10_000, most: 50_000, budget: loadBytes},
	}
	b.work, b.waiting = b.analyzeQuiet, make(chan job, waitingAtMost)
	return b
}

func (b *Bulk) analyzeQuiet(ctx context.Context, j job, r *Record, load *sessions.Load) draft {
	options := review.Options{Checks: j.checks}
	if !r.partial {
		r.details = details.Of(load.Conversation)
	}
	return b.analyze(ctx, r, load, options)
}

// Analyze gives each candidate its outcome. After an error, some have none.
//
// The raw writer must have stored all that the pipeline held when the candidates were last offered: the events that
// are missing twice are taken to be gone for good.
func (b *Bulk) Analyze(ctx context.Context, workspace string, candidates []*Candidate) error {
	b.unread = 0
	var jobs []job
	for len(candidates) > 0 {
		if err := b.Pause(ctx); err != nil {
			return err
		}
		n := min(len(candidates), int(b.lookup.size))
		due, err := b.lookUp(ctx, workspace, candidates[:n])
		if err != nil {
			return err
		}
		jobs = append(jobs, due...)
		candidates = candidates[n:]
	}
	if len(jobs) == 0 {
		return nil
	}
	set, err := b.checksOf(ctx, workspace, page.Map(jobs, func(j job) string { return j.ID })...)
	if err != nil {
		return err
	}
	for i := range jobs {
		jobs[i].checks = set
	}
	b.readUsual(ctx, workspace, servicesOf(jobs)...)
	return b.run(ctx, jobs)
}

// run does the work on each job, of which it changes the order.
func (b *Bulk) run(ctx context.Context, jobs []job) error {
	slices.SortFunc(jobs, b.asStored)
	for len(jobs) > 0 {
		if err := b.Pause(ctx); err != nil {
			return err
		}
		n, events := 1, jobs[0].Events
		for ; n < len(jobs) && events+jobs[n].Events <= b.load.size; n++ {
			events += jobs[n].Events
		}
		if err := b.analyzeJobs(ctx, jobs[:n], true); err != nil {
			return err
		}
		jobs = jobs[n:]
	}
	return nil
}

// lookUp is due, and after an error finds the sessions that cause it.
func (b *Bulk) lookUp(ctx context.Context, workspace string, candidates []*Candidate) ([]job, error) {
	jobs, err := recovering(func() ([]job, error) { return b.due(ctx, workspace, candidates) })
	if err == nil || ctx.Err() != nil {
		return jobs, err
	}
	half := len(candidates) / 2
	if half == 0 {
		return nil, b.passOver(ctx, workspace, candidates[0], err)
	}
	jobs, err = b.lookUp(ctx, workspace, candidates[:half])
	if err != nil {
		return nil, err
	}
	more, err := b.lookUp(ctx, workspace, candidates[half:])
	return append(jobs, more...), err
}

// passOver lets the work go on without a session that could not be read, unless that looks like an outage.
func (b *Bulk) passOver(ctx context.Context, workspace string, c *Candidate, why error) error {
	if b.Store.Ping(ctx) != nil {
		return why
	}
	c.Outcome = Unread
	b.unread++
	if b.unread > unreadAtMost {
		return why
	}
	b.Log.Warn("a session cannot be read; trying again later", "workspace", workspace, "session", c.ID, "error", why)
	return nil
}

// asStored is about the order of the events table, so that one load's rows lie together and no other reads them too.
func (b *Bulk) asStored(x, y job) int {
	first := func(j job) []byte {
		if len(j.Traces) == 0 {
			return nil
		}
		return j.Traces[0][:]
	}
	return cmp.Or(
		cmp.Compare(b.senders[x.Service], b.senders[y.Service]), cmp.Compare(x.Service, y.Service),
		bytes.Compare(first(x), first(y)), cmp.Compare(x.ID, y.ID))
}

// noteSenders learns where the table has each service, which follows from more than a summary holds.
func (b *Bulk) noteSenders(jobs []job, loaded map[string][]*pb.Bundle) {
	if len(b.senders) > rememberedAtMost {
		clear(b.senders)
	}
	byText := func(x, y *pb.Bundle) int { return len(x.Text) - len(y.Text) }
	for _, j := range jobs {
		if len(loaded[j.ID]) > 0 {
			b.senders[j.Service] = slices.MaxFunc(loaded[j.ID], byText).Sender
		}
	}
}

// analyzeJobs reads the jobs' events with one query, or in halves if they are too large or one of them fails it.
// With recent, it first tries without the older parts of the table.
func (b *Bulk) analyzeJobs(ctx context.Context, jobs []job, recent bool) error {
	if len(jobs) == 0 {
		return nil
	}
	older, err := b.analyzeTogether(ctx, jobs, recent)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, errNotFetched) && len(jobs) > 1:
		if err := b.analyzeJobs(ctx, jobs[:len(jobs)/2], recent); err != nil {
			return err
		}
		return b.analyzeJobs(ctx, jobs[len(jobs)/2:], recent)
	case errors.Is(err, errNotFetched):
		return b.passOver(ctx, jobs[0].workspace, jobs[0].Candidate, err)
	case err != nil:
		return err
	}
	return b.analyzeJobs(ctx, older, false)
}

// fetch gives the jobs' bundles by session. It gives none for a single job that is too large for that.
func (b *Bulk) fetch(
	ctx context.Context, load *sessions.Load, jobs []job, recent bool,
) (map[string][]*pb.Bundle, error) {
	fitting := slices.DeleteFunc(page.Map(jobs, func(j job) sessions.Location { return j.Location }), b.tooLong)
	bundles, err := load.FetchSessions(ctx, jobs[0].workspace, fitting, recent, 3*loadBytes)
	var size int64
	for _, packed := range bundles {
		size += int64(packed.SizeVT())
	}
	if size > 0 {
		b.load.adjust(packedEvents(bundles), size)
	}
	switch {
	case errors.Is(err, sessions.ErrTooLarge) && len(jobs) == 1:
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errNotFetched, err)
	}
	loaded := sessions.BySession(fitting, bundles)
	b.noteSenders(jobs, loaded)
	return loaded, nil
}

func (b *Bulk) tooLong(at sessions.Location) bool { return at.Events > b.maxEvents() }

// analyzeTogether reads the jobs' events with one query, and saves their records with one insert.
// It gives back the jobs that have more than their recent events.
func (b *Bulk) analyzeTogether(ctx context.Context, jobs []job, recent bool) (older []job, err error) {
	load := b.Loader.Begin()
	defer func() { load.Close() }()
	loaded, err := b.fetch(ctx, load, jobs, recent)
	if err != nil {
		return nil, err
	}
	unsaved := pendingDrafts{since: time.Now()}
	for _, j := range jobs {
		d, err := b.analyzeWithin(ctx, j, load, loaded, recent)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err == nil && d.Record == nil:
		case err == nil:
			unsaved.add(j, d)
		case errors.Is(err, ErrIncomplete) && recent:
			older = append(older, j)
		case errors.Is(err, ErrIncomplete):
			j.IncompleteAt = j.Events
			j.postpone(b.Quiet)
		case errors.Is(err, sessions.ErrNoEvents): // which is deleted, or expired
			j.Outcome = Skipped
		case errors.Is(err, sessions.ErrUnreadable), errors.Is(err, sessions.ErrTooLarge):
			b.giveUp(j, err)
			load.Close()
			load = b.Loader.Begin() // an analysis that timed out still has the old one
		default:
			if err := b.passOver(ctx, j.workspace, j.Candidate, err); err != nil {
				return nil, err
			}
		}
		if unsaved.bytes > saveBytes || time.Since(unsaved.since) > saveAfter {
			if err := b.flush(ctx, &unsaved); err != nil {
				return nil, err
			}
		}
	}
	return older, b.flush(ctx, &unsaved)
}

// pendingDrafts wait to be saved together.
type pendingDrafts struct {
	drafts []draft
	jobs   []job
	bytes  int
	since  time.Time
}

func (p *pendingDrafts) add(j job, d draft) {
	p.drafts = append(p.drafts, d)
	p.jobs = append(p.jobs, j)
	p.bytes += len(d.evidence)
}

func (b *Bulk) flush(ctx context.Context, p *pendingDrafts) error {
	var units []details.Unit
	for _, d := range p.drafts {
		units = append(units, d.details...)
	}
	if len(units) > 0 {
		if err := details.Save(ctx, b.Store, p.jobs[0].workspace, units); err != nil {
			b.Log.Warn("cannot save titles and attributes; they will be read again", "error", err)
		}
	}
	err := b.saveJobs(ctx, p.jobs, p.drafts)
	*p = pendingDrafts{since: time.Now()}
	return err
}

// saveJobs saves a draft for each job, and gives up only those that can never be saved.
func (b *Bulk) saveJobs(ctx context.Context, jobs []job, drafts []draft) error {
	err := b.save(ctx, drafts...)
	half := len(jobs) / 2
	switch {
	case err == nil:
		for _, j := range jobs {
			j.Outcome = Recorded
			b.askLater(j)
		}
	case !errors.Is(err, errUnencodable):
		return err
	case half == 0:
		b.giveUp(jobs[0], err)
	default:
		return errors.Join(b.saveJobs(ctx, jobs[:half], drafts[:half]), b.saveJobs(ctx, jobs[half:], drafts[half:]))
	}
	return nil
}

// giveUp leaves a session without a record until it changes.
func (b *Bulk) giveUp(j job, why error) {
	b.Log.Error("a session cannot be analysed", "workspace", j.workspace, "session", j.ID, "error", why)
	b.hopeless.Add(j.recordID, true)
	j.Outcome = Failed
}

// analyzeWithin keeps one odd session from ending or stalling the process, again after each restart.
// Rules cannot be interrupted, so an analysis that takes too long is left to finish by itself.
func (b *Bulk) analyzeWithin(
	ctx context.Context, j job, load *sessions.Load, loaded map[string][]*pb.Bundle, recent bool,
) (draft, error) {
	analysing, cancel := context.WithCancel(ctx)
	defer cancel()
	type result struct {
		draft
		err error
	}
	done := make(chan result, 1)
	bundles, alone := loaded[j.ID], loaded == nil || b.tooLong(j.Location)
	mustBeWhole := recent || j.IncompleteAt != j.Events
	r := &Record{Record: apitypes.Record{Automatic: true}, Workspace: j.workspace, sessionEvents: j.Events}
	r.SessionID, r.ID = j.ID, j.recordID
	if alone {
		// A store that is slow says nothing about the session, so the reading is not timed.
		_, err := recovering(func() (any, error) { return nil, b.loadLatest(ctx, load, r, j.Location) })
		if err != nil {
			return draft{}, err
		}
	}
	go func() {
		d, err := recovering(func() (d draft, err error) {
			if !alone {
				err = buildLoaded(analysing, load, j.Location, bundles, mustBeWhole)
			}
			if err != nil {
				return d, err
			}
			return b.work(analysing, j, r, load), nil
		})
		done <- result{d, err}
	}()
	timeout := time.NewTimer(b.Timeout)
	defer timeout.Stop()
	select {
	case got := <-done:
		return got.draft, got.err
	case <-ctx.Done():
		return draft{}, ctx.Err()
	case <-timeout.C:
		return draft{}, fmt.Errorf("%w: the analysis did not end within %s", sessions.ErrUnreadable, b.Timeout)
	}
}

func buildLoaded(
	ctx context.Context, load *sessions.Load, at sessions.Location, bundles []*pb.Bundle, mustBeWhole bool,
) error {
	if mustBeWhole && packedEvents(bundles) < at.Events {
		return ErrIncomplete
	}
	err := load.BuildSession(ctx, at.Session, bundles)
	if err == nil && mustBeWhole && distinctEvents(load.Conversation, at.Session) < at.Events { // repeats made up the number
		return ErrIncomplete
	}
	return err
}

func packedEvents(bundles []*pb.Bundle) (n int64) {
	for _, b := range bundles {
		n += int64(b.Events)
	}
	return n
}

func distinctEvents(t *conversation.Conversation, session string) (n int64) {
	for _, unit := range t.Units {
		if unit.Summary.Session == session {
			n += unit.Summary.Events
		}
	}
	return n
}

// recovering turns a panic into sessions.ErrUnreadable.
func recovering[T any](do func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", sessions.ErrUnreadable, cause, debug.Stack())
		}
	}()
	return do()
}
