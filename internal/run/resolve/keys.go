package resolve

import (
	"encoding/binary"
	"math"
	"unicode"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/proto/pb"
)

// Derived ids are shown to users and stored, so these values and functions must never change.
const (
	ofLog uint64 = iota + 1
	ofTurn
	ofRun
	ofEnclosed
	ofUnclaimedWork
	ofModelCall
	ofToolCall
	ofMessage
	ofDelegation
	ofReply
	ofSiblings
	ofUsage
)

// combine hashes two keys into one that is never 0.
func combine(a, b uint64) uint64 {
	var both [16]byte
	binary.LittleEndian.PutUint64(both[:], a)
	binary.LittleEndian.PutUint64(both[8:], b)
	return max(1, xxh3.Hash(both[:]))
}

// nameKey is the same for names that SameName takes for one.
func nameKey(name string) (key uint64) {
	for _, c := range name {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			key = (key ^ uint64(unicode.ToLower(c))) * 0x100000001b3
		}
	}
	return key
}

// SameName allows for the spellings that frameworks make of an agent's or a tool's name: "Order Desk" is order_desk.
func SameName(a, b string) bool { return a == b || nameKey(a) == nameKey(b) && nameKey(a) != 0 }

func spanKey(traceID []byte, spanID uint64) uint64 {
	return xxh3.Hash(traceID) + spanID*0x9e3779b97f4a7c15
}

// EventKey tells the events of a workspace apart.
func EventKey(f *pb.Facts) uint64 {
	if f.IsLog {
		return combine(ofLog, f.EventId)
	}
	return spanKey(f.Context.TraceId, f.EventId)
}

func derivedTrace(seed, turn uint64) (id event.TraceID) {
	binary.BigEndian.PutUint64(id[:], combine(seed, turn))
	binary.BigEndian.PutUint64(id[8:], combine(turn, seed))
	return id
}

func endOf(f *pb.Facts) int64 {
	if f.Duration > 0 && f.Start > math.MaxInt64-f.Duration {
		return math.MaxInt64
	}
	return f.Start + max(0, f.Duration)
}
