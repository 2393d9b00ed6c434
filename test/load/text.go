package load

import (
	"math"
	"math/rand/v2"
	"strings"
	"sync"
)

const vocabularySize = 50_000

// vocabulary is in order of frequency: everyday English words, and then made-up ones that sound like English.
var vocabulary = sync.OnceValue(func() []string {
	words := strings.Fields(`the of and to a in is that for it you with on as this be are not or have at from by we can will
		an was if but all your one has there so what when which they do no about more up out then now should would been into
		than some only other could after before first next new also each any need use make find check order file report
		customer account request result value number time day week price total change issue error test update list open
		please because still again between while where these those every same last line item date name message status
		payment booking review answer question example version service project code data page team plan step case`)
	random := rand.New(rand.NewPCG(1, 1))
	onsets := strings.Fields("b c d f g h l m n p r s t v w br ch cl cr dr fl gr pl pr sh sp st th tr")
	rhymes := strings.Fields("a e i o u a e i o an ar al en er el in is it on or ol un ur ea ou ai ent and est ic")
	endings := append(make([]string, 8), strings.Fields("s ed ing er ly tion ment ness able al ive ity")...)
	seen := map[string]bool{}
	for len(words) < vocabularySize {
		var w string
		for range 2 + random.IntN(1+len(words)/5000)%2 {
			w += pick(random, onsets...) + pick(random, rhymes...)
		}
		if w += pick(random, endings...); !seen[w] {
			seen[w], words = true, append(words, w)
		}
	}
	return words
})

func pick(random *rand.Rand, from ...string) string { return from[random.IntN(len(from))] }

// word follows Zipf's law, as the words of real text do.
func word(random *rand.Rand) string {
	return vocabulary()[int(math.Pow(vocabularySize, random.Float64()))-1]
}

func rareWord(random *rand.Rand) string { return vocabulary()[200+random.IntN(3000)] }

// prose stands in for a sentence. It is at least as long, and now and then many times longer.
func prose(random *rand.Rand, like string) string {
	length := int(float64(len(like)) * (1 + random.ExpFloat64()))
	var b strings.Builder
	for starts := true; ; {
		w := word(random)
		if starts {
			w = strings.ToUpper(w[:1]) + w[1:]
		}
		if b.WriteString(w); b.Len() >= length {
			return b.String() + like[len(like)-1:]
		}
		gap := random.IntN(14)
		starts = gap == 0
		b.WriteString([]string{". ", ", ", " "}[min(gap, 2)])
	}
}

// Word gives the word of a rank in the loads' text, from 0 for the most frequent to 49,999.
func Word(rank int) string { return vocabulary()[rank] }
