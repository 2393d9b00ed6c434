package conversation

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/parsers/parse"
)

// reader holds what Read needs while it works.
type reader struct {
	*Conversation
	history
	none     *Text
	texts    map[string]*Text
	messages map[Message]*Message
	tools    map[parse.Tool]*Tool
	agents   map[string]*Agent
	offers   map[offer]bool
	// asking is each agent's latest model call, and latest each run's.
	asking   map[*Agent]*Step
	latest   map[*Run]*Step
	byCallID map[string]*Step
	// opaque is that of the latest model call.
	opaque bool

	scratch []byte
}

type offer struct {
	agent *Agent
	tool  string
}

// Read unpacks the content, once, and fills in Steps, Runs, Agents, Requests and Texts. What one event lacks is
// taken from its neighbours. None of it refers to the events' bytes.
func (c *Conversation) Read() *Conversation {
	if c.runs != nil {
		return c
	}
	c.runs = map[*resolve.Run]*Run{}
	r := &reader{
		Conversation: c, history: newHistory(c.Continues), none: &Text{}, texts: map[string]*Text{},
		messages: map[Message]*Message{}, tools: map[parse.Tool]*Tool{}, agents: map[string]*Agent{},
		offers: map[offer]bool{}, asking: map[*Agent]*Step{}, latest: map[*Run]*Step{},
		byCallID: map[string]*Step{},
	}
	for _, span := range c.Spans {
		if span.Kind == AgentKind {
			r.run(span.Run)
		}
	}
	handoffs := c.handoffs()
	// One pass, since events are unpacked a bundle at a time.
	spans := c.stepSpans(handoffs)
	readers := readers(spans)
	for _, span := range spans {
		if span.Kind == AgentKind {
			r.readRun(span)
		}
		if span.Model != nil {
			r.addModelCall(span)
		} else if span.Operation != nil {
			r.addOperation(span, readers[span])
		} else if span.Tool != nil || handoffs[span] != nil {
			r.addCall(span, handoffs[span])
		}
	}
	r.leaveOutEvaluations()
	r.addCrashes()
	r.number()
	r.findAnswers()
	r.findBriefs()
	r.findRequests()
	return c
}

// RunOf gives the run with its content, or nil if none of it lies within the Conversation.
func (c *Conversation) RunOf(resolved *resolve.Run) *Run { return c.Read().runs[resolved] }

// handoffs gives the delegations and messages, by the span that shows each.
func (c *Conversation) handoffs() map[*Span]*resolve.Message {
	handoffs := map[*Span]*resolve.Message{}
	for part := range c.Parts() {
		for _, m := range part.Messages {
			span := c.SpanOf(&m.Step)
			if span == nil || m.Kind == resolve.Reply || span.Model != nil {
				continue
			}
			if call := callAround(span, m.Run); call != nil && handoffs[call] == nil {
				span = call
			}
			handoffs[span] = m
		}
	}
	return handoffs
}

// callAround gives the sender's tool call that a delegated run is nested in, which holds its brief and its result.
func callAround(span *Span, sender *resolve.Run) *Span {
	if span.Kind != AgentKind {
		return nil
	}
	outer := span.Parent
	for outer != nil && (outer.Kind == OtherKind || outer.Operation != nil) {
		outer = outer.Parent
	}
	if outer == nil || outer.Tool == nil || outer.Run != sender {
		return nil
	}
	return outer
}

// stepSpans orders by start. Clocks are coarse, so of two that start together, the first to finish its own work leads.
func (c *Conversation) stepSpans(handoffs map[*Span]*resolve.Message) (spans []*Span) {
	for _, s := range c.Spans {
		if s.Operation != nil ||
			s.Run != nil && (s.Kind == AgentKind || s.Model != nil || s.Tool != nil || handoffs[s] != nil) {
			spans = append(spans, s)
		}
	}
	ownEnd := func(s *Span) int64 {
		if len(s.Children) > 0 {
			return min(s.End, s.Children[0].Start)
		}
		return s.End
	}
	slices.SortStableFunc(spans, func(a, b *Span) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(ownEnd(a), ownEnd(b)))
	})
	return spans
}

