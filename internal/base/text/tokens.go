package text

import (
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tiktoken-go/tokenizer/codec"
	"github.com/zeebo/xxh3"
)

// TokenEncoding names the tokenizer. No model's own count is known, so callers scale estimates to a measured total.
const TokenEncoding = "o200k_base"

// Text longer than sampleBytes is counted in evenly spaced windows, so a count has a bounded cost.
const (
	sampleBytes = 4096
	windowBytes = 256
)

var (
	tokenizer = sync.OnceValue(codec.NewO200kBase)
	// The tokenizer is slow, and words recur, as do an agent's instructions and tools.
	ofWords, ofTexts counts
)

// counts holds the latest count for each slot, under the rest of the text's hash.
// It needs no lock, unlike a cache that evicts by use.
type counts [1 << slotBits]atomic.Uint64

// A count fits in the bits that the slot stands for, since no text is longer than sampleBytes.
const slotBits = 17

func (c *counts) of(text string, count func(string) int64) int64 {
	const low = 1<<slotBits - 1
	hash := xxh3.HashString(text)
	slot := &c[hash&low]
	if held := slot.Load(); held&^low == hash&^low {
		return int64(held & low)
	}
	n := count(text)
	slot.Store(hash&^low | uint64(n))
	return n
}

// CountTokens estimates the tokens of texts taken together.
func CountTokens(texts ...string) int64 {
	size := 0
	for _, text := range texts {
		size += len(text)
	}
	var tokens int64
	if size <= sampleBytes {
		for _, text := range texts {
			tokens += ofTexts.of(text, countAll)
		}
		return tokens
	}
	stride, next, sampled := size/(sampleBytes/windowBytes), 0, 0
	for _, text := range texts {
		for ; next < len(text); next += stride {
			window := strings.ToValidUTF8(text[next:min(len(text), next+windowBytes)], "")
			tokens, sampled = tokens+ofTexts.of(window, countAll), sampled+len(window)
		}
		next -= len(text)
	}
	return tokens * int64(size) / int64(max(1, sampled))
}

// countAll cuts before each word's space and before each quoted JSON string, where the tokenizer would cut too.
func countAll(text string) (tokens int64) {
	start := 0
	for i := 1; i < len(text); i++ {
		if isLetterOrDigit(text[i-1]) && (text[i] == ' ' || text[i] == '"') {
			tokens, start = tokens+ofWords.of(text[start:i], countPiece), i
		}
	}
	return tokens + ofWords.of(text[start:], countPiece)
}

func isLetterOrDigit(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' }

func countPiece(piece string) int64 {
	n, _ := tokenizer().Count(piece) // fails only in a strict mode
	return int64(n)
}
