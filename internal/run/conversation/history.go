package conversation

import (
	"cmp"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/parse"
)

// Utterance is a message where it first appears.
type Utterance struct {
	Role string
	// Text is as it was sent.
	Text   string
	Images []Image
	// Earlier says that it is known only from the history in the first prompt.
	Earlier bool
	// Call is set for a tool's message in that history, whose Text is the result.
	Call *parse.ToolRequest
}

// history tells what is new in a prompt from what it repeats.
type history struct {
	// seen is how often each message has stood in one prompt, at most. So a second "yes" is new, and its repeats are not.
	seen map[said]int
	// opened holds the traces that have had a prompt, and prompted the agents.
	opened   map[event.TraceID]bool
	prompted map[*Agent]bool
	// asked holds the last message of a run's input, until a model's prompt has it too.
	asked map[*Text]bool
	// retold holds the messages in the user's role that no user wrote.
	retold map[*Text]bool
	// returned holds the call that each result came from.
	returned map[*Text]*Step
	// linked holds the calls whose prompts later ones may go on from, by their ids.
	linked map[string]*linked
	// begun says that the history from before the telemetry has been read, and continues that it was read elsewhere.
	begun, continues bool
	counts           map[said]int
}

type said struct {
	role string
	// agent is set for a system prompt, which each agent has for itself.
	agent *Agent
	text  *Text
}

func newHistory(continues bool) history {
	return history{
		seen: map[said]int{}, opened: map[event.TraceID]bool{}, prompted: map[*Agent]bool{}, asked: map[*Text]bool{},
		retold: map[*Text]bool{}, returned: map[*Text]*Step{}, linked: map[string]*linked{},
		begun: continues, continues: continues, counts: map[said]int{},
	}
}

// newsOfRun reads a run's own input.
func (r *reader) newsOfRun(run *Run, span *Span, input []parse.Message) (news []Utterance) {
	r.eachNew(run.Agent, span, input, func(at int, text *Text, earlier bool) {
		if at == len(input)-1 && input[at].Role == parse.RoleUser {
			r.asked[text] = true
		}
		news = r.appendUtterance(news, span, input[at], earlier)
	})
	return news
}

// readPrompt gives a model call its News, and what it Heard.
func (r *reader) readPrompt(s *Step, prompt []parse.Message) {
	if len(prompt) == 0 {
		return
	}
	unanswered := r.answeredUpTo(prompt) + 1
	calls := r.earlierCalls(prompt)
	addCallsBefore := func(at int) {
		for ; len(calls) > 0 && calls[0].at < at; calls = calls[1:] {
			s.News = append(s.News, calls[0].Utterance)
		}
	}
	isNew := map[int]bool{}
	r.eachNew(s.Agent, s.Span, prompt, func(at int, text *Text, earlier bool) {
		isNew[at] = true
		addCallsBefore(at)
		if r.retells(s, prompt[at], text, at == len(prompt)-1) {
			r.retold[text] = true
		} else if at < unanswered || !r.asked[text] { // else the run's input has shown it
			s.News = r.appendUtterance(s.News, s.Span, prompt[at], earlier)
		}
	})
	addCallsBefore(len(prompt))
	for at := unanswered; at < len(prompt); at++ {
		if prompt[at].Role != parse.RoleUser {
			continue
		}
		if text := r.text(prompt[at].Text); isNew[at] || r.asked[text] {
			s.Heard = append(s.Heard, text)
			delete(r.asked, text)
		}
	}
	r.begun = true
}

// withoutTemplates gives the messages as their authors wrote them.
func withoutTemplates(messages []parse.Message) []parse.Message {
	if !slices.ContainsFunc(messages, func(m parse.Message) bool { return m.Request != "" }) {
		return messages
	}
	messages = slices.Clone(messages)
	for i, m := range messages {
		if m.Request != "" {
			messages[i].Text = m.Request
		}
	}
	return messages
}

// retells tells whether a message in the user's role is the runtime's own, or another agent's words or
// tool's result, as in a group chat.
func (r *reader) retells(s *Step, m parse.Message, text *Text, isLast bool) bool {
	if m.Role != parse.RoleUser || m.Relayed {
		return m.Relayed
	}
	if r.asked[text] {
		return false
	}
	if author := r.agents[m.Name]; author != nil && author != s.Agent && m.Name != parse.RoleUser {
		return text.SaidBy != nil || r.asking[author] != nil
	}
	// A person may open a turn with the very words of an agent, such as "OK".
	by := cmp.Or(text.SaidBy, r.returned[text])
	return by != nil && by.Agent != s.Agent && (!isLast || by.Span.TraceID == s.Span.TraceID)
}

