// Package heart is the built-in agent, which answers questions about a workspace's runs.
//
// It reads through the public API with the asker's credentials, and has no tool that writes. An answer does not depend
// on the request that began it: each step is stored as it ends, and any process can go on from the last.
package heart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/client/tools"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/mask"
)

var (
	// ErrInvalid says that a question or a talk cannot be taken.
	ErrInvalid = errors.New("not accepted")
	// ErrBusy says that the talk has an answer under way.
	ErrBusy = errors.New("an answer is under way in this talk: wait for it, or pause it")
	// ErrFull says that this process is writing all the answers that it may.
	ErrFull = errors.New("too many answers are under way: try again shortly")
)

const (
	// MaxTalkBytes is the size at which a talk takes no more questions.
	MaxTalkBytes = 16 << 20
	maxAnswers   = 32
)

// Config holds Heart's settings. A zero bound is the default.
type Config struct {
	MaxSteps  int    `name:"heart-max-steps" default:"12" help:"Most rounds of tool calls for one answer."`
	MaxTokens int    `name:"heart-max-tokens" default:"500000" help:"Tokens after which Heart must answer with what it has."`
	Skills    string `name:"heart-skills" placeholder:"DIR" help:"A folder of further skills for Heart, each a NAME.md. Under up, the default is skills in the data folder."`
}

// Deps are what Heart works with.
type Deps struct {
	Store    *store.Store
	Names    *sessions.Names
	Model    llm.Model // nil if none is set up
	Provider string    // of the model
	Masker   *mask.Masker
	Logger   *slog.Logger
	// Export takes an OTLP request with spans for a workspace.
	Export func(ctx context.Context, workspace string, request []byte) error
	// Changed is called after each step of a talk.
	Changed func(ctx context.Context, workspace string, t transcript.Talk, messages []transcript.Message) error
}

// Asker is who asks, with the API as they see it.
type Asker struct {
	access.Caller
	API tools.API
}

// Heart is safe for concurrent use.
type Heart struct {
	Deps
	cfg Config

	life    context.Context // of the answers
	end     context.CancelFunc
	stopped chan struct{} // closed once the answers have ended
	working sync.WaitGroup
	slots   chan struct{}

	mu      sync.Mutex
	answers map[[2]string]*answer // by workspace and id
}

// New checks the settings. It reaches no store.
func New(cfg Config, deps Deps) (*Heart, error) {
	cfg.MaxSteps, cfg.MaxTokens = cmp.Or(cfg.MaxSteps, 12), cmp.Or(cfg.MaxTokens, 500_000)
	if cfg.MaxSteps < 0 || cfg.MaxTokens < 0 {
		return nil, errors.New("--heart-max-steps and --heart-max-tokens cannot be negative")
	}
	h := &Heart{
		Deps: deps, cfg: cfg, stopped: make(chan struct{}), slots: make(chan struct{}, maxAnswers),
		answers: map[[2]string]*answer{},
	}
	h.life, h.end = context.WithCancel(context.Background())
	return h, nil
}

// Run waits for ctx to end, and then interrupts the answers under way.
func (h *Heart) Run(ctx context.Context) error {
	<-ctx.Done()
	h.mu.Lock()
	h.end()
	h.mu.Unlock()
	h.working.Wait()
	close(h.stopped)
	return nil
}

// Log gives a workspace's talks.
func (h *Heart) Log(workspace string) TalkLog {
	return TalkLog{Store: h.Store, Names: h.Names, Workspace: workspace}
}

func (h *Heart) ready() error {
	if h.Model == nil {
		return transcript.ErrNoModel
	}
	if h.Model.Window() < minWindow {
		return fmt.Errorf("%w: Heart needs a --model-window of at least %d", ErrInvalid, minWindow)
	}
	return nil
}

