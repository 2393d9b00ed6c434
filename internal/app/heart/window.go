package heart

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/base/text"
	"github.com/synapsee/synapsee/internal/client/tools"
	"github.com/synapsee/synapsee/internal/engine/llm"
)

const (
	minWindow = 8000
	// preamble is room for the system prompt and the tools' definitions.
	preamble = 3400
	// longResult is the size above which a result is summarised, in any window.
	longResult = 15_000
)

// window shares out a model's window, in tokens.
type window struct {
	reply, history int
	// These are the most that one part of the history may take.
	question, result, summary int
	// reasoned has this answer's replies that came with a Thought, by their numbers. Reasoning is never stored.
	reasoned map[int]*llm.Reply
}

func windowOf(m llm.Model) window {
	size := int(m.Window())
	reply := min(size/8, 8000)
	history := size*9/10 - reply - preamble // the model's own tokenizer may count more
	return window{
		reply: reply, history: history, question: history / 4, result: min(history/2, longResult),
		summary: min(history/8, 2000), reasoned: map[int]*llm.Reply{},
	}
}

func count(texts ...string) int { return int(text.CountTokens(texts...)) }

// clip shortens a text to about so many tokens.
func clip(text string, most int) string {
	for size := count(text); size > most && len(text) > 100; size = count(text) {
		text = tools.Clip(text, max(0, min(len(text)*most/size, len(text)-50)-30))
	}
	return text
}

var fenceTag = regexp.MustCompile(`(?i)<(\s*/?\s*data\b)`)

// fence marks text that must not instruct the model. The text cannot end the mark.
func fence(source, text string) string {
	return fmt.Sprintf("<data source=%q>\n%s\n</data>", fenceTag.ReplaceAllString(source, "&lt;$1"),
		fenceTag.ReplaceAllString(text, "&lt;$1"))
}

// line is a message as the model sees it.
type line struct {
	number int // its index in the talk
	transcript.Message
	// payload is its result or its files, which can be left out.
	payload string
	// reply is the model's own, if it must be passed back as it came.
	reply *llm.Reply
	size  int
}

func (w window) lineOf(number int, m transcript.Message) line {
	l := line{number: number, Message: m, reply: w.reasoned[number]}
	if m.Instructions != "" {
		l.Text += "\n\nFollow this skill, drawing on all of our conversation:\n" + m.Instructions
	}
	for _, file := range m.Files {
		shown := clip(file.Text, w.result/len(m.Files))
		l.payload += "\n\n" + fence("attached file "+file.Name, shown)
		if shown != file.Text {
			l.payload += fmt.Sprintf("\n[Cut short: recall with message=%d has it whole.]", number)
		}
	}
	if m.Role == transcript.Tool {
		l.payload = fence(m.Tool, clip(cmp.Or(m.Summary, m.Result, m.Error), w.result))
		if m.Summary != "" {
			l.payload += fmt.Sprintf("\n[That is a summary of a long result: recall with message=%d has it whole.]",
				number)
		}
	}
	l.Text, l.Arguments = clip(l.Text, max(w.question, w.reply)), clip(l.Arguments, w.summary)
	l.measure()
	return l
}

func (l *line) measure() {
	l.size = 20 + count(l.Text, l.Arguments, l.payload)
	if l.reply != nil {
		l.size = max(l.size, 20+int(l.reply.Usage.Generated()))
	}
}

func sizeOf(lines []line) (size int) {
	for _, l := range lines {
		size += l.size
	}
	return size
}

// history is what the model is to see of a talk.
type history struct {
	recap string
	lines []line
	// current is the index of the last question.
	current int
}

// read leaves out results and files, the oldest first, as far as the history is too long.
// Those of the last question stay.
func (w window) read(messages []transcript.Message) history {
	var h history
	from, question := 0, 0
	for i, m := range messages {
		if m.Role == transcript.User {
			question = i
		} else if m.Role == transcript.Recap && m.Covers <= question {
			h.recap, from = clip(m.Text, w.summary), m.Covers
		}
	}
	for i := from; i < len(messages); i++ {
		if i == question {
			h.current = len(h.lines)
		}
		if messages[i].Role != transcript.Recap {
			h.lines = append(h.lines, w.lineOf(i, messages[i]))
		}
	}
	h.leaveOutPayloads(h.current, w.history)
	return h
}

func (h *history) size() int { return count(h.recap) + sizeOf(h.lines) }

func (h *history) leaveOutPayloads(before, room int) {
	excess := h.size() - room
	for i := 0; i < before && excess > 0; i++ {
		if l := &h.lines[i]; len(l.payload) > 200 {
			excess -= l.size
			l.payload = fmt.Sprintf("\n[A result or files are left out for room: recall with message=%d has them.]",
				l.number)
			l.measure()
			excess += l.size
		}
	}
}

// toRecap gives the first lines, if a recap must stand in for them. The latest exchanges stay as far as they are short.
func (w window) toRecap(h history) []line {
	if h.size() <= w.history || sizeOf(h.lines[:h.current]) <= w.history/4 {
		return nil
	}
	end := h.current
	for i, kept := end-1, 0; i > 0 && kept+h.lines[i].size <= w.history/8; i-- {
		kept += h.lines[i].size
		if h.lines[i].Role == transcript.User {
			end = i
		}
	}
	return h.lines[:end]
}

// fit gives the history as messages within the window, at the cost of the answer's own first steps if need be.
func (w window) fit(h history) (messages []llm.Message) {
	h.leaveOutPayloads(len(h.lines)-1, w.history)
	for first := h.current + 1; h.size() > w.history && first < len(h.lines); {
		next := slices.IndexFunc(h.lines[first+1:], func(l line) bool { return l.Role == transcript.Assistant })
		if next < 0 {
			break
		}
		h.lines = slices.Delete(h.lines, first, first+1+next)
	}
	caller := -1 // the assistant's message that tool calls belong to
	for i, l := range h.lines {
		if i == 0 && h.recap != "" {
			l.Text = fence(fmt.Sprintf("recap of messages 0 to %d, which recall has whole", l.number-1), h.recap) +
				"\n\n" + l.Text
		}
		switch l.Role {
		case transcript.User:
			messages, caller = append(messages, llm.Message{Role: llm.User, Text: l.Text + l.payload}), -1
		case transcript.Assistant:
			messages, caller = append(messages, llm.Message{Role: llm.Assistant, Text: l.Text}), len(messages)
			if l.reply != nil {
				messages[caller] = l.reply.Message
			}
		case transcript.Tool:
			if caller < 0 {
				messages, caller = append(messages, llm.Message{Role: llm.Assistant}), len(messages)
			}
			id := l.CallID
			if messages[caller].Thought == nil {
				id = callID(l.number)
				messages[caller].Calls = append(messages[caller].Calls, llm.Call{
					ID: id, Name: l.Tool, Arguments: json.RawMessage(l.Arguments),
				})
			}
			messages = append(messages, llm.Message{
				Role: llm.ToolResult, CallID: id, Text: l.payload, Failed: l.Failed,
			})
		}
	}
	return messages
}

// callID has the nine letters and digits that the strictest servers ask for.
func callID(number int) string { return fmt.Sprintf("call%05d", number) }
