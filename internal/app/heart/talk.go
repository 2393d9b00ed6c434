package heart

import (
	"crypto/rand"
	"errors"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes/transcript"
)

var (
	// ErrNoTalk says that a workspace has no talk with some id or name.
	ErrNoTalk = errors.New("no such talk with Heart")
	// ErrOvertaken says that someone else added a step first, or deleted the talk.
	ErrOvertaken = errors.New("the talk has changed meanwhile: read it again")
)

// NewTalkID gives an id that no session has.
func NewTalkID() string { return "heart-" + strings.ToLower(rand.Text()[:26]) }

func titleOf(messages []transcript.Message) string {
	const most = 100
	for _, m := range messages {
		if m.Role == transcript.User {
			title := []rune(strings.Join(strings.Fields(m.Text), " "))
			if len(title) > most {
				title = append(title[:most-1], '…')
			}
			return string(title)
		}
	}
	return ""
}
