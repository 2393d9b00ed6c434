package review

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/analysis/prompts"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/base/text"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// shownStep is a step as an outside service sees it.
type shownStep struct {
	Step      int    `json:"step"`
	Agent     string `json:"agent"`
	Heard     string `json:"heard,omitempty"`
	Said      string `json:"said,omitempty"`
	Tool      string `json:"tool,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Result    string `json:"result,omitempty"`
	To        string `json:"hands_over_to,omitempty"`
	Brief     string `json:"brief,omitempty"`
	Failed    bool   `json:"failed,omitempty"`
	Error     string `json:"error,omitempty"`
	// Redacted says that the runtime left the content out.
	Redacted bool `json:"content_not_recorded,omitempty"`

	cut bool
}

// show gives the step with a number. It cuts what was heard and said to about talk bytes, and other texts to data.
func show(c *conversation.Conversation, n, talk, data int) shownStep {
	s := c.Steps[n-1]
	shown := shownStep{Step: n, Failed: s.Failed, Redacted: s.Redacted}
	cut := func(text string, limit int) string {
		shown.cut = shown.cut || len(text) > limit
		return shorten(text, limit)
	}
	var heard []string
	for _, text := range s.Heard {
		heard = append(heard, text.Body)
	}
	// Without prompts, a request may still be known from the run's own input.
	if len(heard) == 0 && s.Request != nil && s.Turn > 0 && (n == 1 || c.Steps[n-2].Turn < s.Turn) {
		heard = append(heard, s.Request.Body)
	}
	shown.Agent = cut(s.Agent.Name, data)
	shown.Heard = cut(strings.Join(heard, "\n"), talk)
	shown.Said = cut(s.Said.Body, talk)
	shown.Arguments = cut(s.Arguments.Body, data)
	shown.Result = cut(s.Result.Body, data)
	shown.Error = cut(s.Error, data)
	if s.IsCall() || s.Span.Operation != nil {
		shown.Tool = cut(s.Name, data)
	}
	if s.Handoff != nil {
		shown.To = cut(s.Handoff.To, data)
		shown.Brief = cut(s.Handoff.Brief.Body, talk)
	}
	return shown
}

// shorten takes out the middle, since a long result often has its verdict at the end.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return english.Head(text, limit*2/3) + "…" + strings.ToValidUTF8(text[len(text)-limit/3:], "")
}

// quotable holds, by their numbers, the texts of the steps that have been searched for a quotation.
type quotable map[int]string

// has reports whether a quotation is from the step with a number, whatever its case and spacing.
func (q quotable) has(c *conversation.Conversation, n int, quote string) bool {
	if q[n] == "" {
		s := show(c, n, math.MaxInt, math.MaxInt)
		texts := []string{s.Heard, s.Said, s.Tool, s.Arguments, s.Result, s.To, s.Brief, s.Error, line(s)}
		q[n] = strings.Join(page.Map(texts, text.Folded), "\n")
	}
	quote = text.Folded(strings.Trim(quote, "….\"“” "))
	return len(quote) >= 3 && strings.Contains(q[n], quote)
}

// line is one line of JSON. That escapes < and >, so no recorded text can close the tag around the run.
func line(value any) string {
	encoded, _ := json.Marshal(value) // only strings and numbers
	return string(encoded) + "\n"
}

// size allows for a model's tokenizer giving more tokens than ours.
func size(content string) int64 { return text.CountTokens(content) * 5 / 4 }

// window is as much of a run as one request has.
type window struct {
	head    string
	headCut bool
	steps   []shownStep
	// tokens is the estimated size of text.
	tokens int64
}

func (w window) first() int { return w.steps[0].Step }
func (w window) last() int  { return w.steps[len(w.steps)-1].Step }

func (w window) cut() bool {
	return w.headCut || slices.ContainsFunc(w.steps, func(s shownStep) bool { return s.cut })
}

func (w window) text() string {
	var text strings.Builder
	text.WriteString("<run>\n" + w.head)
	for _, s := range w.steps {
		text.WriteString(line(s))
	}
	return text.String() + "</run>"
}

const (
	// maxWindow is for a run that is read in parts. It is well below what large models take, since they overlook more
	// in a long text.
	maxWindow = 24_000
	// overlap is how many steps a window repeats, so that a fault at a seam is seen whole.
	overlap = 2
	// shortestText is in bytes. A run that does not fit with arguments and results cut to this is read in parts.
	shortestText = 400
	// bytesPerToken is more than nearly any text has.
	bytesPerToken = 8
)

// layOut gives a run as one window of at most room tokens, with its longest texts cut no more than that needs.
// Failing that, it gives several.
func layOut(c *conversation.Conversation, room int64, partial bool) []window {
	if len(c.Steps) == 0 {
		return nil
	}
	var note string
	if partial {
		note = "This is only a part of a longer session. What seems to be missing may be in the rest. "
	}
	if slices.ContainsFunc(c.Steps, func(s *conversation.Step) bool { return s.Opaque }) {
		note += "An agent read something that is not shown here, such as an image or a file. "
	}
	start := newWindow(c, room*2/3, note)
	for limit := int(room * bytesPerToken); limit >= shortestText; limit = limit * 2 / 3 {
		w := start
		for n := 1; n <= len(c.Steps) && w.tokens <= room; n++ {
			shown := show(c, n, 4*limit, limit)
			w.steps = append(w.steps, shown)
			w.tokens += size(line(shown))
		}
		if w.tokens <= room {
			return []window{w}
		}
	}
	note += fmt.Sprintf("The run has %d steps, and these are only some of them.", len(c.Steps))
	return windows(c, min(room, maxWindow), note)
}

// windows divides a run into parts of at most room tokens. Each starts with the goal and the agents, in a third of that
// at most.
func windows(c *conversation.Conversation, room int64, note string) (all []window) {
	current := newWindow(c, room/3, note)
	empty, sizes := current, make([]int64, len(c.Steps))
	for i := range c.Steps {
		limit := 3000
		shown := show(c, i+1, limit, limit)
		for sizes[i] = size(line(shown)); sizes[i] > room*2/3/(overlap+1) && limit > 20; sizes[i] = size(line(shown)) {
			limit /= 2
			shown = show(c, i+1, limit, limit)
		}
		if n := len(current.steps); n > 0 && current.tokens+sizes[i] > room {
			all, current = append(all, current), empty
			for back := min(overlap, n-1); back > 0; back-- {
				current.steps, current.tokens = append(current.steps, all[len(all)-1].steps[n-back]),
					current.tokens+sizes[i-back]
			}
		}
		current.steps, current.tokens = append(current.steps, shown), current.tokens+sizes[i]
	}
	if len(current.steps) > 0 {
		all = append(all, current)
	}
	return all
}

// newWindow has no steps yet. It shortens the prompts and the tools' descriptions until they fit.
func newWindow(c *conversation.Conversation, room int64, note string) window {
	answer := c.Answer()
	isStep := slices.ContainsFunc(c.Steps, func(s *conversation.Step) bool { return s.Said.Body == answer.Body })
	for limit := int(room * bytesPerToken); ; limit /= 2 {
		var w window
		cut := func(text string, limit int) string {
			w.headCut = w.headCut || len(text) > limit
			return shorten(text, limit)
		}
		var about struct {
			Note   string `json:"note,omitempty"`
			Goal   string `json:"goal,omitempty"`
			Answer string `json:"final_answer,omitempty"`
		}
		about.Note = strings.TrimSpace(note)
		if len(c.Requests) > 0 { // a step has it whole
			about.Goal = shorten(c.Requests[0].Text.Body, min(max(limit, 200), 2000))
		}
		if !isStep {
			about.Answer = cut(answer.Body, max(limit, 200))
		}
		var text strings.Builder
		text.WriteString(line(about))
		if limit < 20 {
			w.headCut = true
			text.WriteString(line(map[string]string{"agents": "left out for their size"}))
		} else {
			for _, agent := range c.Agents {
				text.WriteString(line(showAgent(agent, limit, cut)))
			}
		}
		w.head = text.String()
		w.tokens = size(w.head)
		if limit < 20 || w.tokens <= room {
			return w
		}
	}
}

type shownAgent struct {
	Agent  string              `json:"agent"`
	Prompt []map[string]string `json:"prompt,omitempty"`
	// Tools are null where the telemetry does not list them.
	Tools map[string]string `json:"tools_on_offer"`
}

// showAgent gives up the tools' definitions before the prompt, which has the rules that a run is held to.
func showAgent(agent *conversation.Agent, limit int, cut func(string, int) string) shownAgent {
	shown := shownAgent{Agent: agent.Name}
	if agent.ToolsKnown {
		shown.Tools = map[string]string{}
		for _, tool := range agent.Tools {
			shown.Tools[tool.Name] = cut(strings.TrimSpace(tool.Description+"\n"+tool.Parameters), limit/16)
		}
	}
	if prompt := prompts.Largest(agent); prompt != nil {
		for _, section := range prompt.Sections {
			if section.Tool == nil && section.Text != "" {
				shown.Prompt = append(shown.Prompt, map[string]string{"section": section.Name, "text": cut(section.Text, limit)})
			}
		}
	}
	return shown
}
