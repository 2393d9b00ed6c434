package english

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/synapsee/synapsee/internal/base/text"
)

// Set is a set of words.
type Set map[string]bool

// SetOf makes a set of the words in a list with spaces between.
func SetOf(list string) Set {
	set := Set{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// StemsOf is SetOf for the words' stems.
func StemsOf(list string) Set {
	set := Set{}
	for word := range strings.FieldsSeq(list) {
		set[Stem(word)] = true
	}
	return set
}

// Shared counts the words that are in both sets.
func (s Set) Shared(other Set) (n int) {
	if len(other) < len(s) {
		s, other = other, s
	}
	for word := range s {
		if other[word] {
			n++
		}
	}
	return n
}

// HasAny tells whether one of the words is in the set.
func (s Set) HasAny(words []string) bool {
	for _, word := range words {
		if s[word] {
			return true
		}
	}
	return false
}

var (
	stopWords = SetOf(`a an the and or but if then so as of to in on at by for with from into about up out over is are was were be been being am
		do does did have has had will would can could should may might must i me my we us our you your he she it its they them their his her
		this that these those there here what which who when where how why not no yes please just also any some all very too than now
		thanks thank hi hello sorry need want like let able`)
	// These are common in English and are words of few other languages.
	englishWords = SetOf(`the and of is are you your it that this with have has been not what which please my can be for to there they would i from were does how where could we`)
	otherWords   = SetOf(`de la el que los las por para una es su le les est une et vous je pas du der die das und ich ist nicht sie ihre bitte wurde
il di che non sono foi não com seu een het niet van uw och det är jag nie się yang dan ve bir`)
)

// Stem makes "booked", "books" and "booking" one word.
func Stem(word string) string { return text.Stem(word) }

// Keywords gives the stems of the words that carry meaning.
func Keywords(words []string) Set {
	set := make(Set, len(words)/2)
	for _, word := range words {
		if !stopWords[word] && (len(word) > 1 || word[0] <= '9') {
			set[Stem(word)] = true
		}
	}
	return set
}

// OfName splits an identifier such as getOrder or get_order into words.
func OfName(name string) []string {
	var spaced strings.Builder
	var last rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		last = r
	}
	return Split(spaced.String())
}

// IsStopWord tells whether a word carries no meaning of its own.
func IsStopWord(word string) bool { return stopWords[word] }

// Language is as much as the rules need to know of one.
type Language int

const (
	// Unclear is for prose that is too short to tell.
	Unclear Language = iota
	English
	Other
)

// LanguageOf goes by a language's small words, and by its script.
func LanguageOf(sentences []Sentence) Language {
	english, other, all := 0, 0, 0
	for _, s := range sentences {
		for _, word := range s.Words {
			all++
			switch {
			case englishWords[word]:
				english++
			case otherWords[word]:
				other++
			case word[0] >= utf8.RuneSelf:
				other += 1 + len(word)/12 // scripts without spaces make one word of many
			}
		}
	}
	switch {
	case other > english || all >= 20 && english*20 < all:
		return Other
	case english > 0:
		return English
	}
	return Unclear
}
