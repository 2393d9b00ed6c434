package entries

import (
	"iter"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/parsers/parse"
)

// history tells what is new in a prompt from what it repeats.
type history struct {
	// shown is how often each message has stood in one prompt, at most. So a second "yes" is new, and its repeats are not.
	shown map[utterance]int
	// opened holds the traces that have had a prompt.
	opened map[string]bool
}

type utterance struct {
	role string
	// agent is set for a system prompt, which each agent has for itself.
	agent string
	text  xxh3.Uint128
}

func newHistory() *history { return &history{shown: map[utterance]int{}, opened: map[string]bool{}} }

func utteranceOf(role, agent, text string) utterance {
	if role != parse.RoleSystem {
		agent = ""
	}
	return utterance{strings.Clone(role), agent, xxh3.HashString128(strings.TrimSpace(text))}
}

// noteAnswer reports whether an agent's answer is text that was not shown yet.
func (h *history) noteAnswer(text string) bool {
	key := utteranceOf(parse.RoleAssistant, "", text)
	isNew := text != "" && h.shown[key] == 0
	h.shown[key] = 1
	return isNew
}

// news lists the messages that a prompt adds, each with whether it was said before the telemetry begins.
// Agents' answers count only then: later ones are known from their own calls, and frameworks reword them in the history.
func (h *history) news(trace, agent string, prompt []parse.Message) iter.Seq2[parse.Message, bool] {
	return func(yield func(parse.Message, bool) bool) {
		if len(prompt) == 0 {
			return
		}
		firstOfAll, firstOfTurn := len(h.opened) == 0, !h.opened[trace]
		h.opened[trace] = true
		lastAnswer := -1
		for i, m := range prompt {
			if firstOfAll && m.Role == parse.RoleAssistant {
				lastAnswer = i
			}
		}
		counts := map[utterance]int{}
		for i, m := range prompt {
			if m.Text == "" || m.Relayed || m.Role == parse.RoleTool || (m.Role == parse.RoleAssistant && !firstOfAll) {
				continue
			}
			key := utteranceOf(m.Role, agent, m.Text)
			counts[key]++
			// What opens a turn is new even if it was said before, since the history may have been cut.
			opens := firstOfTurn && i == len(prompt)-1 && m.Role == parse.RoleUser
			if counts[key] > h.shown[key] || opens {
				h.shown[key] = max(h.shown[key], counts[key])
				if !yield(m, i <= lastAnswer && m.Role != parse.RoleSystem) {
					return
				}
			}
		}
	}
}
