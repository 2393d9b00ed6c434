package review

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// PromptVersion changes with the prompt, and with how a run is shown to the model.
const PromptVersion = "1"

//go:embed prompt.md
var prompt string

const (
	// maxWindow is kept well below what large models take, since they overlook more in a long text.
	maxWindow = 24_000
	maxReply  = 4000
	// droppedUnquoted is a key of Record.Dropped.
	droppedUnquoted = "quote_not_in_step"
)

// candidate is a finding as the model writes it.
type candidate struct {
	Steps                                        []int
	Area                                         record.Area
	Severity                                     record.Severity
	Quote, What, Why, Fix, Tool, Section, Remove string
}

func objectSchema(properties map[string]any) map[string]any {
	return map[string]any{
		"type": "object", "properties": properties, "required": slices.Sorted(maps.Keys(properties)),
		"additionalProperties": false,
	}
}

func listSchema(items any) map[string]any  { return map[string]any{"type": "array", "items": items} }
func enumSchema(values any) map[string]any { return map[string]any{"type": "string", "enum": values} }

var schema = func() map[string]any {
	fields := map[string]any{
		"steps": listSchema(map[string]any{"type": "integer"}), "area": enumSchema(record.Areas),
		"severity": enumSchema([]record.Severity{record.Low, record.Medium, record.High}),
	}
	for name := range strings.FieldsSeq("quote what why fix tool section remove") {
		fields[name] = map[string]any{"type": "string"}
	}
	return objectSchema(map[string]any{"findings": listSchema(objectSchema(fields))})
}()

// reading is a model's pass over one run.
type reading struct {
	apitypes.ModelReview
	candidates []record.Finding
	unquoted   int
	notes      []string
	usage      resolve.Tokens
	// spent is usage, or the estimate where a server reported none.
	spent int64
}

// task is what a model is to do with each window.
type task struct {
	prompt string
	schema map[string]any
	// In tokens: fixed is the size of those two, reply the longest answer, and room what is left for a window.
	fixed, reply, room int64
}

func (r Reviewer) newTask(prompt string, schema map[string]any) (t task, fits bool) {
	whole := min(r.model.Window(), r.cfg.RecordTokens)
	t = task{prompt: prompt, schema: schema, fixed: size(prompt) + size(line(schema)), reply: min(maxReply, whole/4)}
	t.room = min(maxWindow, whole-t.reply-t.fixed)
	return t, t.room >= 300
}

func (r Reviewer) read(ctx context.Context, done *reading, s *conversation.Conversation) {
	t, fits := r.newTask(prompt, schema)
	if !fits {
		done.notes = append(done.notes,
			"The model was not asked: --analyze-record-tokens or --model-window leaves no room for the run.")
		return
	}
	all := windows(s, t.room)
	done.Windows = len(all)
	for _, w := range all {
		first, last := w.steps[0].Step, w.steps[len(w.steps)-1].Step
		answer, err := r.ask(ctx, done, t, w)
		if err != nil {
			done.notes = append(done.notes,
				fmt.Sprintf("The model did not read steps %d to %d: %v. The rules' findings stand.", first, len(s.Steps), err))
			break
		}
		if err := done.take(answer, w); err != nil {
			done.notes = append(done.notes,
				fmt.Sprintf("The model's answer on steps %d to %d was of no use: %v. The rules' findings stand.", first, last,
					err))
		}
	}
}

// account says what the model read, and what that and its answers to checks cost.
func (r Reviewer) account(done *reading) *apitypes.ModelReview {
	done.Name = r.model.Name()
	done.InputTokens, done.OutputTokens = done.usage.Input(), done.usage.Generated()
	done.CostUSD = r.prices.OfCall(&resolve.ModelCall{Model: done.Name, Tokens: done.usage})
	return &done.ModelReview
}

// ask reserves the most that a call can use before it is made, so that calls at the same time cannot pass a cap
// together.
func (r Reviewer) ask(ctx context.Context, done *reading, t task, w window) (llm.Reply, error) {
	input, output := t.fixed+w.tokens, t.reply
	reserved, used := input+output, int64(0)
	if done.spent+reserved > r.cfg.RecordTokens {
		return llm.Reply{}, fmt.Errorf("that could pass the cap of %d tokens for one record", r.cfg.RecordTokens)
	}
	if r.ledger != nil {
		total, err := r.ledger.Add(ctx, reserved)
		if err != nil {
			return llm.Reply{}, errors.New("the day's use of tokens could not be read")
		}
		defer func() { _, _ = r.ledger.Add(context.WithoutCancel(ctx), used-reserved) }() // failing that, too much stays reserved
		if total > r.cfg.DailyTokens {
			return llm.Reply{}, fmt.Errorf("that could pass the cap of %d tokens for one day", r.cfg.DailyTokens)
		}
	}
	reply, err := r.model.Complete(ctx, llm.Request{
		System: t.prompt, Messages: []llm.Message{{Role: llm.User, Text: w.text()}}, MaxTokens: output, Schema: t.schema,
	}, nil)
	used = reply.Usage.Input() + reply.Usage.Generated()
	if used == 0 && (err == nil || reply.Text != "") {
		used = input + size(reply.Text)
	}
	done.spent += used
	done.usage.Add(reply.Usage)
	return reply, err
}

// decodeReply reads the JSON object in a reply, after which complete must hold.
func decodeReply(reply llm.Reply, into any, complete func() bool) error {
	// A server that ignores the schema lets the model put words or a fence around the object.
	object := reply.Text[max(0, strings.IndexByte(reply.Text, '{')):]
	switch err := json.NewDecoder(strings.NewReader(object)).Decode(into); {
	case err == nil && complete():
		return nil
	case reply.Stop == llm.OutOfRoom:
		return errors.New("it was cut off for its length")
	case reply.Stop == llm.Refused:
		return errors.New("the model declined")
	}
	return errors.New("it is not the JSON that was asked for")
}

// take keeps the findings that quote a step which the model was shown.
func (done *reading) take(reply llm.Reply, w window) error {
	var answer struct{ Findings *[]candidate }
	if err := decodeReply(reply, &answer, func() bool { return answer.Findings != nil }); err != nil {
		return err
	}
	done.WindowsRead++
	shown := func(step int) bool { return step >= w.steps[0].Step && step < w.steps[0].Step+len(w.steps) }
	for _, c := range *answer.Findings {
		c.Steps = slices.DeleteFunc(c.Steps, func(step int) bool { return !shown(step) })
		// A trim quotes the prompt instead, and the deterministic pass checks that.
		if c.Area != record.PromptRedundancy &&
			!slices.ContainsFunc(c.Steps, func(step int) bool { return w.steps[step-w.steps[0].Step].has(c.Quote) }) {
			done.unquoted++
			continue
		}
		f := record.Finding{
			Area: c.Area, Severity: c.Severity, Subject: c.Tool, What: english.Excerpt(c.What, 600),
			Why: english.Excerpt(c.Why, 600), Fix: english.Excerpt(c.Fix, 600),
			Trim: &record.Trim{Section: c.Section, Remove: c.Remove},
		}
		for _, step := range c.Steps {
			f.Evidence = append(f.Evidence, record.Citation{Step: step})
		}
		done.candidates = append(done.candidates, f)
	}
	return nil
}
