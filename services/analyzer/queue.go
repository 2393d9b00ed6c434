package analyzer

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/pipeline"
	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/engine/kafka"
)

const (
	// queueBytes bounds the queue's memory, but for one batch: about 150,000 sessions.
	// Each takes entryBytes and its key.
	queueBytes, entryBytes = 32 << 20, 180
	// noOffset is that of an entry which holds no commit back.
	noOffset = math.MaxInt64
	// A session that cannot be read is tried again after firstRetry, then twice as long each time, up to lastRetry.
	// After heldRetries it no longer holds commits back: the partition's next owner finds it by its search.
	firstRetry, lastRetry, heldRetries = 2 * time.Second, time.Hour, 6
)

// entry is a waiting session. Each record makes a new one, which stands for the earlier records too.
// So a session that never goes quiet takes one entry, and holds back only its latest record.
type entry struct {
	kafka.Session
	partition    int32
	offset       int64
	changed, due time.Time
	incompleteAt int64
	retries      int
}

func (e *entry) bytes() int { return entryBytes + len(e.Workspace) + len(e.ID) }

// assignment is one stay of a partition with this process.
type assignment struct{ searched bool }

// queue holds the sessions of this process's partitions that wait for analysis. It is a kafka.Holder.
type queue struct {
	quiet time.Duration
	limit int
	// assigned is signalled when a partition comes.
	assigned ops.Wake

	mu         sync.Mutex
	partitions map[int32]*assignment
	entries    map[kafka.Session]*entry
	bytes      int
	// interrupt ends the work on what take gave last.
	interrupt context.CancelFunc
}

func newQueue(quiet time.Duration) *queue {
	return &queue{
		quiet: quiet, limit: queueBytes, assigned: ops.NewWake(), interrupt: func() {},
		partitions: map[int32]*assignment{}, entries: map[kafka.Session]*entry{},
	}
}

func (q *queue) Assigned(partition int32) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.partitions[partition] = new(assignment)
	q.assigned.Signal()
}

func (q *queue) Revoked(partition int32) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.partitions, partition)
	for _, e := range q.entries {
		if e.partition == partition {
			q.remove(e)
		}
	}
	q.interrupt()
}

func (q *queue) Holds() map[int32]kafka.Hold {
	q.mu.Lock()
	defer q.mu.Unlock()
	first, waiting := map[int32]int64{}, map[int32]int64{}
	for partition := range q.partitions {
		first[partition] = noOffset
	}
	for _, e := range q.entries {
		first[e.partition] = min(first[e.partition], e.offset)
		waiting[e.partition]++
	}
	holds := map[int32]kafka.Hold{}
	for partition, assignment := range q.partitions {
		note := pipeline.AnalyzerNote{Off: q.quiet == 0, Waiting: waiting[partition], Searched: assignment.searched}
		holds[partition] = kafka.Hold{Offset: first[partition], Note: note.String()}
	}
	return holds
}

func (q *queue) Full() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.bytes >= q.limit
}

// changed starts a session's wait afresh.
func (q *queue) changed(session kafka.Session, partition int32, offset int64, now time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.put(session, partition, offset, now)
}

// found adds a session that a search found, unless it waits already. It reports false if there is no room:
// half the queue is kept for those that change now.
func (q *queue) found(session kafka.Session, partition int32, now time.Time) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.entries[session] != nil {
		return true
	}
	if q.bytes >= q.limit/2 {
		return false
	}
	q.put(session, partition, noOffset, now)
	return true
}

func (q *queue) put(session kafka.Session, partition int32, offset int64, now time.Time) {
	if q.partitions[partition] == nil {
		return
	}
	if earlier := q.entries[session]; earlier != nil {
		q.remove(earlier)
	}
	e := &entry{Session: session, partition: partition, offset: offset, changed: now, due: now.Add(q.quiet)}
	q.entries[session] = e
	q.bytes += e.bytes()
}

func (q *queue) remove(e *entry) {
	delete(q.entries, e.Session)
	q.bytes -= e.bytes()
}

// task is an entry that is being worked on.
type task struct {
	entry *entry
	findings.Candidate
}

// take gives up to most of the sessions that were due by a time, which stay in the queue until they are settled.
// Those that hold commits back come first, and of each kind the longest due. A revocation calls interrupt.
func (q *queue) take(dueBy time.Time, most int, interrupt context.CancelFunc) []*task {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.interrupt = interrupt
	var due []*entry
	for _, e := range q.entries {
		if !e.due.After(dueBy) {
			due = append(due, e)
		}
	}
	slices.SortFunc(due, func(a, b *entry) int {
		byKind := cmp.Compare(a.offset/noOffset, b.offset/noOffset) // 1 for noOffset, else 0
		return cmp.Or(byKind, a.due.Compare(b.due), cmp.Compare(a.offset, b.offset))
	})
	tasks := make([]*task, min(most, len(due)))
	for i, e := range due[:len(tasks)] {
		candidate := findings.Candidate{ID: e.ID, QuietFor: dueBy.Sub(e.changed), IncompleteAt: e.incompleteAt}
		tasks[i] = &task{e, candidate}
	}
	return tasks
}

// settle acts on the outcomes. A session that has changed since it was taken goes on waiting.
func (q *queue) settle(tasks []*task, now time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, t := range tasks {
		e := t.entry
		if q.entries[e.Session] != e {
			continue
		}
		switch t.Outcome {
		case findings.Recorded, findings.Skipped, findings.Failed:
			q.remove(e)
		case findings.Postponed:
			e.due = now.Add(t.RetryAfter)
			e.incompleteAt = t.IncompleteAt
		case findings.Unread:
			e.due = now.Add(min(firstRetry<<min(e.retries, 16), lastRetry))
			e.retries++
			if e.retries > heldRetries {
				e.offset = noOffset
			}
		}
	}
}

func (q *queue) len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.entries)
}

// overdue is the longest that a session has been due, or 0.
func (q *queue) overdue(now time.Time) (longest time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, e := range q.entries {
		longest = max(longest, now.Sub(e.due))
	}
	return longest
}

// assignments gives the partitions, and tells whether one of them has yet to be searched.
func (q *queue) assignments() (partitions map[int32]*assignment, unsearched bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, assignment := range q.partitions {
		unsearched = unsearched || !assignment.searched
	}
	return maps.Clone(q.partitions), unsearched
}

func (q *queue) markSearched(partitions map[int32]*assignment) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, assignment := range partitions {
		assignment.searched = true
	}
}
