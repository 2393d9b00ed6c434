// Package crewai reads CrewAI as OpenInference traces it.
package crewai

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/genai"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	scope   = "openinference.instrumentation.crewai"
	notOurs = parse.Declined("the scope is not that of OpenInference's CrewAI instrumentation")

	// A delegation does not throw: its result starts with one of these.
	noSuchCoworker = "Error executing tool. coworker mentioned not found"
	coworkerFailed = "Error executing task with agent"
)

// Parser corrects what the generic parser reads.
type Parser struct{ genai.Parser }

func (Parser) Name() string { return "crewai" }

func (p Parser) Parse(e *event.Event, out *pb.Facts) error {
	if !strings.HasPrefix(e.Scope, scope) { // its event listener has a scope below it
		return notOurs
	}
	if err := p.Parser.Parse(e, out); err != nil {
		return err
	}
	switch {
	case isAgent(e):
		out.Run.Agent, out.Run.Tentative, out.Label = cmp.Or(out.Run.Agent, roleOf(e)), false, ""
	case out.Tool != nil && e.Scope != scope:
		// The event listener gives a coworker's run a span, within that of the tool.
		if asksCoworker(e) {
			out.Message = &pb.Message{Kind: pb.Message_DELEGATION, Answered: true, Tentative: true}
		}
	case out.Tool != nil:
		// A coworker has no span but that of the tool which asks it.
		if coworker := coworkerOf(e); coworker != "" {
			out.Run, out.Tool = &pb.Run{Identity: pb.Run_THIS_SPAN, Agent: coworker}, nil
			out.Failed = out.Failed || strings.HasPrefix(e.Attrs.String("output.value"), coworkerFailed)
		}
	case out.Model == nil:
		// A crew or a flow without a name is called by its class or its id.
		name, isKickoff := strings.CutSuffix(e.Name, ".kickoff")
		class, _, _ := strings.Cut(name, "_")
		if isKickoff && name != "crew" && class != "Crew" && class != "Flow" {
			out.Composition = name
		}
	}
	return nil
}

func isAgent(e *event.Event) bool {
	return e.Kind == event.Span && e.Attrs.String("openinference.span.kind") == "AGENT" &&
		e.Attrs.Get("gen_ai.operation.name") == nil
}

// roleOf gives an agent's role, which is its name. One that comes from YAML ends in a new line.
func roleOf(e *event.Event) string {
	role := e.Attrs.String("graph.node.id")
	if role == "" {
		role, _, _ = strings.Cut(e.Name, ".")
	}
	return strings.TrimSpace(role)
}

func asksCoworker(e *event.Event) bool {
	switch e.Attrs.String("tool.name") {
	case "Delegate work to coworker", "Ask question to coworker", "delegate_work_to_coworker", "ask_question_to_coworker":
		return true
	}
	return false
}

// coworkerOf gives the agent whose run a tool's span stands for, if any.
func coworkerOf(e *event.Event) string {
	if e.Scope != scope || !asksCoworker(e) ||
		strings.HasPrefix(strings.TrimSpace(e.Attrs.String("output.value")), noSuchCoworker) {
		return ""
	}
	asked := parse.Field(gjson.Parse(e.Attrs.String("input.value")), "coworker", "co_worker").Str
	if list, isList := strings.CutPrefix(asked, "["); isList {
		asked, _, _ = strings.Cut(strings.TrimSuffix(list, "]"), ",")
	}
	asked = strings.Join(strings.Fields(strings.ReplaceAll(asked, `"`, "")), " ")
	// The model may spell the role in any case. The tool's description lists the roles as they were written.
	_, roles, _ := strings.Cut(e.Attrs.String("tool.description"), "following coworkers: ")
	for role := range strings.FieldsFuncSeq(roles, func(c rune) bool { return c == ',' || c == '\n' }) {
		if role := strings.TrimSpace(role); role != asked && strings.EqualFold(role, asked) {
			return role
		}
	}
	return asked
}

func (p Parser) Content(e *event.Event) parse.Content {
	c := p.Parser.Content(e)
	if task := e.Attrs.String("task_description"); task != "" && isAgent(e) && !c.Redacted {
		c.Input = parse.Said(parse.RoleUser, task)
	}
	if coworkerOf(e) == "" {
		return c
	}
	task := parse.Field(gjson.Parse(c.Arguments), "task", "question").Str
	run := parse.Content{Input: parse.Said(parse.RoleUser, task), Redacted: c.Redacted}
	if strings.HasPrefix(c.Result, coworkerFailed) {
		run.Error = c.Result
	} else {
		run.Output = parse.Said(parse.RoleAssistant, c.Result)
	}
	return run
}
