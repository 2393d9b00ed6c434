package heart

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
)

const (
	// heartbeatEvery is how often a process that is answering must save its draft.
	heartbeatEvery = 2 * time.Second
	// lease is how long after the last sign of life an answer counts as interrupted.
	lease = 5 * heartbeatEvery
)

// TalkLog holds one workspace's talks.
//
// A talk is a chain of steps that only grows. Of two processes that go on from the same step one succeeds,
// so the chain is also the lock that allows one answer at a time.
type TalkLog struct {
	Store     *store.Store
	Names     *sessions.Names
	Workspace string
}

// Find goes by id or readable name.
func (l TalkLog) Find(ctx context.Context, idOrName string) (transcript.Talk, error) {
	id := idOrName
	if !transcript.IsTalkID(id) {
		entries, err := l.Names.Lookup(ctx, l.Workspace, idOrName)
		if err != nil {
			return transcript.Talk{}, err
		}
		id = entries[idOrName].ID
	}
	talks, err := l.latest(ctx, 1, "session = ?", id)
	if err != nil {
		return transcript.Talk{}, err
	}
	if len(talks) == 0 {
		return transcript.Talk{}, fmt.Errorf("%w in the workspace %s: %.200q", ErrNoTalk, l.Workspace, idOrName)
	}
	return talks[0], nil
}

// List gives a page of talks, the one that started last first.
func (l TalkLog) List(ctx context.Context, request page.Request) (list page.List[transcript.Talk], err error) {
	type position struct {
		Start int64
		ID    string
	}
	after, err := page.After[position](request)
	if err != nil {
		return list, err
	}
	after = cmp.Or(after, &position{Start: 1<<63 - 1})
	talks, err := l.latest(ctx, request.Limit+1, "(toUnixTimestamp64Nano(started), session) < (?, ?)", after.Start,
		after.ID)
	if len(talks) <= request.Limit {
		return page.Of(talks, ""), err
	}
	last := talks[request.Limit-1]
	return page.Of(talks[:request.Limit], page.Cursor(position{last.Start.UnixNano(), last.ID})), err
}

// latest gives talks as of their last steps.
func (l TalkLog) latest(
	ctx context.Context, limit int, condition string, args ...any,
) (talks []transcript.Talk, err error) {
	query := fmt.Sprintf(`SELECT session, step, step_id, started, asker, asker_id, title, state, reason, length, bytes, written,
			written > now64(9) - %[1]d OR session IN (SELECT session FROM talk_drafts WHERE workspace = ? AND written > now64(9) - %[1]d)
		FROM talk_steps WHERE workspace = ? AND %[2]s ORDER BY started DESC, session DESC, step DESC LIMIT 1 BY session LIMIT %[3]d`, lease/time.Second, condition, limit)
	err = l.Store.Each(ctx, query, append([]any{l.Workspace, l.Workspace}, args...), func(rows driver.Rows) error {
		var t transcript.Talk
		var length uint32
		var size uint64
		var alive bool
		err := rows.Scan(&t.ID, &t.Step, &t.StepID, &t.Start, &t.Asker, &t.AskerID, &t.Title, (*string)(&t.State),
			&t.Reason, &length, &size, &t.Updated, &alive)
		t.Length, t.Bytes = int(length), int(size)
		if t.State == transcript.TalkAnswering && !alive {
			t.State = transcript.TalkInterrupted
		}
		talks = append(talks, t)
		return err
	})
	if err != nil {
		return nil, err
	}
	given, err := l.Names.Give(ctx, l.Workspace, page.Map(talks, func(t transcript.Talk) sessions.NameSubject {
		return sessions.NameSubject{ID: t.ID, Start: t.Start}
	}))
	for i := range talks {
		talks[i].Name = given[talks[i].ID]
	}
	return talks, err
}

// Read gives a talk with its messages but for the first few.
func (l TalkLog) Read(ctx context.Context, idOrName string, skip int) (transcript.Transcript, error) {
	t, err := l.Find(ctx, idOrName)
	if err != nil {
		return transcript.Transcript{}, err
	}
	read := transcript.Transcript{Talk: t, Messages: []transcript.Message{}}
	err = l.Store.Each(ctx, "SELECT messages FROM talk_steps WHERE workspace = ? AND session = ? AND step <= ? AND "+
		"length > ? ORDER BY step LIMIT 1 BY step",
		[]any{l.Workspace, t.ID, t.Step, skip}, func(rows driver.Rows) error {
			var encoded string
			var added []transcript.Message
			if err := rows.Scan(&encoded); err != nil {
				return err
			}
			err := json.Unmarshal([]byte(encoded), &added)
			read.Messages = append(read.Messages, added...)
			return err
		})
	read.Messages = read.Messages[max(0, len(read.Messages)-max(0, t.Length-skip)):]
	if err != nil || t.State == transcript.TalkIdle {
		return read, err
	}
	return read, l.Store.Each(ctx, "SELECT text, doing FROM talk_drafts WHERE workspace = ? AND session = ? AND length "+
		"= ? ORDER BY written DESC LIMIT 1",
		[]any{l.Workspace, t.ID, t.Length}, func(rows driver.Rows) error {
			return rows.Scan(&read.Draft.Text, &read.Draft.Doing)
		})
}

