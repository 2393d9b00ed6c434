package analysis

import (
	"github.com/synapsee/synapsee/internal/analysis/prompts"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/base/text"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// contextTrend calls a context shrunk if it fell by a third from one call to the next, and growing if it rose by a
// fifth in all.
func contextTrend(agent *conversation.Agent, labelled []record.Step) record.ContextTrend {
	trend := record.ContextTrend{Agent: agent.Name, Trend: "flat"}
	for _, s := range agent.Steps {
		size := s.Tokens.Input()
		if size == 0 {
			continue
		}
		if n := len(trend.Points); n > 0 && size*3 < trend.Points[n-1].InputTokens*2 {
			trend.Trend = "shrank"
		} else if n > 0 && trend.Trend == "flat" && size*5 > trend.Points[0].InputTokens*6 {
			trend.Trend = "growing"
		}
		trend.Peak = max(trend.Peak, size)
		trend.Points = append(trend.Points, record.ContextPoint{
			Citation: labelled[s.N-1].Citation, InputTokens: size, CachedTokens: s.Tokens.CacheRead,
			OutputTokens: s.Tokens.Generated(),
		})
	}
	return trend
}

func prompt(b *prompts.Breakdown) record.Prompt {
	p := record.Prompt{
		Citation: record.Cite(b.Step, ""), Agent: b.Step.Agent.Name, MeasuredTokens: b.Step.Tokens.Input(),
		Sections: []record.Section{},
	}
	p.Method = "Estimated with the " + text.TokenEncoding + " tokenizer"
	switch {
	case p.MeasuredTokens == 0:
		p.Method += ". The runtime gave no count to scale to."
	case b.Partial():
		p.Method += " and scaled to the measured total. The telemetry shows under half of that total, so the sections " +
			"are overstated."
	default:
		p.Method += " and scaled to the measured total."
	}
	for _, section := range b.Sections {
		p.Sections = append(p.Sections, section.Section)
	}
	return p
}
