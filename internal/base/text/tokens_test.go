package text

import (
	"math"
	"strings"
	"testing"
)

func TestCountIsCloseToTheTokenizer(t *testing.T) {
	for _, text := range []string{
		"You are a careful assistant.\n\n## Rules\n- Never guess; it's better to ask.\n",
		`{"order_id":"A-1042","items":[{"name":"kettle","price":12.5}]}`,
		"ご注文は明日届きます。ありがとうございました。",
	} {
		for repeats, tolerance := range map[int]float64{1: 0, 3001: 0.08} {
			long := strings.Repeat(text, repeats)
			want, err := tokenizer().Count(long)
			if got := CountTokens(long); err != nil || math.Abs(float64(got)/float64(want)-1) > tolerance {
				t.Errorf("%d × %q: got %d, want %d (%v)", repeats, text, got, want, err)
			}
		}
	}
}
