package genai

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/parsers/parse"
)

// Frameworks write parts of a prompt themselves. The span is often that of the model's client, whatever the
// framework, so they are known by their words.

// wrappers are the templates around a request. A message starts with start, and the request runs from after before,
// or else start, up to the first of ends that it has.
var wrappers = []struct {
	start, before string
	ends          []string
}{
	// CrewAI
	{start: "Current Task: ", ends: []string{
		"\n\nThis is the expected criteria for your final answer", "\n\nProvide your complete response:",
		"\n\nBegin! This is VERY important",
	}},
	// Strands' graph and swarm
	{start: "Original Task: ", ends: []string{"\n\nInputs from previous nodes:"}},
	{start: "Context:\nUser Request: ", ends: []string{
		"\n\nPrevious agents who worked on this:", "\n\nShared knowledge from previous agents:",
		"\n\nOther agents available for collaboration:", "\n\nYou have access to swarm coordination tools",
	}},
	{start: "Context:\nHandoff Message: ", ends: []string{"\n\nUser Request: "}},
	// smolagents
	{"New task:\nYou're a helpful agent named '", "\n---\nTask:\n", []string{"\n---\nYou're helping your manager"}},
	{"You're a helpful agent named '", "\n---\nTask:\n", []string{"\n---\nYou're helping your manager"}},
	{start: "New task:\n"},
	// AutoGen's orchestrator
	{start: "We are working to address the following user request:\n\n", ends: []string{"\n\n\nTo answer this request"}},
}

// promptings start the messages in the user's role by which a framework drives the model on.
var promptings = []string{
	// CrewAI
	"Analyze the tool result. If requirements are met", "Now it's time you MUST give your absolute best final answer",
	// smolagents
	"Now proceed and carry out this plan.", "You are a world expert at analyzing a situation",
	"Now write your updated facts below",
	"Based on the above, please provide an answer to the following user task:",
	// AutoGen
	"Read the above conversation. Then select the next role", speakerRequest,
	"Below I will present you a request. Before we begin", "Fantastic. To address this request we have assembled",
	"Recall we are working on the following request:", "As a reminder, we are working to solve the following task:",
	"Please briefly explain what went wrong on this last run", "We are working on the following task:",
}

// speakerRequest starts the message by which AutoGen asks who speaks next. It retells the whole conversation.
const speakerRequest = "You are in a role play game. The following roles are available:"

// handoffNote is what AutoGen tells the receiver of a handoff, in the user's role.
var handoffNote = regexp.MustCompile(`^Transferred to \S+, adopting the role of \S+ immediately\.$`)

// ReadTemplates tells what people and models said from what a framework wrote around it.
func ReadTemplates(c *parse.Content) {
	for i := range c.Input {
		switch m := &c.Input[i]; m.Role {
		case parse.RoleSystem:
			if strings.HasPrefix(m.Text, speakerRequest) {
				m.Role, m.Relayed = parse.RoleUser, true
			}
		case parse.RoleUser:
			readUserTemplate(m, i > 0 && len(c.Input[i-1].ToolCalls) > 0)
		case parse.RoleAssistant:
			readReAct(m)
		}
	}
	for i := range c.Output {
		readReAct(&c.Output[i])
	}
}

func readUserTemplate(m *parse.Message, afterRequest bool) {
	text := strings.TrimLeft(m.Text, "\n")
	if result, is := strings.CutPrefix(text, "Observation:"); is && afterRequest {
		m.Role, m.Text = parse.RoleTool, strings.TrimSpace(result)
		return
	}
	if slices.ContainsFunc(promptings, func(start string) bool { return strings.HasPrefix(text, start) }) ||
		strings.HasPrefix(text, "Transferred to ") && handoffNote.MatchString(text) {
		m.Relayed = true
		return
	}
	for _, w := range wrappers {
		if !strings.HasPrefix(text, w.start) {
			continue
		}
		_, m.Request, _ = strings.Cut(text, cmp.Or(w.before, w.start))
		for _, end := range w.ends {
			m.Request, _, _ = strings.Cut(m.Request, end)
		}
		return
	}
}

// reAct matches a reply in the ReAct form, by which CrewAI and LlamaIndex drive models without tool calling.
var reAct = regexp.MustCompile(
	`(?s)^Thought:(.*?)\n\s*(?:(?:Final )?Answer:(.*)|Action:([^\n]*)\n\s*Action Input:(.*))$`)

// readReAct sets a thought apart from the answer or the request after it.
func readReAct(m *parse.Message) {
	text := strings.TrimLeft(m.Text, "`\n ")
	if !strings.HasPrefix(text, "Thought:") || len(m.ToolCalls) > 0 {
		return
	}
	parts := reAct.FindStringSubmatch(text)
	if parts == nil {
		return
	}
	m.Reasoning, m.Text = parse.JoinLines(m.Reasoning, strings.TrimSpace(parts[1])), strings.TrimSpace(parts[2])
	if tool := strings.TrimSpace(parts[3]); tool != "" {
		// CrewAI writes the result into the model's own message.
		arguments, result, _ := strings.Cut(parts[4], "\nObservation:")
		m.ToolCalls = []parse.ToolRequest{
			{Name: tool, Arguments: strings.Trim(arguments, "`\n "), Result: strings.TrimSpace(result)},
		}
	}
}
