package genai_test

import (
	"testing"

	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/proto/pb"
)

func tokens(in, out int) attrs {
	return attrs{"gen_ai.request.model": "m", "gen_ai.usage.input_tokens": in, "gen_ai.usage.output_tokens": out}
}

func tool(id, parent uint64, start int, name string) event {
	return event{
		Scope: "runtime", Name: "execute_tool " + name, ID: id, Parent: parent, Start: start, End: start + 10,
		Attrs: attrs{"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name},
	}
}

func during(e event, start, end int) event {
	e.Start, e.End = start, end
	return e
}

func failed(e event) event {
	e.Error = "refused"
	return e
}

func TestAModelCallIsKnownByItsShape(t *testing.T) {
	span := func(name string, of attrs) event {
		return event{Scope: "proxy", Name: name, ID: 2, Parent: 1, Start: 10, End: 20, Attrs: of}
	}
	named := attrs{"gen_ai.request.model": "m"}
	const counted, uncounted = "run a\n  model m, 100 in, 5 out", "run a\n  model m, 0 in, 0 out"
	for name, c := range map[string]struct {
		span event
		want string
	}{
		"an unknown operation": {with(span("x", tokens(100, 5)), attrs{"gen_ai.operation.name": "ask"}), counted},
		"a chain":              {with(span("x", tokens(100, 5)), attrs{"openinference.span.kind": "CHAIN"}), counted},
		"a response's id":      {with(span("x", named), attrs{"gen_ai.response.id": "r"}), uncounted},
		"the span's name":      {span("openai.chat", named), uncounted},
		"the model's name":     {span("redis get", named), "run a"},
		"that and a failure":   {failed(span("auth /v1/chat/completions", named)), "run a"},
		"a new agent's model":  {with(span("x", named), attrs{"gen_ai.operation.name": "create_agent"}), "run a"},
	} {
		t.Run(name, func(t *testing.T) { parsertest.Expect(t, c.want, agent(1, 0, "a"), c.span) })
	}
}

func TestASumAroundAgentsIsNoCall(t *testing.T) {
	team := with(event{Name: "team", ID: 9, End: 1000, Attrs: tokens(100, 5)}, attrs{"gen_ai.operation.name": "run_team"})
	parsertest.Expect(t, `
		run a
		  model m, 100 in, 5 out`, team, agent(1, 9, "a"), chat(2, 1, 10, 100, 5))
}

func TestAnAgentsUsageCountsOnce(t *testing.T) {
	root, remote := with(agent(1, 0, "a"), tokens(300, 12)), with(agent(2, 1, "a"), tokens(300, 12))
	remote.Service = "other"
	for name, c := range map[string]struct {
		events []event
		want   string
	}{
		"with nothing below":         {[]event{root, tool(2, 1, 10, "t")}, "run a\n  tool t\n  model m, 300 in, 12 out"},
		"on the client and the host": {[]event{root, remote}, "run a\n  model m, 300 in, 12 out"},
		"above streams without tokens": {
			[]event{root, chat(2, 1, 10, 0, 0), chat(3, 1, 50, 0, 0)},
			"run a\n  model m, 0 in, 0 out\n  model m, 300 in, 12 out",
		},
		"left from earlier turns": {
			[]event{root, failed(chat(2, 1, 10, 0, 0))}, "run a\n  model m, 0 in, 0 out [failed]: error ‹refused›",
		},
		"beside a call that has lost its parent": {
			[]event{root, chat(2, 0, 10, 300, 12)},
			"composition (unnamed): a, app\nrun a\nrun app [guessed]\n  model m, 300 in, 12 out [guessed]",
		},
	} {
		t.Run(name, func(t *testing.T) { parsertest.Expect(t, c.want, c.events...) })
	}
}

func TestTwinsWithoutTokens(t *testing.T) {
	first := during(chat(2, 1, 0, 0, 0), 100, 900)
	second := func(start, end int, more attrs) event {
		e := with(during(chat(3, 1, 0, 0, 0), start, end), more)
		e.Scope = "client"
		return e
	}
	for name, c := range map[string]struct {
		other event
		calls int64
	}{
		"neither has any":     {second(102, 899, attrs{"gen_ai.request.model": "openai/m-2026-01-01"}), 1},
		"one has some":        {second(102, 899, tokens(100, 5)), 1},
		"one instrumentation": {during(chat(3, 1, 0, 0, 0), 100, 900), 2},
		"another model":       {second(102, 899, attrs{"gen_ai.request.model": "m-mini"}), 2},
		"a far shorter call":  {second(102, 400, nil), 2},
		"a later call":        {second(150, 950, nil), 2},
	} {
		requests := parsertest.Requests(t, agent(1, 0, "a"), first, c.other)
		if got := parsertest.Outline(t, requests...).Sessions[0].ModelCalls; got != c.calls {
			t.Errorf("%s: %d calls, want %d", name, got, c.calls)
		}
	}
}

func TestAnMCPCallCountsOnce(t *testing.T) {
	mcp := attrs{"mcp.method.name": "tools/call"}
	client, server := with(tool(3, 2, 11, "find"), mcp), with(tool(4, 3, 12, "find"), mcp)
	server.Server = true
	client.Name, server.Name = "tools/call find", "tools/call find"
	parsertest.Expect(t, `
		run a
		  tool docs_find [failed]: error ‹refused›`, agent(1, 0, "a"), tool(2, 1, 10, "docs_find"), client, failed(server))
	parsertest.Expect(t, `
		run a
		  tool research
		  tool find`, agent(1, 0, "a"), tool(2, 1, 10, "research"), client, server)
}

func TestAHandoffToolNeedsItsReceiver(t *testing.T) {
	byArgument := with(tool(3, 1, 30, "handoff_to_agent"), attrs{"gen_ai.tool.call.arguments": `{"agent_name":"Order Desk"}`})
	for _, handoff := range []event{tool(3, 1, 30, "transfer_to_order_desk"), byArgument} {
		parsertest.Expect(t, `
			composition (unnamed): Order Desk, a
			run a
			  tool transfer_to_savings
			  delegation Order Desk
			  run Order Desk`,
			during(agent(1, 0, "a"), 0, 50), tool(2, 1, 10, "transfer_to_savings"), handoff,
			during(agent(4, 0, "Order Desk"), 60, 90))
	}
}

func TestAnAgentsNameOnEverySpanMakesOneRun(t *testing.T) {
	stamped := func(id, parent uint64) event {
		return event{Name: "work", ID: id, Parent: parent, Start: int(id), End: 100, Attrs: attrs{"gen_ai.agent.name": "a"}}
	}
	const want = "run a\n  model m, 100 in, 5 out"
	parsertest.Expect(t, want, stamped(1, 0), stamped(2, 1), chat(3, 2, 3, 100, 5), stamped(4, 3))
	parsertest.Expect(t, want, stamped(1, 0), agent(2, 1, "a"), chat(3, 2, 3, 100, 5), stamped(4, 3))
}

func TestALibrarysVersionIsNoBuild(t *testing.T) {
	for want, resource := range map[string]attrs{
		"":        {"service.version": "1.72.0"},
		"7.1":     {"service.version": "7.1"},
		"4f2a9c1": {"service.version": "1.72.0", "vcs.ref.head.revision": "4f2a9c1"},
	} {
		run := agent(2, 1, "a")
		run.Scope = "strands.telemetry.tracer"
		var unit pb.UnitFacts
		for _, e := range []event{{Name: "POST", ID: 1, End: 1000}, run, chat(3, 2, 10, 100, 5)} {
			e.Resource = resource
			facts, _ := parsertest.Parse(t, e)
			unit.Facts = append(unit.Facts, facts)
		}
		if got := resolve.Explain("unit", &unit).Summary.Build; got != want {
			t.Errorf("the build of %v is %q, want %q", resource, got, want)
		}
	}
}
