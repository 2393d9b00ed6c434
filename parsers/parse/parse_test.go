package parse_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/parsers/parse"
)

func TestTokensAreDisjoint(t *testing.T) {
	for name, c := range map[string]struct {
		usage parse.Usage
		// fresh, cache read, cache write, output, reasoning
		want [5]int64
	}{
		"cache within the input":           {parse.Usage{Input: 1000, CacheRead: 600, CacheWrite: 100, Output: 50}, [5]int64{300, 600, 100, 50, 0}},
		"cache said to be beside it":       {parse.Usage{Input: 1000, CacheRead: 600, Output: 50, CacheBesideInput: true}, [5]int64{1000, 600, 0, 50, 0}},
		"more cache than input":            {parse.Usage{Input: 10, CacheRead: 600, Output: 50}, [5]int64{10, 600, 0, 50, 0}},
		"cache beside it by the total":     {parse.Usage{Input: 1000, CacheRead: 600, Output: 50, Total: 1650}, [5]int64{1000, 600, 0, 50, 0}},
		"reasoning within the output":      {parse.Usage{Input: 100, Output: 50, Reasoning: 30, Total: 150}, [5]int64{100, 0, 0, 20, 30}},
		"reasoning within it, no total":    {parse.Usage{Input: 100, Output: 50, Reasoning: 30}, [5]int64{100, 0, 0, 20, 30}},
		"reasoning beside it":              {parse.Usage{Input: 100, Output: 50, Reasoning: 30, Total: 180}, [5]int64{100, 0, 0, 50, 30}},
		"more reasoning than output":       {parse.Usage{Input: 100, Output: 5, Reasoning: 30}, [5]int64{100, 0, 0, 5, 30}},
		"reasoning only in the total":      {parse.Usage{Input: 100, Output: 50, Total: 180}, [5]int64{100, 0, 0, 50, 30}},
		"reasoning beside, cache within":   {parse.Usage{Input: 100, CacheRead: 60, Output: 50, Reasoning: 30, Total: 180}, [5]int64{40, 60, 0, 50, 30}},
		"both beside":                      {parse.Usage{Input: 100, CacheRead: 60, Output: 50, Reasoning: 30, Total: 240}, [5]int64{100, 60, 0, 50, 30}},
		"negative and overflowing figures": {parse.Usage{Input: -5, Output: math.MaxInt64}, [5]int64{0, 0, 0, 1 << 40, 0}},
	} {
		n := c.usage.Tokens()
		if got := [5]int64{n.Fresh, n.CacheRead, n.CacheWrite, n.Output, n.Reasoning}; got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
	if n := (parse.Usage{}).Tokens(); n != nil {
		t.Errorf("no usage gives %v", n)
	}
}

var readable = map[string]string{
	`{"q": "\u732b \ud83d\udc08", "n": 1.0}`: `{"q": "猫 🐈", "n": 1.0}`,
	`{"r": "{\"city\": \"Z\\u00fcrich\"}"}`:  `{"r": "{\"city\": \"Zürich\"}"}`,
	`["\u0022\u003c\u0000\ud800"]`:           `["\"<\u0000` + "\uFFFD" + `"]`,
	`{"path": "C:\\users\\u0041"}`:           `{"path": "C:\\users\\u0041"}`,
	`print("\u00e9")`:                        `print("\u00e9")`,
}

func TestReadable(t *testing.T) {
	for escaped, want := range readable {
		if got := parse.Readable(escaped); got != want {
			t.Errorf("Readable(%s) = %s, want %s", escaped, got, want)
		}
	}
}

func TestReadableStaysInProportion(t *testing.T) {
	nested := `"\u00e9"`
	for range 20 {
		nested = `"` + strings.NewReplacer(`\`, `\u005c`, `"`, `\u0022`).Replace(nested) + `"`
	}
	if got := parse.Readable(nested); len(got) > 2*len(nested) {
		t.Errorf("%d bytes became %d", len(nested), len(got))
	}
}

func FuzzReadable(f *testing.F) {
	for escaped := range readable {
		f.Add(escaped)
	}
	f.Fuzz(func(t *testing.T, value string) {
		got := parse.Readable(value)
		if isJSON := json.Valid([]byte(value)); json.Valid([]byte(got)) != isJSON || (!isJSON && got != value) || parse.Readable(got) != got {
			t.Errorf("Readable(%q) = %q", value, got)
		}
	})
}
