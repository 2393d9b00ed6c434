package load

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// An app is a recording with names and standing text of its own. It is the same under every seed.
type app struct {
	recording *recording
	values    []string // by slot
}

var (
	compiledMu sync.Mutex
	compiled   = map[string]*recording{}
)

func appOf(folder string, number int) (_ *app, err error) {
	compiledMu.Lock()
	defer compiledMu.Unlock()
	r := compiled[folder]
	if r == nil {
		if r, err = readRecording(folder); err != nil {
			return nil, err
		}
		compiled[folder] = r
	}
	random := rand.New(rand.NewPCG(hashOf(folder), uint64(number)))
	a := &app{recording: r, values: make([]string, len(r.slots))}
	for i, s := range r.slots {
		var value string
		for s.kind >= serviceName && (value == "" || slices.Contains(a.values, value)) {
			switch s.kind {
			case serviceName:
				value = rareWord(random) + "-" + pick(random, "api", "bot", "worker", "service")
			case agentName:
				value = rareWord(random) + "_" + pick(random, "agent", "expert", "planner", "reviewer", "desk")
			case toolName:
				value = pick(random, "get", "list", "search", "create", "update", "check", "send") + "_" + rareWord(random)
			default:
				value = prose(random, s.recorded)
			}
		}
		a.values[i] = value
	}
	return a, nil
}

func hashOf(s string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(s))
	return h.Sum64()
}

// A session plays its application's recording, round after round.
type session struct {
	Session
	recording *recording
	random    *rand.Rand
	values    []string // by slot

	roundsLeft int
	next       int     // batch of this round
	start      int64   // of this round
	stretch    float64 // of this round's times
	tokens     int64   // multiplies this round's token counts
}

const (
	maxStretch = 3
	pause      = int64(2 * time.Second) // between rounds, at least
)

func newSession(a *app, seed uint64, rounds int, now time.Time) *session {
	s := &session{recording: a.recording, random: rand.New(rand.NewPCG(seed, 0)), values: slices.Clone(a.values), roundsLeft: rounds}
	s.ID, s.Sessions = freshID(s.random, "1a2b3c4d-1a2b-1a2b-1a2b-1a2b3c4d5e6f"), 1
	for i, slot := range a.recording.slots {
		switch slot.kind {
		case sessionID:
			s.values[i] = s.ID
		case userID:
			s.values[i] = freshID(rand.New(rand.NewPCG(s.random.Uint64N(users), 0)), slot.recorded)
		}
	}
	s.start = now.UnixNano() - s.random.Int64N(int64(time.Minute)) - int64(rounds+1)*s.period()
	s.startRound()
	return s
}

// period is the time from one round to the next.
func (s *session) period() int64 { return (s.recording.end-s.recording.start)*maxStretch + pause }

func (s *session) startRound() {
	s.next, s.start, s.stretch, s.tokens = 0, s.start+s.period(), 1, 1+s.random.Int64N(16)
	if s.recording.isServer {
		s.stretch += s.random.Float64() * (maxStretch - 1)
	} else {
		s.start = s.start / 1e6 * 1e6 // the client's clock counts milliseconds
	}
	round := s.recording.truth
	round.InputTokens *= int(s.tokens)
	round.OutputTokens *= int(s.tokens)
	s.Add(round)

	for i, slot := range s.recording.slots {
		switch slot.kind {
		case binaryID:
			s.values[i] = string(protowire.AppendFixed64(protowire.AppendFixed64(nil, s.random.Uint64()), s.random.Uint64())[:len(slot.recorded)])
		case textID:
			s.values[i] = freshID(s.random, slot.recorded)
		case sentence:
			s.values[i] = prose(s.random, slot.recorded)
		case filePath:
			s.values[i] = fmt.Sprintf("%s/%s_%s", rareWord(s.random), word(s.random), rareWord(s.random))
		case timestamp:
			s.values[i] = time.Unix(0, s.timeOf(slot.value)).UTC().Format("2006-01-02T15:04:05.000Z")
		case tokenCount:
			s.values[i] = strconv.FormatInt(slot.value*s.tokens, 10)
		}
	}
}

func (s *session) timeOf(recorded int64) int64 {
	return s.start + int64(float64(recorded-s.recording.start)*s.stretch)
}

func (s *session) batch() *batch  { return &s.recording.batches[s.next] }
func (s *session) finished() bool { return s.roundsLeft == 0 }

func (s *session) advance() {
	if s.next++; s.next < len(s.recording.batches) {
		return
	}
	if s.roundsLeft--; s.roundsLeft > 0 {
		s.startRound()
	}
}

// freshID gives a random id of the same length and alphabet as like.
func freshID(random *rand.Rand, like string) string {
	const all = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphabet := all
	for _, n := range []int{36, 16, 10} {
		if strings.Trim(like, "-"+all[:n]) == "" {
			alphabet = all[:n]
		}
	}
	id := []byte(like)
	for i := range id {
		if id[i] != '-' {
			id[i] = alphabet[random.IntN(len(alphabet))]
		}
	}
	return string(id)
}

func (s *session) appendEnvelope(b []byte, of *batch, appendEvents func([]byte) []byte) []byte {
	return appendField(b, fieldResources, func(b []byte) []byte {
		return appendField(s.appendNodes(b, of.resource), fieldMembers, func(b []byte) []byte {
			return appendEvents(s.appendNodes(b, of.scope))
		})
	})
}

func (s *session) appendNodes(b []byte, nodes []node) []byte {
	for i := range nodes {
		switch n := &nodes[i]; n.kind {
		case fixedNode:
			b = append(b, n.encoded...)
		case timeNode:
			b = protowire.AppendFixed64(protowire.AppendTag(b, n.number, protowire.Fixed64Type), uint64(s.timeOf(n.value)))
		case tokensNode:
			b = protowire.AppendVarint(protowire.AppendTag(b, n.number, protowire.VarintType), uint64(n.value*s.tokens))
		default:
			b = appendField(b, n.number, func(b []byte) []byte {
				for _, p := range n.parts {
					if b = append(b, p.literal...); p.slot >= 0 {
						b = append(b, s.values[p.slot]...)
					}
				}
				return s.appendNodes(b, n.children)
			})
		}
	}
	return b
}

// appendField puts the length in front once the content has been written.
func appendField(b []byte, number protowire.Number, appendContent func([]byte) []byte) []byte {
	b = protowire.AppendTag(b, number, protowire.BytesType)
	start := len(b)
	b = appendContent(b)
	var length [10]byte
	return slices.Insert(b, start, protowire.AppendVarint(length[:0], uint64(len(b)-start))...)
}
