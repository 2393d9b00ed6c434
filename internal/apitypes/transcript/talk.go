package transcript

import (
	"errors"
	"regexp"
	"time"
)

// TalkEvent is one event of a talk's stream.
type TalkEvent struct {
	Type    string   `json:"type" enum:"message,text,done" doc:"A message ends the draft, and text adds to it. Done is the last event."`
	Message *Message `json:"message,omitempty"`
	Text    string   `json:"text,omitempty"`
	Anew    bool     `json:"anew,omitempty" doc:"The text replaces the draft."`
	Doing   string   `json:"doing,omitempty"`
	Talk    *Talk    `json:"talk,omitempty"`
}

// Question is what a user asks.
type Question struct {
	Talk         string `json:"talk,omitempty" maxLength:"200" doc:"The id or name of the talk to go on with. Without one, a talk begins."`
	Text         string `json:"text" minLength:"1" maxLength:"100000" doc:"If it starts with /NAME, it invokes that skill."`
	Files        []File `json:"files,omitempty" maxItems:"10"`
	Instructions string `json:"instructions,omitempty" maxLength:"100000" doc:"Those of a skill of the caller's own, in place of the server's."`
}

// Skill is a Markdown file of instructions. A question that starts with /NAME invokes it.
type Skill struct {
	Name         string `json:"name"`
	Description  string `json:"description" doc:"The file's first line, or the description in its front matter."`
	Instructions string `json:"-"`
}

// TalkState says whether the last question has its answer, and if not, why.
type TalkState string

const (
	TalkIdle        TalkState = "idle"
	TalkAnswering   TalkState = "answering"
	TalkPaused      TalkState = "paused"
	TalkInterrupted TalkState = "interrupted"
	TalkFailed      TalkState = "failed"
)

// Talk is a conversation without its messages.
type Talk struct {
	ID      string    `json:"id" doc:"Also the id of its session in the inbox."`
	Name    string    `json:"name"`
	Title   string    `json:"title" doc:"The start of the first question."`
	Asker   string    `json:"asker"`
	Start   time.Time `json:"start"`
	Updated time.Time `json:"updated"`
	State   TalkState `json:"state" enum:"idle,answering,paused,interrupted,failed" doc:"In the last three an answer is unfinished, and can be resumed."`
	Reason  string    `json:"reason,omitempty" doc:"Why the answer failed."`
	Length  int       `json:"length" doc:"How many messages it has."`

	AskerID string `json:"-"`
	Bytes   int    `json:"-"`
	// Step and StepID name the last link of its chain.
	Step   uint32 `json:"-"`
	StepID string `json:"-"`
}

// Transcript is a talk with its messages. An assistant's is followed by the tool calls that it made.
type Transcript struct {
	Talk
	Messages []Message `json:"messages"`
	Draft    Draft     `json:"draft"`
}

// Draft is the reply that is being written, or that was broken off.
type Draft struct {
	Text  string `json:"text,omitempty"`
	Doing string `json:"doing,omitempty" doc:"What Heart is waiting for."`
}

var validTalkID = regexp.MustCompile(`^heart-[a-z2-7]{26}$`)

// IsTalkID reports whether heart.NewTalkID could have given this.
func IsTalkID(id string) bool { return validTalkID.MatchString(id) }

// Unanswered reports whether the messages stop short of an answer.
func Unanswered(messages []Message) bool {
	return len(messages) > 0 && messages[len(messages)-1].Role != Assistant
}

// MaxAttached is the most bytes of files with one question.
const MaxAttached = 1 << 20

// ErrNoModel says how to set a model up.
var ErrNoModel = errors.New("no model is set up for Heart: start the server with --model NAME and --model-provider " +
	"anthropic or openai, and with SYNAPSEE_MODEL_KEY or, for a local server, --model-url")

// RecallTool is the tool with which Heart reads the talk itself.
const RecallTool = "recall"

// IsLookup reports whether a message of a talk is a tool call that read something of the workspace.
func IsLookup(m Message) bool { return m.Role == Tool && !m.Failed && m.Tool != RecallTool }
