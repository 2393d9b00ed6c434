// Package problemstest makes runs of one small agent, in any build and at any time, with a bloated prompt or without.
package problemstest

import (
	"cmp"
	"fmt"
	"hash/crc32"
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
	Start                 time.Time
	// Hidden leaves out the system prompt, so that its area cannot be checked.
	Bloated, Hidden, Fails bool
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
		"gen_ai.operation.name", "chat", "gen_ai.request.model", "gpt-4o", "gen_ai.usage.input_tokens", 12 + len(prompt)/4, "gen_ai.usage.output_tokens", 6,
		"gen_ai.input.messages", said("user", "When do you open?"), "gen_ai.output.messages", said("assistant", "We open in the morning."),
	}
	if !r.Hidden {
		chat = append(chat, "gen_ai.system_instructions", fmt.Sprintf(`[{"type":"text","content":%q}]`, prompt))
	}
	trace := int(crc32.ChecksumIEEE([]byte(r.Session)) >> 1)
	spans := []*tracepb.Span{
		eventtest.Span(trace, 1, 0, "invoke_agent", 0, 0, "gen_ai.operation.name", "invoke_agent", "gen_ai.agent.name", cmp.Or(r.Agent, "clerk"), "gen_ai.conversation.id", r.Session),
		eventtest.Span(trace, 2, 1, "chat", 0, 0, chat...),
	}
	start := uint64(cmp.Or(r.Start, time.Now()).UnixNano())
	for _, span := range spans {
		span.StartTimeUnixNano, span.EndTimeUnixNano = start, start+1000
	}
	if r.Fails {
		eventtest.Failed(spans[0], "out of time")
	}
	return eventtest.From{Service: "shop", Scope: "shop", Resource: []any{"service.version", r.Build, "vcs.ref.head.name", "branch-" + r.Build}}.Spans(spans...)
}

// Bundles gives the run as the store takes it.
func (r Run) Bundles(workspace string) []*pb.Bundle { return recordstest.Pack(workspace, r.Request()) }
