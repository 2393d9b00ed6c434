package apitypes_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

var update = flag.Bool("update", false, "rewrite testdata")

func read(t *testing.T, c parsertest.Case) []apitypes.Entry {
	prices, err := pricing.Load(pricing.Config{})
	if err != nil {
		t.Fatal(err)
	}
	return apitypes.EntriesOf(c.Conversation(t), prices, nil)
}

func TestEachCallShowsOnce(t *testing.T) {
	for _, c := range parsertest.All(t) {
		truth := c.Truth(t)
		if truth == nil {
			continue
		}
		var got [3]int64
		for _, e := range read(t, c) {
			switch e.Kind {
			case apitypes.KindToolCall:
				if e.Tool != "python_interpreter" { // the code that smolagents runs is no call of the script's tools
					got[0]++
				}
			case "delegation":
				got[1]++
			}
			got[2] += e.ContextTokens
		}
		if want := [3]int64{int64(len(truth.ToolCalls)), int64(len(truth.Delegations)), truth.InputTokens}; got != want {
			t.Errorf("%s: tool calls, delegations and context tokens are %v, want %v", c.Name, got, want)
		}
	}
}

func TestGolden(t *testing.T) {
	for _, name := range []string{"adk/transfer", "adk/agent-tool", "claudecode/subagents", "claudecode/default-settings", "langgraph/supervisor-openinference"} {
		var got strings.Builder
		for _, e := range read(t, parsertest.Named(t, name)) {
			fmt.Fprint(&got, strings.Repeat("  ", e.Depth), e.Agent, " ", e.Kind)
			for _, text := range []string{e.Tool, e.To, e.Text, e.Arguments, e.Result, e.Error, map[bool]string{true: "redacted"}[e.Redacted]} {
				if text != "" {
					fmt.Fprintf(&got, " ‹%.40s›", strings.Join(strings.Fields(text), " "))
				}
			}
			got.WriteString("\n")
		}
		path := filepath.Join("testdata", strings.ReplaceAll(name, "/", "-")+".txt")
		if *update {
			if err := os.WriteFile(path, []byte(got.String()), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, _ := os.ReadFile(path)
		if diff := cmp.Diff(string(want), got.String()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestHistoryComesBeforeTheRequest(t *testing.T) {
	const (
		asked   = `{"role":"user","parts":[{"type":"text","content":"And now?"}]}`
		history = `{"role":"user","content":"Hello."},{"role":"assistant","content":"Hi."},`
	)
	builder := conversation.NewBuilder(parsers.Config{})
	for _, request := range parsertest.Requests(t,
		parsertest.Event{ID: 1, End: 100, Attrs: parsertest.Attrs{
			"gen_ai.operation.name": "invoke_agent", "gen_ai.input.messages": "[" + asked + "]",
		}},
		parsertest.Event{ID: 2, Parent: 1, Start: 10, End: 90, Attrs: parsertest.Attrs{
			"gen_ai.operation.name": "chat", "gen_ai.input.messages": "[" + history + asked + "]",
		}}) {
		if err := builder.AddRequest(event.Span, parsertest.Topic, request.Body); err != nil {
			t.Fatal(err)
		}
	}
	var got string
	for _, e := range apitypes.EntriesOf(builder.Build(), must.Get(pricing.Load(pricing.Config{})), nil) {
		got += e.Text
	}
	if want := "Hello.Hi.And now?"; got != want {
		t.Errorf("the conversation is %q, want %q", got, want)
	}
}