type earlierCall struct {
	Utterance
	// at is the position of its result in the prompt.
	at int
}

// earlierCalls gives the tool calls that only the history in the first prompt shows.
func (r *reader) earlierCalls(prompt []parse.Message) (calls []earlierCall) {
	if r.begun || slices.ContainsFunc(r.Steps, (*Step).IsCall) {
		return nil
	}
	var open []parse.ToolRequest
	for at, m := range prompt {
		open = append(open, m.ToolCalls...)
		if m.Role != parse.RoleTool {
			continue
		}
		request := parse.ToolRequest{Name: m.Name}
		open = open[max(0, len(open)-maxOpenRequests):]
		if i := slices.IndexFunc(open, func(o parse.ToolRequest) bool { return agree(o.ID, m.CallID) }); i >= 0 {
			request = open[i]
			open = slices.Delete(open, i, i+1)
		}
		if request.Name == "" {
			request.Name = UnnamedTool
		}
		call := &parse.ToolRequest{Name: strings.Clone(request.Name), Arguments: r.verbatim(request.Arguments)}
		calls = append(calls, earlierCall{
			Utterance{Role: parse.RoleTool, Text: r.verbatim(m.Text), Earlier: true, Call: call}, at,
		})
	}
	return calls
}

// maxOpenRequests keeps a history of requests with no results from costing its square.
const maxOpenRequests = 256

// answeredUpTo is lastAnswer, but where the telemetry begins in the middle of a turn, that turn's request is open.
func (h *history) answeredUpTo(prompt []parse.Message) int {
	end := len(prompt)
	if !h.begun && prompt[end-1].Role == parse.RoleTool {
		for end > 0 && prompt[end-1].Role != parse.RoleUser {
			end--
		}
	}
	if end == 0 {
		end = len(prompt)
	}
	return lastAnswer(prompt[:end])
}

// appendUtterance leaves out what the runtime retells of other agents, whose own steps show it.
func (r *reader) appendUtterance(news []Utterance, in *Span, m parse.Message, earlier bool) []Utterance {
	if m.Relayed {
		return news
	}
	return append(news, Utterance{
		Role: r.message(m).Role, Text: r.verbatim(m.Text), Images: imagesIn(in, m.Images), Earlier: earlier,
	})
}

// eachNew visits the messages that a prompt adds, each with whether it was said before the telemetry begins.
// Agents' answers count only then: later ones are known from their own calls, and frameworks reword them in the
// history.
func (r *reader) eachNew(agent *Agent, span *Span, prompt []parse.Message, visit func(int, *Text, bool)) {
	if len(prompt) == 0 {
		return
	}
	answered := r.answeredUpTo(prompt)
	first, opening := !r.begun, !r.opened[span.TraceID]
	shownElsewhere := r.continues && !r.prompted[agent]
	r.opened[span.TraceID] = true
	if answered >= 0 {
		r.begun, r.prompted[agent] = true, true
	}
	clear(r.counts)
	for at, m := range prompt {
		if m.Text == "" || m.Role == parse.RoleTool || m.Role == parse.RoleAssistant && !first {
			continue
		}
		message := r.message(m)
		key := said{role: message.Role, text: message.Text}
		if m.Role == parse.RoleSystem {
			key.agent = agent
		}
		r.counts[key]++
		// What opens a turn is new even if it was said before, since the history may have been cut.
		opens := opening && at == len(prompt)-1 && m.Role == parse.RoleUser
		if message.Text.Empty() || r.counts[key] <= r.seen[key] && !opens {
			continue
		}
		r.seen[key] = max(r.seen[key], r.counts[key])
		if past := at <= answered && m.Role != parse.RoleSystem; !past || !shownElsewhere {
			visit(at, message.Text, first && (past || m.Role == parse.RoleAssistant))
		}
	}
}

// lastAnswer is the position of a prompt's last message from a model, or -1.
func lastAnswer(prompt []parse.Message) int {
	at := len(prompt) - 1
	for at >= 0 && prompt[at].Role != parse.RoleAssistant {
		at--
	}
	return at
}
