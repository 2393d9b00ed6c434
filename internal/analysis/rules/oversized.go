package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/base/text"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/parsers/parse"
)

const (
	// oversizedTokens is the least size of a result, and resentTokens the least that is sent again.
	oversizedTokens, resentTokens = 8000, 16_000
	// oversizedBytes is fewer than that many tokens take in any script.
	oversizedBytes = 12_000
	// oversizedPercent is its least share of the prompts that carry it.
	oversizedPercent = 30
)

// thread is the model calls that build on one history, and so could share a cache.
type thread struct {
	agent *conversation.Agent
	// run is nil at the top level, where each turn is a run that takes up the last one's history.
	run   *conversation.Run
	model string
}

// threads gives those that have a prompt of at least some measured size.
func (r *reading) threads(least int64) (all [][]*conversation.Step) {
	large := func(s *conversation.Step) bool { return s.Tokens.Input() >= least }
	if !slices.ContainsFunc(r.Steps, large) {
		return nil
	}
	at := map[thread]int{}
	for _, s := range r.Steps {
		if s.Tokens.Input() == 0 || s.Embeds || s.Span.Model.Summed {
			continue
		}
		its := thread{agent: s.Agent, model: s.Name}
		if s.Run.Via != nil {
			its.run = s.Run
		}
		if _, known := at[its]; !known {
			at[its] = len(all)
			all = append(all, nil)
		}
		all[at[its]] = append(all[at[its]], s)
	}
	return slices.DeleteFunc(all, func(calls []*conversation.Step) bool { return !slices.ContainsFunc(calls, large) })
}

// oversizedResults finds a tool's result that makes up much of each prompt after it.
func oversizedResults(r *reading) (findings []record.Finding) {
	for _, calls := range r.threads(oversizedTokens) {
		for i := 1; i < len(calls); i++ {
			call, tokens, carries := largeResult(calls[i-1], calls[i])
			if tokens < oversizedTokens {
				continue
			}
			var stake record.Stake
			var prompts, input int64
			for _, s := range calls[i:] {
				if !carries(s) {
					break
				}
				// What comes before the result in the prompt is cached first.
				cached := max(0, s.Tokens.CacheRead-calls[i-1].Tokens.Input())
				stake.Add(r.PromptStake(s, tokens, cached))
				prompts++
				input += s.Tokens.Input()
			}
			if stake.Tokens-tokens < resentTokens || stake.Tokens*100 < input*oversizedPercent {
				continue
			}
			agent := call.Agent.Name
			findings = append(findings, record.Finding{
				Severity: record.Medium, Agent: agent, Subject: call.Name, Stake: &stake,
				Title: fmt.Sprintf("A large result of %s stays in the prompts of %s", call.Name, agent),
				What: fmt.Sprintf("%s returned about %d tokens. The next %d prompts all carried them, which was "+
					"%d%% of their tokens and cost %s.", callOf(call), tokens, prompts, stake.Tokens*100/input,
					spent(stake)),
				Why: "Each later model call pays for the whole result again, and has less room for the task.",
				Fix: fmt.Sprintf("Have %s return less: a page, the fields that are needed, or a summary. Or take the "+
					"result out of the history once %s has read it.", call.Name, agent),
				Evidence: cite(record.Cite(call, "the result"), record.Cite(calls[i], "the first prompt with it"),
					record.Cite(calls[i+int(prompts)-1], "the last")),
				Change: inTool(call.Name),
			})
		}
	}
	return findings
}

// largeResult gives the largest result that came between two model calls, its tokens, and a test for the later calls
// that still carry it. Where the telemetry lacks the prompt, it goes by how much that grew.
func largeResult(
	asking, next *conversation.Step,
) (call *conversation.Step, tokens int64, carries func(*conversation.Step) bool) {
	if len(asking.Calls) == 0 || next.Tokens.Input() < oversizedTokens {
		return nil, 0, nil
	}
	call = slices.MaxFunc(asking.Calls, func(a, b *conversation.Step) int {
		return cmp.Compare(len(a.Result.Body), len(b.Result.Body))
	})
	if call.Name == "" || call.Name == conversation.UnnamedTool {
		return nil, 0, nil
	}
	if m := messageOf(call, asking, next); m != nil {
		carries = func(s *conversation.Step) bool { return slices.Contains(s.Prompt, m) }
		return call, min(text.CountTokens(m.Text.Body), next.Tokens.Input()), carries
	}
	growth := next.Tokens.Input() - tokensOf(asking)
	if growth < oversizedTokens || len(asking.Calls) > 1 || asking.Turn != next.Turn || next.Whole() {
		return nil, 0, nil
	}
	if !call.Result.Empty() {
		growth = min(growth, 2*text.CountTokens(call.Result.Body)) // tokenizers differ by less
	}
	return call, growth, func(s *conversation.Step) bool { return s.Tokens.Input() >= next.Tokens.Input() }
}

// messageOf finds the large message that is new in a prompt, and has a call's result. A runtime may have wrapped that.
func messageOf(call, asking, next *conversation.Step) (largest *conversation.Message) {
	if len(call.Result.Body) < oversizedBytes {
		return nil
	}
	for _, m := range next.Prompt {
		size := len(m.Text.Body)
		isResult := m.Text == call.Result || m.Role == parse.RoleTool && (m.Name == "" || m.Name == call.Name)
		if size >= oversizedBytes && isResult && (largest == nil || size > len(largest.Text.Body)) &&
			!slices.Contains(asking.Prompt, m) {
			largest = m
		}
	}
	return largest
}
