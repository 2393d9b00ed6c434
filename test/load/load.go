// Package load makes seeded OTLP traffic out of the recordings in parsers/*/testdata, and knows what it should add up to.
//
// A load is a population of applications, each with its own service, agent and tool names and prompts. A session plays
// one application's recording for one or more rounds, each with fresh ids and text. Memory does not grow with the load.
package load

import (
	"cmp"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/telemetry/chat"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

// The loads.
const (
	LangGraph  = "langgraph"
	ADK        = "adk"
	ClaudeCode = "claude-code"
	Mix        = "mix" // as many events of each runtime
	// These are of coding runs, whose every model call resends the whole history.
	Long              = "long"
	LongOpenInference = "long-openinference"
)

// Names lists the loads.
var Names = []string{LangGraph, ADK, ClaudeCode, Mix, Long, LongOpenInference}

// recordingsOf leaves out the recordings whose telemetry hides sessions or calls, as their counts cannot be checked.
var recordingsOf = map[string][]string{
	LangGraph: {
		"langgraph/testdata/supervisor-openinference", "langgraph/testdata/supervisor-langsmith-python",
		"langgraph/testdata/swarm-openinference", "langgraph/testdata/react-openinference",
	},
	ADK: {"adk/testdata/transfer", "adk/testdata/sequential-parallel", "adk/testdata/agent-tool"},
	ClaudeCode: {
		"claudecode/testdata/default-settings", "claudecode/testdata/with-traces", "claudecode/testdata/subagents",
		"claudecode/testdata/resume", "claudecode/testdata/background-nested", "claudecode/testdata/mcp-tool",
		"claudecode/testdata/subagents-default-settings",
	},
}

const (
	appsPerRuntime = 42
	users          = 300
	maxSharing     = 8   // sessions at once in one server process, whose exporter batches them together
	anotherRound   = 0.5 // the chance that a session goes on
)

// Options describe a load. Equal options with Now set give equal bytes.
type Options struct {
	Name   string // one of Names
	Seed   uint64 // decides sessions and their text; loads with different seeds share applications but no id
	Events int    // at least this many; the last round is played to its end

	JSON       bool      // OTLP JSON instead of protobuf
	OneSession bool      // all events in one session, of the same application under every seed
	Exporters  int       // processes that send at once; default 64
	Now        time.Time // sessions end in the minute before it; default: the clock when each one opens
	// Over spreads the sessions evenly over this much time before Now, the oldest first.
	Over time.Duration
	// Chats is a gzipped file of runs for the long loads, which then end with them. By default they invent some.
	Chats string
}

// IsLong tells the loads of long runs, whose spans are ten to fifty times as large as the others'.
func (o Options) IsLong() bool { return o.Name == Long || o.Name == LongOpenInference }

// Counts are what a correct pipeline reports.
type Counts struct {
	Events       int // spans and log records
	Points       int // metric data points
	Sessions     int
	ModelCalls   int
	ToolCalls    int
	InputTokens  int
	OutputTokens int
}

// All counts spans, log records and data points, which is what rates and Options.Events mean by events.
func (c Counts) All() int { return c.Events + c.Points }

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Events += other.Events
	c.Points += other.Points
	c.Sessions += other.Sessions
	c.ModelCalls += other.ModelCalls
	c.ToolCalls += other.ToolCalls
	c.InputTokens += other.InputTokens
	c.OutputTokens += other.OutputTokens
}

// A Session is a session's id and its totals.
type Session struct {
	ID string
	Counts
}

// A Request is one export request. Its body is the caller's to keep.
type Request struct {
	Signal   otlp.Signal
	JSON     bool
	Body     []byte
	Events   int       // spans, log records or data points
	Finished []Session // those of which this is the last request
}

// A Load is a stream of requests, to be read once and by one goroutine.
type Load struct {
	options Options
	random  *rand.Rand
	shares  []*share
	chats   []chat.Run
	planned int // events of the sessions opened so far
	total   Counts
}

// A share is one runtime's part of a load.
type share struct {
	apps    []*app
	planned int
}

// New reads the recordings, so it needs the source tree.
func New(options Options) (*Load, error) {
	runtimes := []string{options.Name}
	if options.Name == Mix {
		runtimes = []string{LangGraph, ADK, ClaudeCode}
	}
	l := &Load{options: options, random: rand.New(rand.NewPCG(options.Seed, hashOf(options.Name)))}
	if options.IsLong() {
		return l, l.readChats()
	}
	for _, runtime := range runtimes {
		folders, ok := recordingsOf[runtime]
		if !ok {
			return nil, fmt.Errorf("no load is named %q: use one of %v", options.Name, Names)
		}
		part := &share{}
		l.shares = append(l.shares, part)
		for i := range appsPerRuntime {
			a, err := appOf(folders[i%len(folders)], i)
			if err != nil {
				return nil, err
			}
			part.apps = append(part.apps, a)
		}
	}
	return l, nil
}

