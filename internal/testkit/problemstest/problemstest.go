// Package problemstest makes runs of one small agent, in any build and at any time, with a bloated prompt or without.
package problemstest

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
	"github.com/synapsee/synapsee/proto/pb"
)

// Bloat is the section that a bloated prompt has.
const Bloat = `## Vouchers (deprecated)
Paper vouchers were honoured at every counter until the spring. Ask for the number on the back, check the stamp,
and note the branch that issued the voucher. Vouchers cannot be split, and no change is given on them.
`

// Run is one session. The zero value but for Session starts now, completes and has no finding.
type Run struct {
	Session, Build, Agent string
	Service, Environment  string
	// Calls is how often the tool get_hours is called, and Failures how many of those calls fail.
	Calls, Failures int
	// Arguments are those of each call, if they matter.
	Arguments string
	// Takes is how long the run lasts, if that matters.
	Takes time.Duration
	Start time.Time
	// Hidden leaves out the system prompt, so that its area cannot be checked.
	Bloated, Hidden, Fails bool
	// Throws has a node throw after the answer. Silent ends the run on its last tool call, with no answer.
	Throws, Silent bool
}

// Request gives the run as an exporter sends it.
func (r Run) Request() otlp.Request {
	prompt := "## Role\nYou answer questions about the shop.\n\n"
	if r.Bloated {
		prompt += Bloat
	}
	said := func(role, text string) string {
		return fmt.Sprintf(`[{"role":%q,"parts":[{"type":"text","content":%q}]}]`, role, text)
	}
	chat := []any{
		"gen_ai.operation.name", "chat", "gen_ai.request.model", "gpt-4o", "gen_ai.usage.input_tokens", 12 + len(prompt)/4,
		"gen_ai.usage.output_tokens", 6,
		"gen_ai.input.messages", said("user", "When do you open?"), "gen_ai.output.messages",
		said("assistant", "We open in the morning."),
	}
	if !r.Hidden {
		chat = append(chat, "gen_ai.system_instructions", fmt.Sprintf(`[{"type":"text","content":%q}]`, prompt))
	}
	trace := int(crc32.ChecksumIEEE([]byte(r.Session)) >> 1)
	spans := []*tracepb.Span{
		eventtest.Span(trace, 1, 0, "invoke_agent", 0, 0, "gen_ai.operation.name", "invoke_agent", "gen_ai.agent.name",
			cmp.Or(r.Agent, "clerk"), "gen_ai.conversation.id", r.Session),
		eventtest.Span(trace, 2, 1, "chat", 0, 0, chat...),
	}
	for i := range r.Calls {
		call := eventtest.Span(trace, 3+i, 1, "execute_tool", 0, 0, "gen_ai.operation.name", "execute_tool",
			"gen_ai.tool.name", "get_hours", "gen_ai.tool.call.arguments", cmp.Or(r.Arguments, `{"day":"today"}`))
		if i < r.Failures {
			eventtest.Failed(call, "no such day")
		}
		spans = append(spans, call)
	}
	start := uint64(cmp.Or(r.Start, time.Now()).UnixNano())
	for i, span := range spans {
		span.StartTimeUnixNano = start + uint64(i)
		span.EndTimeUnixNano = span.StartTimeUnixNano + 1
	}
	// The answer follows the calls.
	spans[1].StartTimeUnixNano = start + uint64(len(spans))
	spans[1].EndTimeUnixNano = start + uint64(max(r.Takes, time.Millisecond))
	spans[0].EndTimeUnixNano = spans[1].EndTimeUnixNano
	if r.Throws {
		node := eventtest.Failed(eventtest.Span(trace, 100, 1, "parse", 0, 0), "KeyError: 'total'")
		node.StartTimeUnixNano = spans[0].EndTimeUnixNano
		node.EndTimeUnixNano = node.StartTimeUnixNano
		spans = append(spans, node)
		eventtest.Failed(spans[0], "KeyError: 'total'")
	}
	if r.Silent {
		spans = slices.Delete(spans, 1, 2)
	}
	if r.Fails {
		eventtest.Failed(spans[0], "out of time")
	}
	resource := []any{"service.version", r.Build, "vcs.ref.head.name", "branch-" + r.Build}
	if r.Environment != "" {
		resource = append(resource, "deployment.environment.name", r.Environment)
	}
	return eventtest.From{Service: cmp.Or(r.Service, "shop"), Scope: "shop", Resource: resource}.Spans(spans...)
}

// Bundles gives the run as the store takes it.
func (r Run) Bundles(workspace string) []*pb.Bundle { return recordstest.Pack(workspace, r.Request()) }
