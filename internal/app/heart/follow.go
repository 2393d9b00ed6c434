package heart

import (
	"context"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes/transcript"
)

const (
	// pollEvery is how often an answer that another process writes is read.
	pollEvery = 500 * time.Millisecond
	// keepAlive is the longest silence, after which proxies might hang up.
	keepAlive = 15 * time.Second
)

// Follow sends a talk's messages but for the first few, and then its answer as that is written, by whichever process.
func (h *Heart) Follow(
	ctx context.Context, workspace, id string, seen int, send func(transcript.TalkEvent) error,
) error {
	var shown transcript.Draft
	lastSent := time.Now()
	sendDraft := func(draft transcript.Draft) error {
		if draft == shown && time.Since(lastSent) < keepAlive {
			return nil
		}
		added, goesOn := strings.CutPrefix(draft.Text, shown.Text)
		shown, lastSent = draft, time.Now()
		return send(transcript.TalkEvent{Type: "text", Text: added, Anew: !goesOn, Doing: draft.Doing})
	}
	for {
		var now progress
		if local := h.answering(workspace, id); local != nil {
			now = local.progress()
		}
		if now.changed == nil || now.talk.Length != seen {
			read, err := h.Log(workspace).Read(ctx, id, seen)
			if err != nil {
				return err
			}
			for _, message := range read.Messages {
				if err := send(transcript.TalkEvent{Type: "message", Message: &message}); err != nil {
					return err
				}
				seen, shown = seen+1, transcript.Draft{}
			}
			if read.State != transcript.TalkAnswering {
				if strings.HasPrefix(read.Draft.Text, shown.Text) { // else what is shown is the newer
					_ = sendDraft(transcript.Draft{Text: read.Draft.Text}) // the next send fails too
				}
				return send(transcript.TalkEvent{Type: "done", Talk: &read.Talk})
			}
			if now.changed == nil || now.talk.Length != seen {
				now.draft = read.Draft
			}
		}
		if err := sendDraft(now.draft); err != nil {
			return err
		}
		select {
		case <-now.changed:
		case <-time.After(pollEvery):
		case <-h.stopped:
			return context.Canceled
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
