package resolve

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// Summary is a unit in figures. A session's is the sum of its units'. Lists are sorted.
type Summary struct {
	// Session is the id that the events name, else the trace id of a unit that has a run, else empty.
	Session string
	// Placeholder says that Session is the trace id, for want of another.
	Placeholder bool
	// Active says that a runtime's parser knew an event. A session shows only if one of its units is active.
	Active bool
	Provenance
	// Start and End are Unix nanoseconds. They leave out evaluations, unless there is nothing else.
	Start, End int64
	// Evaluated is when the last evaluation ended, or 0. OnlyEvaluation says that there is no other work.
	Evaluated      int64
	OnlyEvaluation bool
	// Crashes counts the traces that an error ended, though it failed no run: that of a workflow around the agents.
	Crashes int64
	// Events counts distinct spans and log records.
	Events int64
	// Traces holds real and derived ids.
	Traces []event.TraceID
	// HiddenBy names the runtime's settings that would reveal more.
	HiddenBy   []string
	Operations Operations
	Unread     Unread
	// LibraryVersion is what a framework has put where the build belongs.
	LibraryVersion string
	History        History

	Agents      []AgentUse
	Models      []ModelUse
	Tools       []ToolUse
	Delegations []DelegationUse
	Claims      []Claim
}

// Provenance is who and where. The outermost event that states a field gives it.
type Provenance struct {
	Runtime, Service, User, Environment, Build string
	// Composition is the name of the graph or workflow.
	Composition string
	Attributes  map[string]string
}

// Tally counts steps of one sort that started in one hour.
type Tally struct {
	// Hour is Unix seconds.
	Hour int64
	// Count includes Failures.
	Count, Failures int64
	// Latency counts the steps by duration, in order of bucket.
	Latency []LatencyCount
}

// LatencyCount is the number of steps that took about BucketDuration(Bucket).
type LatencyCount struct {
	Bucket uint16
	Count  int64
}

// AgentUse counts an agent's runs. An agent that was only sent messages has a count of 0.
type AgentUse struct {
	Agent Agent
	Tally
}

// ModelUse counts an agent's calls of a model.
type ModelUse struct {
	Agent Agent
	Model string
	// Costed says that the runtime gave a cost for these calls.
	Costed bool
	// Above is the PromptBand of these calls, unless they are costed.
	Above int64
	Rate  Rate
	Tally
	Tokens  Tokens
	Special SpecialTokens
	// CostNanoUSD is whole, so that sums do not depend on their order.
	CostNanoUSD int64
}

// Use counts this one call, for no agent.
func (m *ModelCall) Use() ModelUse {
	use := ModelUse{
		Model: m.Model, Rate: m.Rate, Tally: m.tally(), Tokens: m.Tokens, Special: m.Special, Costed: m.CostUSD != nil,
	}
	if use.Costed {
		use.CostNanoUSD = int64(math.Round(*m.CostUSD * 1e9))
	} else {
		use.Above = m.Tokens.PromptBand()
	}
	return use
}

// PromptBands are the sizes of prompt past which providers charge more. Calls are added up only within one.
var PromptBands = []int64{0, 100_000, 128_000, 200_000, 256_000, 272_000, 512_000}

// PromptBand is the greatest of PromptBands that the prompt is longer than, or 0.
func (t Tokens) PromptBand() int64 {
	at, _ := slices.BinarySearch(PromptBands, t.Input())
	return PromptBands[max(0, at-1)]
}

// ToolUse counts an agent's calls of a tool.
type ToolUse struct {
	Agent Agent
	Tool  string
	Tally
}

// DelegationUse counts the delegations from one agent to another.
type DelegationUse struct {
	From, To Agent
	Count    int64
}

// Claim counts the events of a source topic that a parser accepted; with no Parser, those that none did.
type Claim struct {
	Topic, Parser string
	Events        int64
}

// Buckets are microseconds with four significant bits, so a percentile is within 7%.
const latencyBits = 3

func latencyBucket(d time.Duration) uint16 {
	micros := uint64(d / time.Microsecond)
	shift := max(0, bits.Len64(micros)-latencyBits-1)
	return uint16(shift<<latencyBits) + uint16(micros>>shift)
}

// BucketDuration is the middle of a latency bucket.
func BucketDuration(bucket uint16) time.Duration {
	shift := max(0, int(bucket>>latencyBits)-1)
	low := (int64(bucket) - int64(shift<<latencyBits)) << shift
	return time.Duration(low+(1<<shift)/2) * time.Microsecond
}

// Compare orders agents by name, then service.
func (a Agent) Compare(b Agent) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Service, b.Service))
}

// Members lists the agents that took part, each once.
func (s *Summary) Members() []Agent {
	members := make([]Agent, len(s.Agents))
	for i, use := range s.Agents {
		members[i] = use.Agent
	}
	return slices.Compact(members)
}

