package heart

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/tools"
	"github.com/synapsee/synapsee/internal/engine/llm"
)

// step asks the model once and makes the calls that it wants.
// They are stored with its reply, so no call ever lacks its result.
func (a *answer) step(ctx context.Context, last bool) (done bool, err error) {
	request := llm.Request{
		System: systemPrompt + "\nToday is " +
			a.trace.begun.UTC().Format("Monday, 2006-01-02, and the hour is 15:00 UTC."),
		MaxTokens: int64(a.window.reply),
	}
	request.Messages, err = a.prompt(ctx)
	if err != nil {
		return false, err
	}
	for _, tool := range a.tools {
		request.Tools = append(request.Tools, llm.Tool{
			Name: tool.Name, Description: tool.Description, Schema: tool.Schema,
		})
	}
	if last {
		request.System += "\nYou have used up your tool calls. Answer now with what you have, and say what you " +
			"could not check."
	}
	a.setDoing("")
	reply, said, err := a.complete(ctx, request, func(text string) {
		a.update(func(p *progress) { p.draft.Text += text })
	})
	if err != nil {
		return false, err
	}
	said.Text = checkCitations(ctx, a.asker.API, strings.TrimSpace(reply.Text))
	done = last || len(reply.Calls) == 0
	if done {
		switch {
		case len(reply.Calls) > 0:
			said.Text += "\n\n*Heart stopped at its limit of steps or tokens for one answer. Ask it to go on.*"
		case reply.Stop == llm.Refused:
			said.Text += "\n\n*The model declined to answer.*"
		case said.Text == "" && reply.Stop == llm.OutOfRoom:
			const spent = "the model spent all %d tokens of its reply on reasoning: resume, or ask something narrower"
			return false, failure(fmt.Sprintf(spent, request.MaxTokens))
		case said.Text == "":
			return false, failure("the model gave an empty reply")
		case reply.Stop == llm.OutOfRoom:
			said.Text += "\n\n*The reply reached its length limit. Ask Heart to go on.*"
		}
		said.Text = strings.TrimSpace(said.Text)
		return true, a.append(ctx, transcript.TalkIdle, "", said)
	}
	if reply.Thought != nil && len(reply.Calls) <= maxCallsPerStep { // else some of its calls get no result
		a.window.reasoned[len(a.messages)] = &reply
	}
	added := []transcript.Message{said}
	for _, wanted := range reply.Calls[:min(len(reply.Calls), maxCallsPerStep)] {
		call, err := a.call(ctx, wanted)
		if err != nil {
			return false, err
		}
		added = append(added, call)
	}
	return false, a.append(ctx, transcript.TalkAnswering, "", added...)
}

// complete calls the model, and gives its reply with a message that is yet without text.
func (a *answer) complete(
	ctx context.Context, request llm.Request, onText func(string),
) (llm.Reply, transcript.Message, error) {
	begun := time.Now()
	reply, err := a.Model.Complete(ctx, request, onText)
	said := transcript.Message{Role: transcript.Assistant, Agent: Agent, Model: a.Model.Name(), Time: time.Now().UTC()}
	if ctx.Err() != nil {
		return reply, said, ctx.Err()
	}
	used := int(reply.Usage.Input() + reply.Usage.Generated())
	if used == 0 { // not every server reports it
		used = preamble + count(reply.Text)
		for _, m := range request.Messages {
			used += count(m.Text)
		}
	}
	a.spent += used
	said.TraceID, said.SpanID = a.trace.modelCall(begun, strings.TrimSuffix(a.Provider, "-responses"),
		a.Model.Name(), request, reply, err)
	if err != nil {
		err = failure(err.Error())
	}
	return reply, said, err
}

// call runs a tool. What goes wrong in it is for the model to read.
func (a *answer) call(ctx context.Context, wanted llm.Call) (_ transcript.Message, err error) {
	call := transcript.Message{
		Role: transcript.Tool, Agent: Agent, CallID: wanted.ID, Time: time.Now().UTC(), Tool: "unknown",
		Arguments: string(wanted.Arguments),
	}
	err = fmt.Errorf("there is no tool %.80q", wanted.Name)
	if at := slices.IndexFunc(a.tools, func(t tools.Tool) bool { return t.Name == wanted.Name }); at >= 0 {
		call.Tool = wanted.Name
		a.setDoing("Calling " + call.Tool)
		// A long span or trace comes in one piece, to be summarised with the question in mind.
		size := min(a.window.history*8, 400_000)
		if call.Tool == transcript.RecallTool { // whose point is the exact text
			size = a.window.result * 3 / 2
		}
		call.Result, err = a.tools[at].Call(tools.WithBudget(ctx, size), wanted.Arguments)
	}
	if ctx.Err() != nil {
		return call, ctx.Err()
	}
	if err != nil {
		call.Failed, call.Error = true, err.Error()
	}
	if err := noteSources(ctx, a.log, a.trace.session, call.Time, call); err != nil {
		return call, err
	}
	call.TraceID, call.SpanID = a.trace.toolCall(call)
	if refusal := unauthorized(err); refusal != nil {
		return call, refusal
	}
	if count(call.Result) <= a.window.result || a.spent >= a.cfg.MaxTokens { // with no tokens left it is cut instead
		return call, nil
	}
	a.setDoing("Summarising a long result")
	call.Summary, err = a.summarise(ctx, call)
	return call, err
}

// noteSources ties a talk to what some calls quote.
func noteSources(ctx context.Context, log TalkLog, id string, read time.Time, messages ...transcript.Message) error {
	var quoted tools.Quoted
	for _, m := range messages {
		if transcript.IsLookup(m) {
			quoted.Add(m.Tool, m.Arguments, m.Result)
		}
	}
	return log.tieToSources(ctx, id, read, quoted)
}

func unauthorized(err error) error {
	if problem, is := errors.AsType[*apiclient.Problem](err); is && problem.Status == http.StatusUnauthorized {
		return failure("the asker's key or sign-in has ended")
	}
	return nil
}
