package heart

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/client/tools"
)

//go:embed prompt.md
var systemPrompt string

const (
	maxCallsPerStep = 8
	maxAnswerTime   = 30 * time.Minute
	storeTimeout    = 10 * time.Second
)

// A failure ends an answer, for a reason that the asker may see.
// Any other error may name hosts and queries, and is only logged.
type failure string

func (f failure) Error() string { return string(f) }

// progress is an answer at one moment.
type progress struct {
	talk  transcript.Talk
	draft transcript.Draft
	// changed is closed when there is a later one.
	changed chan struct{}
}

// answer is one run of Heart.
type answer struct {
	*Heart
	asker    Asker
	log      TalkLog
	window   window
	tools    []tools.Tool
	messages []transcript.Message
	spent    int // tokens
	trace    *trace

	ctx  context.Context
	stop context.CancelCauseFunc

	// stepping is held while a step is being added, when now.talk may trail the store.
	stepping sync.Mutex
	guard    sync.Mutex
	now      progress
}

func newAnswer(h *Heart, asker Asker, read transcript.Transcript) *answer {
	a := &answer{
		Heart: h, asker: asker, log: h.Log(asker.Workspace), window: windowOf(h.Model), messages: read.Messages,
	}
	a.ctx, a.stop = context.WithCancelCause(h.life)
	a.now, a.trace = progress{talk: read.Talk, changed: make(chan struct{})}, newTrace(read.ID, asker.Name)
	a.tools = slices.DeleteFunc(append(tools.Read(asker.API), a.recall()), func(t tools.Tool) bool { return t.Writes })
	return a
}

func (a *answer) progress() progress {
	a.guard.Lock()
	defer a.guard.Unlock()
	return a.now
}

func (a *answer) update(change func(*progress)) {
	a.guard.Lock()
	defer a.guard.Unlock()
	change(&a.now)
	close(a.now.changed)
	a.now.changed = make(chan struct{})
}

func (a *answer) setDoing(doing string) { a.update(func(p *progress) { p.draft.Doing = doing }) }

// open takes the talk for this answer.
func (a *answer) open(ctx context.Context, question []transcript.Message) error {
	for i := range question {
		question[i].TraceID, question[i].SpanID = a.trace.ids(a.trace.root)
	}
	return a.append(ctx, transcript.TalkAnswering, "", question...)
}

// append stores a step. Once begun it is not broken off, so that this process knows where the talk stands.
func (a *answer) append(
	ctx context.Context, state transcript.TalkState, reason string, messages ...transcript.Message,
) (err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	a.stepping.Lock()
	defer a.stepping.Unlock()
	t := a.progress().talk
	t.State, t.Reason = state, reason
	t, err = a.log.Append(ctx, t, messages...)
	if err == nil && t.Name == "" {
		t, err = a.log.Find(ctx, t.ID)
	}
	if err != nil {
		return err
	}
	a.messages = append(a.messages, messages...)
	if err := a.Changed(ctx, a.asker.Workspace, t, a.messages); err != nil {
		a.Logger.Error("a talk's session or file trails it", "talk", t.ID, "error", err)
	}
	a.update(func(p *progress) {
		p.talk = t
		if len(messages) > 0 {
			p.draft = transcript.Draft{}
		}
	})
	return nil
}

// run answers, and records why if it could not.
func (a *answer) run() {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	helpers.Go(a.heartbeat)
	helpers.Go(a.exportSpans)
	overtime := time.AfterFunc(maxAnswerTime, func() {
		a.stop(failure("the answer took more than " + maxAnswerTime.String()))
	})
	defer overtime.Stop()

	err := a.work(a.ctx)
	if err != nil && a.ctx.Err() != nil {
		err = context.Cause(a.ctx)
	}
	a.stop(err)
	state, reason := transcript.TalkFailed, ""
	if known, is := errors.AsType[failure](err); is {
		reason = string(known)
	} else if errors.Is(err, context.Canceled) {
		state = transcript.TalkInterrupted
	} else if err != nil && !errors.Is(err, ErrOvertaken) {
		reason = "a store did not answer; the server's log has the cause"
		a.Logger.Error("an answer failed", "talk", a.trace.session, "error", err)
	}
	if state == transcript.TalkInterrupted || reason != "" {
		a.saveDraft(context.Background())
		_ = a.append(context.Background(), state, reason) // else the lease runs out, to the same effect
	}
	a.trace.end(a.messages, reason)
}

func (a *answer) work(ctx context.Context) (err error) {
	defer func() { // no request's handler stands above this
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	for step, done := 0, false; !done && err == nil; step++ {
		done, err = a.step(ctx, step >= a.cfg.MaxSteps || a.spent >= a.cfg.MaxTokens)
	}
	return err
}

// heartbeat keeps the lease, and stops the answer once it was paused or deleted through another process.
func (a *answer) heartbeat() {
	for {
		select {
		case <-a.ctx.Done():
			return
		case <-time.After(heartbeatEvery):
		}
		ctx, cancel := context.WithTimeout(a.ctx, storeTimeout)
		a.stepping.Lock()
		err := a.log.Check(ctx, a.progress().talk)
		a.stepping.Unlock()
		if errors.Is(err, ErrOvertaken) {
			a.stop(err)
		} else {
			a.saveDraft(ctx)
		}
		cancel()
	}
}

func (a *answer) saveDraft(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if now := a.progress(); now.talk.State == transcript.TalkAnswering {
		_ = a.log.SaveDraft(ctx, now.talk, now.draft) // an outage shows at the next step
	}
}