// Total gives the counts of the sessions that have finished: of all, once Requests has ended.
func (l *Load) Total() Counts { return l.total }

// Requests yields the load. Exporters take turns at random, and each sends its sessions' events in recorded order.
func (l *Load) Requests() iter.Seq[Request] {
	return func(yield func(Request) bool) {
		var exporters []exporter
		for {
			for len(exporters) < cmp.Or(l.options.Exporters, 64) && l.planned < l.options.Events {
				exporters = append(exporters, l.openExporter())
			}
			if len(exporters) == 0 {
				return
			}
			i := l.random.IntN(len(exporters))
			request := exporters[i].export()
			if exporters[i].finished() {
				exporters = slices.Delete(exporters, i, i+1)
			}
			for _, s := range request.Finished {
				l.total.Add(s.Counts)
			}
			if l.options.JSON {
				request.JSON, request.Body = true, toJSON(request.Signal, request.Body)
			}
			if !yield(request) {
				return
			}
		}
	}
}

// An exporter is one process that sends.
type exporter interface {
	export() Request
	finished() bool
}

func (l *Load) readChats() (err error) {
	if l.options.Chats == "" {
		return nil
	}
	l.chats, err = readChats(l.options.Chats)
	l.random.Shuffle(len(l.chats), func(a, b int) { l.chats[a], l.chats[b] = l.chats[b], l.chats[a] })
	spans := 0
	for _, run := range l.chats {
		spans += spansOf(run)
	}
	l.options.Events = min(l.options.Events, spans)
	return err
}

func (l *Load) openExporter() exporter {
	if !l.options.IsLong() {
		return l.openSessions()
	}
	var run chat.Run
	if len(l.chats) > 0 {
		run, l.chats = l.chats[0], l.chats[1:]
	} else {
		run = inventChat(l.random)
	}
	l.planned += spansOf(run)
	var in dialect = new(genAI)
	if l.options.Name == LongOpenInference {
		in = new(openInference)
	}
	return newLongRun(run, in, l.random.Uint64(), l.now())
}

// now is when the session that was planned last ends.
func (l *Load) now() time.Time {
	now := l.options.Now
	if now.IsZero() {
		now = time.Now()
	}
	toCome := max(0, 1-float64(l.planned)/float64(l.options.Events))
	return now.Add(-time.Duration(toCome * float64(l.options.Over)))
}

// A player sends the sessions of one application, which play its recording.
type player struct{ sessions []*session }

func (l *Load) openSessions() *player {
	var sessions []*session
	part := slices.MinFunc(l.shares, func(a, b *share) int { return a.planned - b.planned })
	a := part.apps[l.random.IntN(len(part.apps))]
	if l.options.OneSession {
		a = part.apps[1] // has several agents in every runtime
	}
	sharing := 1
	if a.recording.isServer {
		sharing += l.random.IntN(maxSharing)
	}
	for len(sessions) < sharing && l.planned < l.options.Events {
		rounds := 0
		for more := true; more && l.planned < l.options.Events; more = l.options.OneSession || l.random.Float64() < anotherRound {
			rounds++
			l.planned += a.recording.truth.All()
			part.planned += a.recording.truth.All()
		}
		sessions = append(sessions, newSession(a, l.random.Uint64(), rounds, l.now()))
	}
	return &player{sessions}
}

func (p *player) finished() bool { return len(p.sessions) == 0 }

// export puts the next recorded request of each session into one.
func (p *player) export() Request {
	first := p.sessions[0].batch()
	request := Request{Signal: first.signal}
	room := make([]byte, 0, len(p.sessions)*first.size*5/4)
	request.Body = p.sessions[0].appendEnvelope(room, first, func(b []byte) []byte {
		for _, s := range p.sessions {
			b = s.appendNodes(b, s.batch().events)
			request.Events += s.batch().count
		}
		return b
	})
	for _, s := range p.sessions {
		s.advance()
		if s.finished() {
			request.Finished = append(request.Finished, s.Session)
		}
	}
	p.sessions = slices.DeleteFunc(p.sessions, (*session).finished)
	return request
}
