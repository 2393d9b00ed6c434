package findings_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/problems"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
	"github.com/synapsee/synapsee/internal/testkit/storetest"
	"github.com/synapsee/synapsee/proto/pb"
)

// spending is a session of one model call, whose every 400,000 tokens cost a dollar.
func spending(trace, tokens int, start time.Duration) []*pb.Bundle {
	at := int(start.Milliseconds())
	return recordstest.Pack("a", eventtest.From{Service: "shop", Scope: "shop"}.Spans(
		eventtest.Span(trace, 1, 0, "invoke_agent", at, at+900, "gen_ai.operation.name", "invoke_agent",
			"gen_ai.agent.name", "clerk", "gen_ai.conversation.id", fmt.Sprint("s", trace)),
		eventtest.Span(trace, 2, 1, "chat", at, at+900, "gen_ai.operation.name", "chat",
			"gen_ai.request.model", "gpt-4o", "gen_ai.usage.input_tokens", tokens)))
}

func TestOutliersAmongUnanalysedRunsLeadTheProblems(t *testing.T) {
	r := newRig(t)
	b := r.process()
	storetest.Fill(r, r.store, spending(1, 101_000, 0)...)
	if early := must.Get(b.AnalyzeSession(t.Context(), "a", "s1", findings.Request{})); len(early.Findings) > 0 {
		t.Fatalf("with no usual runs: %+v", early.Findings)
	}

	bundles := append(spending(2, 101_000, 0), spending(3, 101_000, -40*24*time.Hour)...)
	for i := range 70 {
		bundles = append(bundles, spending(10+i, 1000, 0)...)
	}
	storetest.Fill(r, r.store, bundles...)
	if again := must.Get(b.AnalyzeSession(t.Context(), "a", "s1", findings.Request{})); len(again.Findings) != 1 {
		t.Fatalf("among runs that have no record: %+v", again.Findings)
	}

	r.send("failing", 100, 1, 4)
	r.expect(quiet, 73, r.process())
	all := must.Get(problems.Tracker{Store: r.store, Workspace: "a"}.All(t.Context()))
	if len(all) != 2 || all[0].Area != "efficiency" || all[0].Sessions != 3 || all[1].Severity != "high" {
		t.Fatalf("got %+v, want the outliers before the graver problem", all)
	}
	// The run from 40 days before does not count, and the one with two records counts once.
	if cost := all[0].Monthly.CostUSD; cost == nil || math.Abs(*cost-0.5) > 1e-6 || all[1].Monthly.CostUSD != nil {
		t.Errorf("the month cost %s and %s, want $0.50 and no known sum", &all[0].Monthly, &all[1].Monthly)
	}
}
