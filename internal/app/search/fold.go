package search

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/synapsee/synapsee/internal/telemetry/bundle"
)

// accents are the marks that people leave out when they type: those of Latin, Greek and Cyrillic, the vowel points of
// Hebrew and Arabic, Arabic's stretching, the dot of Devanagari, and what picks an emoji's style. In other scripts a
// mark makes another word.
var accents = &unicode.RangeTable{R16: []unicode.Range16{
	{0x0300, 0x036f, 1}, {0x0591, 0x05bd, 1}, {0x05bf, 0x05bf, 1}, {0x05c1, 0x05c2, 1}, {0x0640, 0x0640, 1},
	{0x064b, 0x065f, 1}, {0x0670, 0x0670, 1}, {0x093c, 0x093c, 1}, {0xfe0e, 0xfe0f, 1},
}}

// undecomposed has the letters that Unicode does not take apart, and the apostrophes that it takes for letters.
var undecomposed = strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ð", "d",
	"þ", "th", "ħ", "h", "ى", "ي", "ی", "ي", "ک", "ك", "ʼ", "'", "ʻ", "'")

// foldings has what each character becomes, if that is not itself.
var foldings = sync.OnceValue(func() map[rune]string {
	const lastWithAccents, lastWithCase = 0xffff, 0x1ffff
	table := map[rune]string{}
	for r := range rune(lastWithCase) {
		if !inWord(r) {
			continue
		}
		folded := bundle.Fold(string(r))
		bare := strings.Map(dropAccent, norm.NFKD.String(string(r)))
		if r <= lastWithAccents && !strings.ContainsFunc(bare, func(r rune) bool { return !inWord(r) }) {
			folded = undecomposed.Replace(bundle.Fold(norm.NFC.String(bare)))
		}
		if folded != string(r) {
			table[r] = folded
		}
	}
	return table
})

func dropAccent(r rune) rune {
	if unicode.Is(accents, r) {
		return -1
	}
	return r
}

// inWord tells the characters of which words of several are made, as bundle.Words does.
func inWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)) && !bundle.StandsAlone(r)
}

// fold takes case and accents out of text, a character at a time. Its length may change.
func fold(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	var folded strings.Builder
	folded.Grow(len(text))
	for _, r := range text {
		if r < utf8.RuneSelf {
			folded.WriteRune(unicode.ToLower(r))
		} else {
			folded.WriteString(foldRune(r))
		}
	}
	return folded.String()
}

func foldRune(r rune) string {
	if folded, changes := foldings()[r]; changes {
		return folded
	}
	return string(r)
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// stretch is a part of a text, in bytes.
type stretch struct{ start, end int }

// unfolded gives the part of text that folds to s, with the accents on its last letter.
func (s stretch) unfolded(text string) stretch {
	if isASCII(text) {
		return s
	}
	in, folded := stretch{end: len(text)}, 0
	for at, r := range text {
		size := len(foldRune(r))
		if folded <= s.start {
			in.start = at
		}
		if folded >= s.end && size > 0 {
			in.end = at
			break
		}
		folded += size
	}
	return in
}