// Append adds a step with t's State and Reason, unless another has been added since t was read.
// For a talk that is not stored yet, t has only what its creator sets.
func (l TalkLog) Append(
	ctx context.Context, t transcript.Talk, messages ...transcript.Message,
) (transcript.Talk, error) {
	// The token alone would let a talk go on after its deletion, or after the token has left ClickHouse's window.
	if t.StepID != "" {
		if err := l.Check(ctx, t); err != nil {
			return t, err
		}
	}
	encoded, err := json.Marshal(messages)
	if err != nil {
		return t, err
	}
	next := t
	next.Step, next.StepID, next.Updated = t.Step+1, rand.Text(), time.Now().UTC()
	next.Length, next.Bytes, next.Title = t.Length+len(messages), t.Bytes+len(encoded), cmp.Or(t.Title, titleOf(messages))
	const into = "talk_steps (workspace, session, step, step_id, started, asker, asker_id, title, state, reason, " +
		"length, bytes, messages)"
	row := []any{
		l.Workspace, t.ID, next.Step, next.StepID, t.Start, t.Asker, t.AskerID, next.Title, string(t.State), t.Reason,
		uint32(next.Length), uint64(next.Bytes), string(encoded),
	}
	winner, err := store.Swap[string]{
		Token:  cmp.Or(t.StepID, l.Workspace+"/"+t.ID),
		Insert: func(ctx context.Context) error { return l.Store.InsertRows(ctx, into, row) },
		Read: func(ctx context.Context) (string, bool, error) {
			winner, err := l.stepID(ctx, t.ID, "step = ?", next.Step)
			return winner, winner != "", err
		},
	}.Do(ctx)
	if err != nil || winner != next.StepID {
		return t, cmp.Or(err, ErrOvertaken)
	}
	return next, nil
}

// Check gives ErrOvertaken unless t is at its last step.
func (l TalkLog) Check(ctx context.Context, t transcript.Talk) error {
	last, err := l.stepID(ctx, t.ID, "step >= ?", t.Step)
	if err == nil && last != t.StepID {
		return ErrOvertaken
	}
	return err
}

func (l TalkLog) stepID(ctx context.Context, id, condition string, step uint32) (stepID string, err error) {
	err = l.Store.Each(ctx,
		"SELECT step_id FROM talk_steps WHERE workspace = ? AND session = ? AND "+condition+" ORDER BY step DESC LIMIT 1",
		[]any{l.Workspace, id, step}, func(rows driver.Rows) error { return rows.Scan(&stepID) })
	return stepID, err
}

// SaveDraft keeps the reply that follows t's last message, and renews the lease on its answer.
func (l TalkLog) SaveDraft(ctx context.Context, t transcript.Talk, draft transcript.Draft) error {
	// A replicated table would take an unchanged draft for a repeated insert, and drop it.
	ctx = store.NoRepeat(ctx)
	return l.Store.InsertRows(ctx, "talk_drafts (workspace, session, length, text, doing)", []any{
		l.Workspace, t.ID, uint32(t.Length), draft.Text, draft.Doing,
	})
}

// IDs gives the ids of all talks.
func (l TalkLog) IDs(ctx context.Context) (map[string]bool, error) {
	ids, err := store.Column[string](ctx, l.Store, "SELECT DISTINCT session FROM talk_steps WHERE workspace = ?",
		l.Workspace)
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set, err
}

// wasDeleted reports whether a deletion may have taken a talk with this id. Its later sweeps would take a new one too.
func (l TalkLog) wasDeleted(ctx context.Context, id string) (bool, error) {
	found, err := store.Column[uint8](ctx, l.Store,
		"SELECT 1 FROM tombstones WHERE workspace = ? AND (kind = ? OR key = ?) LIMIT 1",
		l.Workspace, string(tombstone.Workspace), tombstone.SessionKey(id))
	return len(found) > 0, err
}
