package store

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// The kinds of row in the table calls.
const (
	KindRun       = "run"
	KindModel     = "model"
	KindTool      = "tool"
	KindRetrieval = "retrieval"
	KindMessage   = "message"
	KindTurn      = "turn"
	KindTrace     = "trace"
)

var kinds = []string{KindRun, KindModel, KindTool, KindRetrieval, KindMessage, KindTurn, KindTrace}

// Call is a row of the table calls; the migration says what the columns hold.
type Call struct {
	workspace string
	unitKey   uint64
	revision  uint64
	retracted uint8
	callKey
	callValue
}

// callKey tells a unit's rows apart.
type callKey struct {
	Kind   string
	Start  int64
	SpanID uint64
	tag    uint16
}

// rowKey is a callKey with no pointer in it, so that the garbage collector passes over the ledgers.
type rowKey struct {
	start  int64
	spanID uint64
	tag    uint16
	kind   uint8
}

func (k *callKey) key() rowKey {
	return rowKey{k.Start, k.SpanID, k.tag, uint8(slices.Index(kinds, k.Kind))}
}

func (k rowKey) call() callKey { return callKey{kinds[k.kind], k.start, k.spanID, k.tag} }

type callValue struct {
	session, traceID     string
	Service, Agent, Name string
	Duration             int64
	Failed               bool
	Tokens               resolve.Tokens
	Costed               bool
	CostNanoUSD          int64
	Rate                 resolve.Rate
	Special              resolve.SpecialTokens
	extent               string
	// These are what the network needs besides.
	runtime, messageKind, toService string
}

var calls = table[Call]{"calls", []column[Call]{
	columnOf("workspace", "String", func(r *Call) *string { return &r.workspace }),
	columnOf("unit_key", "UInt64", func(r *Call) *uint64 { return &r.unitKey }),
	columnOf("kind", callKinds, func(r *Call) *string { return &r.Kind }),
	columnOf("started", "Int64", func(r *Call) *int64 { return &r.Start }),
	columnOf("span_id", "UInt64", func(r *Call) *uint64 { return &r.SpanID }),
	columnOf("tag", "UInt16", func(r *Call) *uint16 { return &r.tag }),
	columnOf("revision", "UInt64", func(r *Call) *uint64 { return &r.revision }),
	columnOf("retracted", "UInt8", func(r *Call) *uint8 { return &r.retracted }),
	columnOf("session", "String", func(r *Call) *string { return &r.session }),
	columnOf("trace_id", "FixedString(16)", func(r *Call) *string { return &r.traceID }),
	columnOf("service", "String", func(r *Call) *string { return &r.Service }),
	columnOf("agent", "String", func(r *Call) *string { return &r.Agent }),
	columnOf("name", "String", func(r *Call) *string { return &r.Name }),
	columnOf("duration", "Int64", func(r *Call) *int64 { return &r.Duration }),
	columnOf("failed", "Bool", func(r *Call) *bool { return &r.Failed }),
	columnOf("fresh", "Int64", func(r *Call) *int64 { return &r.Tokens.Fresh }),
	columnOf("cache_read", "Int64", func(r *Call) *int64 { return &r.Tokens.CacheRead }),
	columnOf("cache_write", "Int64", func(r *Call) *int64 { return &r.Tokens.CacheWrite }),
	columnOf("output", "Int64", func(r *Call) *int64 { return &r.Tokens.Output }),
	columnOf("reasoning", "Int64", func(r *Call) *int64 { return &r.Tokens.Reasoning }),
	columnOf("costed", "Bool", func(r *Call) *bool { return &r.Costed }),
	columnOf("cost_nano_usd", "Int64", func(r *Call) *int64 { return &r.CostNanoUSD }),
	columnOf("rate", "String", func(r *Call) *string { return (*string)(&r.Rate) }),
	columnOf("cache_write_hour", "Int64", func(r *Call) *int64 { return &r.Special.CacheWriteHour }),
	columnOf("audio_fresh", "Int64", func(r *Call) *int64 { return &r.Special.AudioFresh }),
	columnOf("audio_cache_read", "Int64", func(r *Call) *int64 { return &r.Special.AudioCacheRead }),
	columnOf("audio_output", "Int64", func(r *Call) *int64 { return &r.Special.AudioOutput }),
	columnOf("extent", "String", func(r *Call) *string { return &r.extent }),
	columnOf("runtime", "String", func(r *Call) *string { return &r.runtime }),
	columnOf("message_kind", "String", func(r *Call) *string { return &r.messageKind }),
	columnOf("to_service", "String", func(r *Call) *string { return &r.toService }),
}}