// Ask stores a question and starts on its answer.
func (h *Heart) Ask(ctx context.Context, asker Asker, question transcript.Question) (transcript.Talk, error) {
	if err := h.ready(); err != nil {
		return transcript.Talk{}, err
	}
	message, err := h.accept(asker, question)
	if err != nil {
		return transcript.Talk{}, err
	}
	read := transcript.Transcript{
		Talk: transcript.Talk{ID: NewTalkID(), Start: message.Time, Asker: asker.Name, AskerID: asker.ID},
	}
	if question.Talk != "" {
		read, err = h.Log(asker.Workspace).Read(ctx, question.Talk, 0)
		if err != nil {
			return transcript.Talk{}, err
		}
	}
	if read.Bytes > MaxTalkBytes {
		return transcript.Talk{}, fmt.Errorf("%w: the talk has grown past %d MiB, so begin another",
			ErrInvalid, MaxTalkBytes>>20)
	}
	return h.begin(ctx, asker, read, message)
}

// Resume goes on with an answer that was paused, interrupted or failed. Any other talk is left as it is.
func (h *Heart) Resume(ctx context.Context, asker Asker, idOrName string) (transcript.Talk, error) {
	read, err := h.Log(asker.Workspace).Read(ctx, idOrName, 0)
	if err != nil || read.State == transcript.TalkAnswering || !transcript.Unanswered(read.Messages) {
		return read.Talk, err
	}
	if err := h.ready(); err != nil {
		return read.Talk, err
	}
	return h.begin(ctx, asker, read)
}

func (h *Heart) begin(
	ctx context.Context, asker Asker, read transcript.Transcript, question ...transcript.Message,
) (transcript.Talk, error) {
	if err := mayChange(asker.Caller, read.Talk); err != nil {
		return read.Talk, err
	}
	if read.State == transcript.TalkAnswering {
		return read.Talk, ErrBusy
	}
	if !h.takeSlot() {
		return read.Talk, ErrFull
	}
	a := newAnswer(h, asker, read)
	if err := a.open(context.WithoutCancel(ctx), question); err != nil {
		h.freeSlot()
		a.stop(err)
		if errors.Is(err, ErrOvertaken) {
			err = ErrBusy
		}
		return read.Talk, err
	}
	key, begun := [2]string{asker.Workspace, read.ID}, a.progress().talk
	h.mu.Lock()
	h.answers[key] = a
	h.mu.Unlock()
	go func() {
		defer h.freeSlot()
		a.run()
		h.mu.Lock()
		if h.answers[key] == a {
			delete(h.answers, key)
		}
		h.mu.Unlock()
		a.update(func(*progress) {})
	}()
	return begun, nil
}

func (h *Heart) takeSlot() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.life.Err() != nil || len(h.slots) == cap(h.slots) {
		return false
	}
	h.slots <- struct{}{}
	h.working.Add(1)
	return true
}

func (h *Heart) freeSlot() {
	<-h.slots
	h.working.Done()
}

// answering gives the answer that this process is writing in a talk, or nil.
func (h *Heart) answering(workspace, id string) *answer {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.answers[[2]string{workspace, id}]
}

// Pause stops a talk's answer, whichever process is writing it.
func (h *Heart) Pause(ctx context.Context, caller access.Caller, idOrName string) (transcript.Talk, error) {
	log := h.Log(caller.Workspace)
	for {
		t, err := log.Find(ctx, idOrName)
		if err != nil || t.State != transcript.TalkAnswering {
			return t, err
		}
		if err := mayChange(caller, t); err != nil {
			return t, err
		}
		local := h.answering(caller.Workspace, t.ID)
		if local != nil {
			local.saveDraft(ctx)
		}
		t.State = transcript.TalkPaused
		t, err = log.Append(ctx, t)
		if errors.Is(err, ErrOvertaken) {
			continue
		}
		if err == nil && local != nil {
			local.stop(ErrOvertaken)
		}
		return t, err
	}
}

// mayChange lets a reader go on with their own talks only.
func mayChange(caller access.Caller, t transcript.Talk) error {
	if caller.ID != t.AskerID && !caller.Role.Allows(access.Write) {
		return fmt.Errorf("%w: this is someone else's talk, and to take part in it needs the role write",
			workspace.ErrForbidden)
	}
	return nil
}
