package store

import (
	"strconv"
	"time"

	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// unitRow is a summary as the units table has it; the migration says what the columns hold.
type unitRow struct {
	UnitSummary
	unitKey  uint64
	unparsed int64
	traces   []string
	uses     uses
	bill     bill
	encoded  string
}

type uses struct {
	kind, service, agent, name, detail                      []string
	hour, count, failures                                   []int64
	fresh, cacheRead, cacheWrite, output, reasoning, cost   []int64
	rate                                                    []string
	cacheWriteHour, audioFresh, audioCacheRead, audioOutput []int64
	latencyBuckets                                          [][]uint16
	latencyCounts                                           [][]int64
}

const (
	useAgent = "agent"
	useModel = "model"
	useTool  = "tool"
	useClaim = "claim"

	costed = "costed"
)

var units = table[unitRow]{"units", []column[unitRow]{
	columnOf("workspace", "String", func(r *unitRow) *string { return &r.Workspace }),
	columnOf("unit_key", "UInt64", func(r *unitRow) *uint64 { return &r.unitKey }),
	columnOf("unit", "String", func(r *unitRow) *string { return &r.Unit }),
	columnOf("revision", "UInt64", func(r *unitRow) *uint64 { return &r.Revision }),
	columnOf("written", "DateTime64(3, 'UTC')", func(r *unitRow) *time.Time { return &r.Written }),
	columnOf("received", "DateTime64(3, 'UTC')", func(r *unitRow) *time.Time { return &r.Received }),
	columnOf("session", "String", func(r *unitRow) *string { return &r.Session }),
	columnOf("placeholder", "Bool", func(r *unitRow) *bool { return &r.Placeholder }),
	columnOf("active", "Bool", func(r *unitRow) *bool { return &r.Active }),
	columnOf("runtime", "String", func(r *unitRow) *string { return &r.Runtime }),
	columnOf("service", "String", func(r *unitRow) *string { return &r.Service }),
	columnOf("user", "String", func(r *unitRow) *string { return &r.User }),
	columnOf("environment", "String", func(r *unitRow) *string { return &r.Environment }),
	columnOf("build", "String", func(r *unitRow) *string { return &r.Build }),
	columnOf("attributes", "Map(String, String)", func(r *unitRow) *map[string]string { return &r.Attributes }),
	columnOf("started", "Int64", func(r *unitRow) *int64 { return &r.Start }),
	columnOf("ended", "Int64", func(r *unitRow) *int64 { return &r.End }),
	columnOf("evaluated", "Int64", func(r *unitRow) *int64 { return &r.Evaluated }),
	columnOf("has_calls", "Bool", func(r *unitRow) *bool { return &r.HasCalls }),
	columnOf("has_network", "Bool", func(r *unitRow) *bool { return &r.HasCalls }),
	columnOf("composition", "String", func(r *unitRow) *string { return &r.Composition }),
	columnOf("events", "Int64", func(r *unitRow) *int64 { return &r.Events }),
	columnOf("unparsed", "Int64", func(r *unitRow) *int64 { return &r.unparsed }),
	columnOf("unread", "Int64", func(r *unitRow) *int64 { return &r.Unread.Events }),
	columnOf("library_version", "String", func(r *unitRow) *string { return &r.LibraryVersion }),
	columnOf("history", "Int64", func(r *unitRow) *int64 { return (*int64)(&r.History) }),
	columnOf("traces", "Array(FixedString(16))", func(r *unitRow) *[]string { return &r.traces }),
	columnOf("bill_keys", "Array(UInt64)", func(r *unitRow) *[]uint64 { return &r.bill.keys }),
	columnOf("bill_amounts", "Array(Int64)", func(r *unitRow) *[]int64 { return &r.bill.amounts }),
	columnOf("summary", "String", func(r *unitRow) *string { return &r.encoded }),
	columnOf("uses.kind", "Array(Enum8('agent' = 1, 'model' = 2, 'tool' = 3, 'claim' = 4))",
		func(r *unitRow) *[]string { return &r.uses.kind }),
	columnOf("uses.service", "Array(String)", func(r *unitRow) *[]string { return &r.uses.service }),
	columnOf("uses.agent", "Array(String)", func(r *unitRow) *[]string { return &r.uses.agent }),
	columnOf("uses.name", "Array(String)", func(r *unitRow) *[]string { return &r.uses.name }),
	columnOf("uses.detail", "Array(String)", func(r *unitRow) *[]string { return &r.uses.detail }),
	columnOf("uses.hour", "Array(Int64)", func(r *unitRow) *[]int64 { return &r.uses.hour }),
	columnOf("uses.count", "Array(Int64)", func(r *unitRow) *[]int64 { return &r.uses.count }),
	columnOf("uses.failures", "Array(Int64)", func(r *unitRow) *[]int64 { return &r.uses.failures }),
	columnOf("uses.fresh", "Array(Int64)", func(r *unitRow) *[]int64 { return &r.uses.fresh }),
	columnOf("uses.cache_read", "Array(Int64)", func(r *unitRow) *[]int64 { return &r.uses.cacheRead }),
	columnOf("uses.cache_write", "Array(Int64)", func(r *unitRow) *[]int64 { return &r.uses.cacheWrite }),
	columnOf("uses.output", "Array(Int64)", func(r *unitRow) *[]int64 { return &r.uses.output }),
	columnOf("uses.reasoning", "Array(Int64)", func(r *unitRow) *[]int64 { return &r.uses.reasoning }),
	columnOf("uses.cost_nano_usd", "Array(Int64)", func(r *unitRow) *[]int64 { return &r.uses.cost }),
	columnOf("uses.rate", "Array(String)", func(r *unitRow) *[]string { return &r.uses.rate }),
	columnOf("uses.cache_write_hour", "Array(Int64)", func(r *unitRow) *[]int64 { return &r.uses.cacheWriteHour }),
	columnOf("uses.audio_fresh", "Array(Int64)", func(r *unitRow) *[]int64 { return &r.uses.audioFresh }),
	columnOf("uses.audio_cache_read", "Array(Int64)", func(r *unitRow) *[]int64 { return &r.uses.audioCacheRead }),
	columnOf("uses.audio_output", "Array(Int64)", func(r *unitRow) *[]int64 { return &r.uses.audioOutput }),
	columnOf("uses.latency_buckets", "Array(Array(UInt16))",
		func(r *unitRow) *[][]uint16 { return &r.uses.latencyBuckets }),
	columnOf("uses.latency_counts", "Array(Array(Int64))", func(r *unitRow) *[][]int64 { return &r.uses.latencyCounts }),
}}

// wholeUnits are the columns that give a summary back. Each further one would cost a seek for every unit that is read.
var wholeUnits = units.only(
	"workspace", "unit", "revision", "written", "received", "session", "traces", "summary", "has_calls")

func (r *unitRow) from(s *UnitSummary) {
	r.UnitSummary, r.unitKey = *s, UnitKey(s.Unit)
	if r.Written.IsZero() {
		r.Written = time.Now()
	}
	if r.Received.IsZero() {
		r.Received = r.Written
	}
	if _, isSession := facts.SessionOfUnit(s.Unit); isSession {
		for _, id := range s.Traces {
			r.traces = append(r.traces, string(id[:]))
		}
	}
	if trace, _ := facts.TraceOfUnit(s.Unit); facts.IsShareUnit(s.Unit) {
		r.traces = []string{string(trace[:])}
	}
	c := codec{data: make([]byte, 0, 512)}
	c.summary(&s.Summary)
	r.encoded = asString(c.data)
	r.uses.grow(len(s.Agents) + len(s.Models) + len(s.Tools) + len(s.Claims))
	for _, a := range s.Agents {
		r.uses.add(useAgent, a.Agent, "", "", a.Tally, &resolve.ModelUse{})
	}
	for _, m := range s.Models {
		detail := ""
		if m.Costed {
			detail = costed
		} else if m.Above > 0 {
			detail = strconv.FormatInt(m.Above, 10)
		}
		r.bill.add(&m)
		m.Latency = nil // no query adds it up
		r.uses.add(useModel, m.Agent, m.Model, detail, m.Tally, &m)
	}
	for _, t := range s.Tools {
		r.uses.add(useTool, t.Agent, t.Tool, "", t.Tally, &resolve.ModelUse{})
	}
	// These go with the first claim, since the column failed adds up the failures of all uses.
	failures := s.Crashes + s.Operations.Failures()
	for _, c := range s.Claims {
		tally := resolve.Tally{Count: c.Events, Failures: failures}
		failures = 0
		r.uses.add(useClaim, resolve.Agent{}, c.Parser, c.Topic, tally, &resolve.ModelUse{})
		if c.Parser == "" {
			r.unparsed += c.Events
		}
	}
}

// grow makes room for n entries with one allocation for each type.
func (u *uses) grow(n int) {
	carve(n, &u.kind, &u.service, &u.agent, &u.name, &u.detail, &u.rate)
	carve(n, &u.hour, &u.count, &u.failures, &u.fresh, &u.cacheRead, &u.cacheWrite, &u.output, &u.reasoning, &u.cost,
		&u.cacheWriteHour, &u.audioFresh, &u.audioCacheRead, &u.audioOutput)
	carve(n, &u.latencyBuckets)
	carve(n, &u.latencyCounts)
}

func carve[T any](n int, lists ...*[]T) {
	all := make([]T, n*len(lists))
	for i, list := range lists {
		*list = all[i*n : i*n : (i+1)*n]
	}
}

func (u *uses) add(
	kind string, agent resolve.Agent, name, detail string, tally resolve.Tally, model *resolve.ModelUse,
) {
	tokens, cost := model.Tokens, model.CostNanoUSD
	u.kind, u.service, u.agent = append(u.kind, kind), append(u.service, agent.Service), append(u.agent, agent.Name)
	u.name, u.detail = append(u.name, name), append(u.detail, detail)
	u.hour, u.count, u.failures = append(u.hour, tally.Hour), append(u.count, tally.Count),
		append(u.failures, tally.Failures)
	u.fresh, u.cacheRead, u.cacheWrite = append(u.fresh, tokens.Fresh), append(u.cacheRead, tokens.CacheRead),
		append(u.cacheWrite, tokens.CacheWrite)
	u.output, u.reasoning, u.cost = append(u.output, tokens.Output), append(u.reasoning, tokens.Reasoning),
		append(u.cost, cost)
	u.rate = append(u.rate, string(model.Rate))
	u.cacheWriteHour = append(u.cacheWriteHour, model.Special.CacheWriteHour)
	u.audioFresh = append(u.audioFresh, model.Special.AudioFresh)
	u.audioCacheRead = append(u.audioCacheRead, model.Special.AudioCacheRead)
	u.audioOutput = append(u.audioOutput, model.Special.AudioOutput)
	buckets, counts := make([]uint16, len(tally.Latency)), make([]int64, len(tally.Latency))
	for i, l := range tally.Latency {
		buckets[i], counts[i] = l.Bucket, l.Count
	}
	u.latencyBuckets, u.latencyCounts = append(u.latencyBuckets, buckets), append(u.latencyCounts, counts)
}

func (r *unitRow) summary() (UnitSummary, error) {
	s, c := r.UnitSummary, codec{data: asBytes(r.encoded), reading: true}
	c.summary(&s.Summary)
	for _, id := range r.traces {
		s.Traces = append(s.Traces, event.TraceIDOf([]byte(id)))
	}
	if own, isTrace := facts.TraceOfUnit(s.Unit); isTrace && len(s.Traces) == 0 {
		s.Traces = append(s.Traces, own)
	}
	return s, c.err
}
