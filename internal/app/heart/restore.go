package heart

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/apitypes/transcript"
)

// Restore makes a talk of saved messages, unless it is here with all of them.
// It keeps the id, and so as a rule the name, unless that has been in use.
func (h *Heart) Restore(
	ctx context.Context, caller access.Caller, id string, messages []transcript.Message,
) (transcript.Talk, error) {
	log := h.Log(caller.Workspace)
	if !transcript.IsTalkID(id) {
		return transcript.Talk{}, fmt.Errorf("%w: %.200q is not the id of a talk with Heart", ErrInvalid, id)
	}
	here, err := log.Read(ctx, id, max(0, len(messages)-1))
	if err == nil &&
		(len(messages) == 0 || len(here.Messages) > 0 && here.Messages[0].Time.Equal(messages[len(messages)-1].Time)) {
		return here.Talk, nil
	}
	if err != nil && !errors.Is(err, ErrNoTalk) {
		return transcript.Talk{}, err
	}
	if len(messages) == 0 || messages[0].Role != transcript.User {
		return transcript.Talk{}, fmt.Errorf("%w: a talk starts with a message of the user's", ErrInvalid)
	}
	t := transcript.Talk{
		ID: id, Start: messages[0].Time, Asker: caller.Name, AskerID: caller.ID, State: transcript.TalkIdle,
	}
	if t.Start.Unix() <= 0 || t.Start.After(time.Now()) {
		t.Start = time.Now()
	}
	if deleted, err := log.wasDeleted(ctx, id); err != nil {
		return t, err
	} else if deleted || here.ID != "" {
		t.ID = NewTalkID()
	}
	if transcript.Unanswered(messages) {
		t.State = transcript.TalkInterrupted
	}
	for i, m := range messages {
		messages[i] = h.masked(m)
	}
	if err := noteSources(ctx, log, t.ID, time.Now(), messages...); err != nil {
		return t, err
	}
	if _, err := log.Append(ctx, t, messages...); err != nil {
		return t, err
	}
	t, err = log.Find(ctx, t.ID)
	if err != nil {
		return t, err
	}
	return t, h.Changed(ctx, caller.Workspace, t, messages)
}
