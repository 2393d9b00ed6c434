package review

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/analysis/prompts"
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
}

// show cuts each of a step's texts to about limit bytes.
func show(s *conversation.Step, limit int) shownStep {
	cut := func(text string) string { return english.Excerpt(text, limit) }
	var heard []string
	for _, text := range s.Heard {
		heard = append(heard, cut(text.Body))
	}
	shown := shownStep{
		Step: s.N, Agent: cut(s.Agent.Name), Heard: cut(strings.Join(heard, " ")), Said: cut(s.Said.Body),
		Arguments: cut(s.Arguments.Body), Result: cut(s.Result.Body), Failed: s.Failed, Error: cut(s.Error),
	}
	if s.IsCall() || s.Span.Operation != nil {
		shown.Tool = cut(s.Name)
	}
	if s.Handoff != nil {
		shown.To, shown.Brief = cut(s.Handoff.To), cut(s.Handoff.Brief.Body)
	}
	return shown
}

// has reports whether a quotation is the step's, whatever its case and spacing.
func (s shownStep) has(quote string) bool {
	plain := func(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }
	quote = plain(strings.Trim(quote, "….\"“” "))
	return len(quote) >= 3 && slices.ContainsFunc([]string{
		s.Heard, s.Said, s.Tool, s.Arguments, s.Result, s.To, s.Brief, s.Error, line(s),
	},
		func(text string) bool { return strings.Contains(plain(text), quote) })
}

// line is one line of JSON. That escapes < and >, so no recorded text can close the tag around the run.
func line(value any) string {
	encoded, _ := json.Marshal(value) // only strings and numbers
	return string(encoded) + "\n"
}

// size allows for a model's tokenizer giving more tokens than ours.
func size(content string) int64 { return text.CountTokens(content) * 5 / 4 }

// window is a part of a run that fits one request.
type window struct {
	head  string
	steps []shownStep
	// tokens is the estimated size of text.
	tokens int64
}

func (w window) text() string {
	var text strings.Builder
	text.WriteString("<run>\n" + w.head)
	for _, s := range w.steps {
		text.WriteString(line(s))
	}
	return text.String() + "</run>"
}

// overlap is how many steps a window repeats, so that a fault at a seam is seen whole.
const overlap = 2

// windows divides a run into parts of at most room tokens. Each starts with the goal and the agents, in a third of that
// at most.
func windows(s *conversation.Conversation, room int64) (all []window) {
	current := window{head: head(s, room/3)}
	current.tokens = size(current.head)
	empty, sizes := current, make([]int64, len(s.Steps))
	for i, step := range s.Steps {
		limit := 3000
		shown := show(step, limit)
		for sizes[i] = size(line(shown)); sizes[i] > room*2/3/(overlap+1) && limit > 20; sizes[i] = size(line(shown)) {
			limit /= 2
			shown = show(step, limit)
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

// head shortens the prompts and tool descriptions until they fit.
func head(s *conversation.Conversation, room int64) string {
	for limit := 8000; ; limit /= 2 {
		var text strings.Builder
		if len(s.Requests) > 0 {
			text.WriteString(line(map[string]string{"goal": english.Excerpt(s.Requests[0].Text.Body, max(limit, 200))}))
		}
		if limit < 20 {
			return text.String() + line(map[string]string{"agents": "left out for their size"})
		}
		for _, agent := range s.Agents {
			text.WriteString(line(showAgent(agent, limit)))
		}
		if int64(text.Len()) < room*8 && size(text.String()) <= room {
			return text.String()
		}
	}
}

type shownAgent struct {
	Agent  string              `json:"agent"`
	Prompt []map[string]string `json:"prompt,omitempty"`
	// Tools are null where the telemetry does not list them.
	Tools map[string]string `json:"tools_on_offer"`
}

func showAgent(agent *conversation.Agent, limit int) shownAgent {
	shown := shownAgent{Agent: agent.Name}
	if agent.ToolsKnown {
		shown.Tools = map[string]string{}
		for _, tool := range agent.Tools {
			shown.Tools[tool.Name] = english.Excerpt(tool.Description, min(limit, 400))
		}
	}
	if prompt := prompts.Largest(agent); prompt != nil {
		for _, section := range prompt.Sections {
			if text := section.Text; section.Tool == nil && text != "" {
				if len(text) > limit { // a trim must quote it exactly, so its spacing is kept
					text = strings.ToValidUTF8(text[:limit], "") + "…"
				}
				shown.Prompt = append(shown.Prompt, map[string]string{"section": section.Name, "text": text})
			}
		}
	}
	return shown
}
