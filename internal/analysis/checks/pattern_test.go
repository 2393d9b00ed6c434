package checks

import (
	"math/rand/v2"
	"testing"
)

func TestAPatternRulesOutNoTextThatItMatches(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	join := func(most int, pieces ...string) (text string) {
		for range random.IntN(most + 1) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	matched, ruledOut := 0, 0
	for range 3000 {
		source := join(7, "k", "s", "S", "é", "ß", "(", ")", "|", "?", "*", "+", "(?i)", ".", "{0,2}", "[ks]", `\b`, `\x{FFFD}`)
		p, err := compilePattern(source)
		for i := 0; err == nil && i < 20; i++ {
			text := join(5, "k", "K", "\u212a", "s", "S", "ſ", "é", "É", "ß", "ẞ", " ", "\xff")
			switch matches, may := p.MatchString(text), p.mayMatch(text); {
			case matches && !may:
				t.Fatalf("%q matches %q, which was ruled out for want of %q", source, text, p.words)
			case matches:
				matched++
			case !may:
				ruledOut++
			}
		}
	}
	if matched < 1000 || ruledOut < 1000 {
		t.Errorf("only %d matched, and %d were ruled out", matched, ruledOut)
	}
}
