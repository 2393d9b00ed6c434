package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/analysis"
	"github.com/synapsee/synapsee/internal/testkit/script"
	"github.com/synapsee/synapsee/parsers/parse"
)

// BenchmarkSession analyses conversations of five spans a turn, whose prompts repeat the last 40 messages or all of them.
func BenchmarkSession(b *testing.B) {
	for _, size := range []struct{ spans, history int }{{50, 40}, {1000, 40}, {10000, 40}, {1000, 1000}} {
		b.Run(fmt.Sprintf("spans=%d/history=%d", size.spans, size.history), func(b *testing.B) {
			session := script.New(script.GenAI)
			agent := &script.Agent{Name: "helper", System: "You help people with their orders. Be brief.", Tools: []parse.Tool{{Name: "get_order", Description: "Reads an order."}}}
			for i := range size.spans / 5 {
				id := fmt.Sprint("ORD-", 10000+i)
				agent.History = agent.History[max(0, len(agent.History)-size.history):]
				agent.Hear(session, "Where is order "+id+", and what did it cost?").
					Call("get_order", `{"order_id":"`+id+`"}`, fmt.Sprintf(`{"id":%q,"total":%d.5,"notes":%q}`, id, i, strings.Repeat("left the depot on time, ", 8))).
					Reply(fmt.Sprintf("Order %s has left the depot, and it cost $%d.50. Is there anything else that I can do?", id, i))
			}
			line, err := session.Conversation()
			if err != nil {
				b.Fatal(err)
			}
			analysis.Analyze(line) // loads the tokenizer
			b.ReportAllocs()
			before := cpuTime(b)
			for b.Loop() {
				analysis.Analyze(line)
			}
			b.ReportMetric((cpuTime(b)-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}

// cpuTime includes garbage collection, and unlike the clock it leaves out other processes.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
