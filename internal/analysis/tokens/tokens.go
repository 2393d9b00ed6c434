// Package tokens estimates the size of text in tokens. No model's own count is known, so callers scale
// the estimates to a measured total.
package tokens

import (
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/tiktoken-go/tokenizer/codec"
	"github.com/zeebo/xxh3"
)

// Encoding names the tokenizer.
const Encoding = "o200k_base"

// Text longer than sampleBytes is counted in evenly spaced windows, so a count has a bounded cost.
const (
	sampleBytes = 4096
	windowBytes = 256
)

var (
	tokenizer = sync.OnceValue(codec.NewO200kBase)
	// counted spares the tokenizer, which is slow, the words that it has seen.
	counted, _ = lru.New[uint64, int32](1 << 15) // fails only for a size below 1
)

// Count estimates the tokens of texts taken together.
func Count(texts ...string) int64 {
	size := 0
	for _, text := range texts {
		size += len(text)
	}
	var tokens int64
	if size <= sampleBytes {
		for _, text := range texts {
			tokens += countAll(text)
		}
		return tokens
	}
	stride, next, sampled := size/(sampleBytes/windowBytes), 0, 0
	for _, text := range texts {
		for ; next < len(text); next += stride {
			window := strings.ToValidUTF8(text[next:min(len(text), next+windowBytes)], "")
			tokens, sampled = tokens+countAll(window), sampled+len(window)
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
			tokens, start = tokens+countPiece(text[start:i]), i
		}
	}
	return tokens + countPiece(text[start:])
}

func isLetterOrDigit(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' }

func countPiece(piece string) int64 {
	key := xxh3.HashString(piece)
	n, known := counted.Get(key)
	if !known {
		count, _ := tokenizer().Count(piece) // fails only in a strict mode
		n = int32(count)
		counted.Add(key, n)
	}
	return int64(n)
}
