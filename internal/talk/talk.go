// Package talk keeps conversations with Heart.
//
// A talk is a chain of steps that only grows. Of two processes that go on from the same step one succeeds,
// so the chain is also the lock that allows one answer at a time.
package talk

import (
	"crypto/rand"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/transcript"
)

var (
	// ErrNotFound says that a workspace has no talk with some id or name.
	ErrNotFound = errors.New("no such talk with Heart")
	// ErrOvertaken says that someone else added a step first, or deleted the talk.
	ErrOvertaken = errors.New("the talk has changed meanwhile: read it again")
)

// State says whether the last question has its answer, and if not, why.
type State string

const (
	Idle        State = "idle"
	Answering   State = "answering"
	Paused      State = "paused"
	Interrupted State = "interrupted"
	Failed      State = "failed"
)

// Talk is a conversation without its messages.
type Talk struct {
	ID      string    `json:"id" doc:"Also the id of its thread in the inbox."`
	Name    string    `json:"name"`
	Title   string    `json:"title" doc:"The start of the first question."`
	Asker   string    `json:"asker"`
	Start   time.Time `json:"start"`
	Updated time.Time `json:"updated"`
	State   State     `json:"state" enum:"idle,answering,paused,interrupted,failed" doc:"In the last three an answer is unfinished, and can be resumed."`
	Reason  string    `json:"reason,omitempty" doc:"Why the answer failed."`
	Length  int       `json:"length" doc:"How many messages it has."`

	AskerID string `json:"-"`
	Bytes   int    `json:"-"`
	step    uint32
	stepID  string
}

// Transcript is a talk with its messages. An assistant's is followed by the tool calls that it made.
type Transcript struct {
	Talk
	Messages []transcript.Message `json:"messages"`
	Draft    Draft                `json:"draft"`
}

// Draft is the reply that is being written, or that was broken off.
type Draft struct {
	Text  string `json:"text,omitempty"`
	Doing string `json:"doing,omitempty" doc:"What Heart is waiting for."`
}

var validID = regexp.MustCompile(`^heart-[a-z2-7]{26}$`)

// NewID gives an id that no session has.
func NewID() string { return "heart-" + strings.ToLower(rand.Text()[:26]) }

// IsID reports whether NewID could have given this.
func IsID(id string) bool { return validID.MatchString(id) }

// Unanswered reports whether the messages stop short of an answer.
func Unanswered(messages []transcript.Message) bool {
	return len(messages) > 0 && messages[len(messages)-1].Role != transcript.Assistant
}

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
