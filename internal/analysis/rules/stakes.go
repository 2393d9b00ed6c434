package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// Context is what the rules know beside the run. The zero value knows nothing.
type Context struct {
	// Prices may be nil. Only the runtime's own figures then give a cost.
	Prices *pricing.Table
	// Usual is nil unless the service has enough runs.
	Usual *Usual
}

// costOf gives a model call's cost, or nil if that is not known.
func (c Context) costOf(s *conversation.Step) *float64 {
	if c.Prices == nil {
		return s.Span.Model.CostUSD
	}
	return c.Prices.OfCall(s.Span.Model)
}

func (c Context) priceOf(s *conversation.Step) (pricing.Price, bool) {
	if c.Prices == nil {
		return pricing.Price{}, false
	}
	return c.Prices.Lookup(s.Name, s.Span.Model.Rate, s.Tokens.PromptBand())
}

// PromptStake is what some tokens of a model call's prompt cost, of which some were read from the cache.
func (c Context) PromptStake(s *conversation.Step, tokens, cached int64) record.Stake {
	stake := record.Stake{Tokens: tokens}
	if price, known := c.priceOf(s); known {
		cached = min(cached, tokens)
		stake.CostUSD = new((float64(tokens-cached)*price.Input + float64(cached)*price.CacheRead) / 1e6)
	}
	return stake
}

// stakeOf is all that some steps cost and took.
func (c Context) stakeOf(steps ...*conversation.Step) *record.Stake {
	stake := &record.Stake{DurationMS: timeIn(steps).Milliseconds()}
	for _, s := range steps {
		if s.Kind == conversation.ModelCall && tokensOf(s) > 0 {
			stake.Add(record.Stake{CostUSD: c.costOf(s), Tokens: tokensOf(s)})
		}
	}
	return stake
}

func tokensOf(s *conversation.Step) int64 { return s.Tokens.Input() + s.Tokens.Generated() }

// stakeOfRepeats is that of some calls, and of the model calls that asked for nothing else.
func (c Context) stakeOfRepeats(calls []*conversation.Step) *record.Stake {
	steps := slices.Clone(calls)
	for _, call := range calls {
		if call.AskedBy != nil && len(call.AskedBy.Calls) == 1 {
			steps = append(steps, call.AskedBy)
		}
	}
	return c.stakeOf(steps...)
}

type turn struct {
	trace  event.TraceID
	number int
}

// stakeOfTurn is the work that is lost with the turn of a step. Only the first finding about a turn gets it.
func (r *reading) stakeOfTurn(s *conversation.Step) *record.Stake {
	if r.unstaked == nil {
		r.unstaked = map[turn][]*conversation.Step{}
		for _, step := range r.Steps {
			its := turn{step.Span.TraceID, step.Turn}
			r.unstaked[its] = append(r.unstaked[its], step)
		}
	}
	its := turn{s.Span.TraceID, s.Turn}
	steps := r.unstaked[its]
	if steps == nil {
		return nil
	}
	delete(r.unstaked, its)
	return r.stakeOf(steps...)
}

// ownTime is 0 for a step whose span is another's, or encloses others, or only waited for a refusal.
func ownTime(s *conversation.Step) time.Duration {
	if s.Inferred || s.Denied || s.Kind == conversation.Crash || s.Handoff != nil || s.Span.Start <= 0 {
		return 0
	}
	return time.Duration(s.Span.End - s.Span.Start)
}

// timeIn is how long any of some steps was under way.
func timeIn(steps []*conversation.Step) time.Duration {
	timed := slices.DeleteFunc(slices.Clone(steps), func(s *conversation.Step) bool { return ownTime(s) == 0 })
	slices.SortFunc(timed, func(a, b *conversation.Step) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	var total, reached int64
	for _, s := range timed {
		total += max(0, s.Span.End-max(s.Span.Start, reached))
		reached = max(reached, s.Span.End)
	}
	return time.Duration(total)
}

// spent gives a stake's money, or where that is not known its tokens.
func spent(stake record.Stake) string {
	if stake.CostUSD == nil {
		return fmt.Sprint(stake.Tokens, " tokens")
	}
	return record.Dollars(*stake.CostUSD)
}