func (r *reader) run(resolved *resolve.Run) *Run {
	if resolved == nil || r.runs[resolved] != nil {
		return r.runs[resolved]
	}
	agent := r.agents[resolved.Agent.Name]
	if agent == nil {
		agent = &Agent{Name: strings.Clone(resolved.Agent.Name)}
		r.agents[agent.Name] = agent
		r.Agents = append(r.Agents, agent)
	}
	run := &Run{
		Agent: agent, Span: r.SpanOf(&resolved.Step), Failed: resolved.Failed,
		Asked: r.none, Answer: r.none,
	}
	r.runs[resolved] = run
	r.Runs = append(r.Runs, run)
	run.Parent = r.run(resolved.Parent)
	return run
}

func (r *reader) readRun(span *Span) {
	run, content := r.run(span.Run), span.Reported()
	run.Error = strings.Clone(content.Error)
	run.Redacted = content.Redacted && len(content.Input) == 0
	run.tools, run.unlisted = r.declared(content.Tools), r.declared(content.UnlistedTools)
	content.Input = withoutTemplates(content.Input)
	run.Asked = r.text(lastOf(content.Input, parse.RoleUser))
	answer := lastOf(content.Output, parse.RoleAssistant)
	run.Answer, run.OwnAnswer = r.text(answer), r.verbatim(answer)
	run.News = r.newsOfRun(run, span, content.Input)
}

// lastOf gives the text of the last message, if it has the role.
func lastOf(messages []parse.Message, role string) string {
	if n := len(messages); n > 0 && messages[n-1].Role == role {
		return messages[n-1].Text
	}
	return ""
}

func (r *reader) newStep(kind StepKind, name string, span *Span, run *Run) *Step {
	return &Step{
		Kind: kind, Name: strings.Clone(name), Span: span, Run: run, Agent: run.Agent,
		Request: r.none, Said: r.none, Arguments: r.none, Result: r.none,
	}
}

// text holds each distinct text once, however often prompts repeat it.
func (r *reader) text(body string) *Text {
	body = strings.TrimSpace(body)
	if body == "" {
		return r.none
	}
	if text := r.texts[body]; text != nil {
		return text
	}
	body = strings.Clone(body)
	composed := norm.NFC.String(body) // a text is the same however its accents are stored
	text := r.texts[composed]
	if text == nil {
		text = &Text{Body: body}
		r.texts[composed] = text
		r.Texts = append(r.Texts, text)
	}
	if composed != body { // or each repeat would be composed again
		r.texts[body] = text
	}
	return text
}

// verbatim copies a text out of its event, unless a Text has it as it is.
func (r *reader) verbatim(body string) string {
	if text := r.texts[body]; text != nil && text.Body == body {
		return text.Body
	}
	return strings.Clone(body)
}

// leaveOutEvaluations keeps a judge's calls from passing for the agents'. Their spans still lead to them.
func (r *reader) leaveOutEvaluations() {
	if !slices.ContainsFunc(r.Spans, func(s *Span) bool { return s.Evaluates }) {
		return
	}
	r.Steps = slices.DeleteFunc(r.Steps, func(s *Step) bool { return s.Span.Evaluates })
	working := map[*Agent]bool{}
	for _, s := range r.Steps {
		working[s.Agent] = true
	}
	r.Agents = slices.DeleteFunc(r.Agents, func(a *Agent) bool { return !working[a] })
}

// number puts each call that has no span beside the model call that asked for it, and counts the steps.
func (r *reader) number() {
	spanned := r.Steps
	r.Steps = make([]*Step, 0, len(spanned))
	for _, s := range spanned {
		for _, call := range s.HostedCalls {
			r.append(call)
		}
		r.append(s)
		for _, call := range s.Calls {
			if call.Inferred {
				r.append(call)
			}
		}
	}
}

func (r *reader) append(s *Step) {
	r.Steps = append(r.Steps, s)
	s.Agent.Steps = append(s.Agent.Steps, s)
	s.Run.Steps = append(s.Run.Steps, s)
	s.N = len(r.Steps)
	if s.Kind != Guardrail {
		s.Failed, s.Error = judge(s.Failed, s.Error, s.Result.Body)
	}
	if s.Works() || s.Kind == Retrieval {
		s.Result.give(s.N + 1)
	}
	r.text(s.Error).give(s.N + 1)
	for _, m := range s.Prompt {
		if m.Role != parse.RoleAssistant || m.Text.SaidBy == nil {
			m.Text.give(s.N)
		}
		if m.Calls.SaidBy == nil {
			m.Calls.give(s.N)
		}
	}
}
