package story

import (
	"cmp"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/parsers/parse"
)

type builder struct {
	*Story
	none     *Text
	texts    map[string]*Text
	messages map[Message]*Message
	tools    map[parse.Tool]*Tool
	agents   map[string]*Agent
	runs     map[*resolve.Run]*Run
	offers   map[offer]bool
	// asking is each agent's latest model call, and latest each run's.
	asking map[*Agent]*Step
	latest map[*Run]*Step
	opened map[*Run]bool
	heard  map[hearing]bool

	scratch []byte
}

type offer struct {
	agent *Agent
	tool  string
}

// Tell makes the story of a timeline.
func Tell(t *conversation.Conversation) *Story {
	b := &builder{
		Story: &Story{}, none: &Text{}, texts: map[string]*Text{}, messages: map[Message]*Message{}, tools: map[parse.Tool]*Tool{},
		agents: map[string]*Agent{}, runs: map[*resolve.Run]*Run{}, offers: map[offer]bool{},
		asking: map[*Agent]*Step{}, latest: map[*Run]*Step{}, opened: map[*Run]bool{}, heard: map[hearing]bool{},
	}
	handoffs := b.addRuns(t)
	for _, span := range stepSpans(t, handoffs) {
		if span.Kind == conversation.AgentKind { // read in the same pass, since events are unpacked a bundle at a time
			run, content := b.run(span.Run), span.Content()
			run.Asked, run.Answer = b.lastOf(content.Input, parse.RoleUser), b.lastOf(content.Output, parse.RoleAssistant)
		}
		if span.Model != nil {
			b.addModelCall(span)
		} else if span.Tool != nil || handoffs[span] != nil {
			b.addCall(span, handoffs[span])
		}
	}
	b.number()
	b.completeRuns()
	b.findRequests()
	return b.Story
}

// addRuns also gives the handoffs, by the span that shows each.
func (b *builder) addRuns(t *conversation.Conversation) map[*conversation.Span]*resolve.Message {
	handoffs := map[*conversation.Span]*resolve.Message{}
	for _, unit := range t.Units {
		b.HiddenBy = append(b.HiddenBy, unit.Summary.HiddenBy...)
		for _, part := range unit.Parts {
			for _, m := range part.Messages {
				if span := t.SpanOf(&m.Step); span != nil && m.Kind != resolve.Reply && span.Model == nil {
					if call := callAround(span, m.Run); call != nil && handoffs[call] == nil {
						span = call
					}
					handoffs[span] = m
				}
			}
		}
	}
	b.HiddenBy = slices.Compact(slices.Sorted(slices.Values(b.HiddenBy)))
	for _, span := range t.Spans {
		if span.Kind == conversation.AgentKind {
			b.run(span.Run).Span = span
		}
	}
	return handoffs
}

// callAround gives the sender's tool call that a delegated run is nested in, which holds its brief and its result.
func callAround(span *conversation.Span, sender *resolve.Run) *conversation.Span {
	if span.Kind != conversation.AgentKind {
		return nil
	}
	outer := span.Parent
	for outer != nil && outer.Kind == conversation.OtherKind {
		outer = outer.Parent
	}
	if outer == nil || outer.Tool == nil || outer.Run != sender {
		return nil
	}
	return outer
}

// stepSpans orders by start. Clocks are coarse, so of two that start together, the first to finish its own work is first.
func stepSpans(t *conversation.Conversation, handoffs map[*conversation.Span]*resolve.Message) (spans []*conversation.Span) {
	for _, s := range t.Spans {
		if s.Run != nil && (s.Kind == conversation.AgentKind || s.Model != nil || s.Tool != nil || handoffs[s] != nil) {
			spans = append(spans, s)
		}
	}
	ownEnd := func(s *conversation.Span) int64 {
		if len(s.Children) > 0 {
			return min(s.End, s.Children[0].Start)
		}
		return s.End
	}
	slices.SortStableFunc(spans, func(a, b *conversation.Span) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(ownEnd(a), ownEnd(b)))
	})
	return spans
}

func (b *builder) run(resolved *resolve.Run) *Run {
	if resolved == nil {
		return nil
	}
	run := b.runs[resolved]
	if run == nil {
		agent := b.agents[resolved.Agent.Name]
		if agent == nil {
			agent = &Agent{Name: strings.Clone(resolved.Agent.Name)}
			b.agents[agent.Name], b.Agents = agent, append(b.Agents, agent)
		}
		run = &Run{Agent: agent, Failed: resolved.Failed, Asked: b.none, Answer: b.none}
		b.runs[resolved], b.Runs = run, append(b.Runs, run)
		run.Parent = b.run(resolved.Parent)
	}
	return run
}

func (b *builder) newStep(kind Kind, name string, span *conversation.Span, run *Run) *Step {
	return &Step{Kind: kind, Name: strings.Clone(name), Span: span, Run: run, Agent: run.Agent, Request: b.none, Said: b.none, Arguments: b.none, Result: b.none}
}

func (b *builder) text(body string) *Text {
	if body = strings.TrimSpace(body); body == "" {
		return b.none
	}
	text := b.texts[body]
	if text == nil {
		text = &Text{Body: strings.Clone(body)}
		b.texts[text.Body], b.Texts = text, append(b.Texts, text)
	}
	return text
}

// lastOf gives the text of the last message, if it has the role.
func (b *builder) lastOf(messages []parse.Message, role string) *Text {
	if n := len(messages); n > 0 && messages[n-1].Role == role {
		return b.text(messages[n-1].Text)
	}
	return b.none
}

// number puts each call that has no span after the model call that asked for it, and counts the steps.
func (b *builder) number() {
	spanned := b.Steps
	b.Steps = make([]*Step, 0, len(spanned))
	effects := map[string]Effect{}
	add := func(s *Step) {
		b.Steps, s.Agent.Steps, s.Run.Steps = append(b.Steps, s), append(s.Agent.Steps, s), append(s.Run.Steps, s)
		s.N = len(b.Steps)
		if message, failed := reportedError(s.Result); failed {
			s.Failed, s.Error = true, cmp.Or(s.Error, message)
		} else if s.Failed {
			s.Error = cmp.Or(s.Error, s.Result.Body)
		}
		if s.Works() {
			if _, known := effects[s.Name]; !known {
				effects[s.Name] = EffectOf(s.Name)
			}
			s.Effect = effects[s.Name]
			s.Result.give(s.N + 1)
		}
		if s.Error != "" {
			b.text(s.Error).give(s.N + 1)
		}
		for _, m := range s.Prompt {
			if m.Role != parse.RoleAssistant || m.Text.SaidBy == nil {
				m.Text.give(s.N)
			}
			if m.Calls.SaidBy == nil {
				m.Calls.give(s.N)
			}
		}
	}
	for _, s := range spanned {
		add(s)
		for _, call := range s.Calls {
			if call.Inferred {
				add(call)
			}
		}
	}
}