const callKinds = "Enum8('run' = 1, 'model' = 2, 'tool' = 3, 'retrieval' = 4, 'message' = 5, 'turn' = 6, 'trace' = 7)"

// TraceID is real or derived.
func (c *Call) TraceID() event.TraceID { return event.TraceIDOf(asBytes(c.traceID)) }

// Extent gives what a row of the kind KindTurn or KindTrace covers.
func (c *Call) Extent() (resolve.Extent, error) {
	x := resolve.Extent{TraceID: c.TraceID(), Start: c.Start, End: c.Start + c.Duration}
	if c.Kind == KindTurn {
		x.ID = c.SpanID
	}
	reader := codec{data: asBytes(c.extent), reading: true}
	reader.extent(&x)
	return x, reader.err
}

var digestSeed = maphash.MakeSeed()

// digest is valid within this process only.
func (v *callValue) digest() uint64 { return maphash.Comparable(digestSeed, *v) }

// eachCall visits the rows of a part, without their unit. Each is valid only during its visit.
func eachCall(part *resolve.Part, session string, visit func(*Call)) {
	var c Call
	begin := func(kind string, s *resolve.Step, run *resolve.Run, name string) {
		c.callKey = callKey{Kind: kind, Start: s.Start, SpanID: uint64(s.SpanID)}
		c.callValue = callValue{
			session: session, traceID: asString(s.TraceID[:]), Name: name, Duration: max(0, s.End-s.Start),
			Failed: s.Failed,
		}
		if run != nil {
			c.Service, c.Agent = run.Agent.Service, run.Agent.Name
			c.runtime = run.Runtime
		}
	}
	for _, run := range part.Runs {
		begin(KindRun, &run.Step, run, run.Agent.Name)
		c.tag = uint16(run.ID)
		visit(&c)
	}
	for _, call := range part.ModelCalls {
		begin(KindModel, &call.Step, call.Run, call.Model)
		c.Tokens, c.Costed = call.Tokens, call.CostUSD != nil
		c.Rate, c.Special = call.Rate, call.Special
		if c.Costed {
			c.CostNanoUSD = int64(math.Round(*call.CostUSD * 1e9))
		}
		visit(&c)
	}
	for _, call := range part.ToolCalls {
		begin(KindTool, &call.Step, call.Run, call.Tool)
		visit(&c)
	}
	for _, operation := range part.Operations {
		if operation.Kind == pb.Operation_RETRIEVAL {
			begin(KindRetrieval, &operation.Step, operation.Run, operation.Name)
			c.Service = cmp.Or(c.Service, operation.Reports[0].Context.Service)
			visit(&c)
		}
	}
	for _, message := range part.Messages {
		begin(KindMessage, &message.Step, message.Run, message.To.Name)
		c.tag = uint16(message.ID)
		c.messageKind, c.toService = string(message.Kind), message.To.Service
		visit(&c)
	}
	extents := func(kind string, all []*resolve.Extent) {
		for _, x := range all {
			var writer codec
			writer.extent(x)
			c.callKey = callKey{Kind: kind, Start: x.Start, SpanID: x.ID}
			if kind == KindTrace {
				c.SpanID = xxh3.Hash(x.TraceID[:]) & math.MaxUint32
			}
			c.callValue = callValue{
				session: session, traceID: asString(x.TraceID[:]), Duration: max(0, x.End-x.Start),
				extent: asString(writer.data),
			}
			visit(&c)
		}
	}
	extents(KindTurn, part.Turns)
	extents(KindTrace, part.Traces)
}