// Sum adds up summaries. Where they differ in who and where, the one that starts first wins.
func Sum(summaries []*Summary) Summary {
	if len(summaries) == 1 {
		return *summaries[0]
	}
	summaries = slices.Clone(summaries)
	slices.SortStableFunc(summaries, func(a, b *Summary) int { return cmp.Compare(a.Start, b.Start) })
	sum := Summary{History: leastHistory(summaries)}
	first := slices.IndexFunc(summaries, func(s *Summary) bool { return !s.OnlyEvaluation })
	if len(summaries) > 0 {
		start := summaries[max(0, first)].Start
		sum.Start, sum.End, sum.OnlyEvaluation = start, start, first < 0
	}
	for _, s := range summaries {
		if sum.Session == "" {
			sum.Session, sum.Placeholder = s.Session, s.Placeholder
		}
		if s.OnlyEvaluation == sum.OnlyEvaluation {
			sum.End = max(sum.End, s.End)
		}
		sum.Crashes += s.Crashes
		sum.Operations.add(s.Operations)
		sum.Unread.Add(s.Unread)
		sum.LibraryVersion = cmp.Or(sum.LibraryVersion, s.LibraryVersion)
		sum.Evaluated = max(sum.Evaluated, s.Evaluated)
		sum.Active = sum.Active || s.Active
		if s.Active {
			sum.fill(s.Provenance)
		}
		sum.Events += s.Events
		sum.Traces = append(sum.Traces, s.Traces...)
		sum.HiddenBy = append(sum.HiddenBy, s.HiddenBy...)
		sum.Agents = append(sum.Agents, s.Agents...)
		sum.Models = append(sum.Models, s.Models...)
		sum.Tools = append(sum.Tools, s.Tools...)
		sum.Delegations = append(sum.Delegations, s.Delegations...)
		sum.Claims = append(sum.Claims, s.Claims...)
	}
	for _, s := range summaries {
		sum.fill(s.Provenance)
	}
	sum.normalize()
	return sum
}

// fill takes from other what p lacks.
func (p *Provenance) fill(other Provenance) {
	p.Runtime = cmp.Or(p.Runtime, other.Runtime)
	p.Service = cmp.Or(p.Service, other.Service)
	p.User = cmp.Or(p.User, other.User)
	p.Environment = cmp.Or(p.Environment, other.Environment)
	p.Build = cmp.Or(p.Build, other.Build)
	p.Composition = cmp.Or(p.Composition, other.Composition)
	for key, value := range maps.All(other.Attributes) {
		p.fillAttribute(key, value)
	}
}

func (p *Provenance) fillAttribute(key, value string) {
	if p.Attributes == nil {
		p.Attributes = map[string]string{}
	}
	if _, has := p.Attributes[key]; !has {
		p.Attributes[key] = value
	}
}

// normalize sorts each list and merges its entries that have the same key.
func (s *Summary) normalize() {
	slices.SortFunc(s.Traces, compareTraces)
	s.Traces = slices.Compact(s.Traces)
	slices.Sort(s.HiddenBy)
	s.HiddenBy = slices.Compact(s.HiddenBy)
	s.Agents = merged(s.Agents, func(a, b *AgentUse) int {
		return cmp.Or(a.Agent.Compare(b.Agent), cmp.Compare(a.Hour, b.Hour))
	}, func(to, from *AgentUse) { to.Add(from.Tally) })
	s.Models = merged(s.Models, func(a, b *ModelUse) int {
		return cmp.Or(a.Agent.Compare(b.Agent), cmp.Compare(a.Model, b.Model), compareBools(a.Costed, b.Costed),
			cmp.Compare(a.Above, b.Above), cmp.Compare(a.Rate, b.Rate), cmp.Compare(a.Hour, b.Hour))
	}, func(to, from *ModelUse) {
		to.Add(from.Tally)
		to.Tokens.Add(from.Tokens)
		to.Special.Add(from.Special)
		to.CostNanoUSD += from.CostNanoUSD
	})
	s.Tools = merged(s.Tools, func(a, b *ToolUse) int {
		return cmp.Or(a.Agent.Compare(b.Agent), cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Hour, b.Hour))
	}, func(to, from *ToolUse) { to.Add(from.Tally) })
	s.Delegations = merged(s.Delegations, func(a, b *DelegationUse) int {
		return cmp.Or(a.From.Compare(b.From), a.To.Compare(b.To))
	}, func(to, from *DelegationUse) { to.Count += from.Count })
	s.Claims = merged(s.Claims, func(a, b *Claim) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Parser, b.Parser))
	}, func(to, from *Claim) { to.Events += from.Events })
}

// Add adds other's counts to t, without touching the memory that either's Latency had.
func (t *Tally) Add(other Tally) {
	t.Count += other.Count
	t.Failures += other.Failures
	sum := make([]LatencyCount, 0, len(t.Latency)+len(other.Latency))
	a, b := t.Latency, other.Latency
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].Bucket < b[0].Bucket:
			sum, a = append(sum, a[0]), a[1:]
		case a[0].Bucket > b[0].Bucket:
			sum, b = append(sum, b[0]), b[1:]
		default:
			sum, a, b = append(sum, LatencyCount{a[0].Bucket, a[0].Count + b[0].Count}), a[1:], b[1:]
		}
	}
	t.Latency = append(append(sum, a...), b...)
}

func merged[T any](items []T, compare func(a, b *T) int, add func(to, from *T)) []T {
	if len(items) < 2 {
		return items
	}
	// Items are large and many have the same key, so each is placed among the few distinct ones.
	distinct := items[:0]
	for i := range items {
		item := &items[i]
		low, high := 0, len(distinct)
		for low < high {
			if middle := (low + high) / 2; compare(&distinct[middle], item) < 0 {
				low = middle + 1
			} else {
				high = middle
			}
		}
		if low < len(distinct) && compare(&distinct[low], item) == 0 {
			add(&distinct[low], item)
		} else {
			distinct = slices.Insert(distinct, low, *item)
		}
	}
	return distinct
}

func compareTraces(a, b event.TraceID) int { return bytes.Compare(a[:], b[:]) }

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
