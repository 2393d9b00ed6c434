package review

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// shortReply is in tokens, and no model refuses it.
const shortReply = 4000

func objectSchema(properties map[string]any) map[string]any {
	return map[string]any{
		"type": "object", "properties": properties, "required": slices.Sorted(maps.Keys(properties)),
		"additionalProperties": false,
	}
}

func listSchema(items any) map[string]any  { return map[string]any{"type": "array", "items": items} }
func enumSchema(values any) map[string]any { return map[string]any{"type": "string", "enum": values} }

func typeSchema(name string) map[string]any { return map[string]any{"type": name} }

// reading is a model's pass over one run.
type reading struct {
	apitypes.ModelReview
	notes []string
	usage resolve.Tokens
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

// newTask plans calls of at most limit tokens, of which at most reply are the answer's.
func (r Reviewer) newTask(prompt string, schema map[string]any, limit, reply int64) (t task, fits bool) {
	whole := min(r.model.Window(), limit)
	t = task{prompt: prompt, schema: schema, fixed: size(prompt) + size(line(schema)), reply: min(reply, whole/4)}
	t.room = whole - t.reply - t.fixed
	return t, t.room >= 300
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
