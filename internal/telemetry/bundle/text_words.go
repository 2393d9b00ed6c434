package bundle

import (
	"bytes"
	"encoding/binary"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The index of Text cuts at ASCII punctuation and lowers ASCII letters. For every other script, Text itself
// spells out the words that Words gives, so that one cheap index serves them all.

// Words gives the words of text in lower case. In a script that has no spaces, each character is a word.
func Words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for at, r := range text + " " {
			alone := StandsAlone(r)
			if !alone && (unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)) {
				continue
			}
			if (at > start && !yield(Fold(text[start:at]))) || (alone && !yield(string(r))) {
				return
			}
			_, size := utf8.DecodeRuneInString(text[min(at, len(text)):])
			start = at + size
		}
	}
}

// Fold takes the case out of text, a rune for a rune.
func Fold(text string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
}

var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer,
	unicode.Myanmar, unicode.So,
}

// StandsAlone tells the characters that are words by themselves.
func StandsAlone(r rune) bool {
	const prolongedSound = 'ー' // of no script, but written within kana
	return r >= 0x0e00 && r != utf8.RuneError && (r == prolongedSound || unicode.In(r, unspaced...))
}

// appendForeignWords adds the words of text that the index would not see.
func appendForeignWords(to, text []byte) []byte {
	var added map[string]bool
	for at := asciiPrefix(text); at < len(text); at += asciiPrefix(text[at:]) {
		start := at
		for start > 0 && isWordByte(text[start-1]) {
			start--
		}
		for at < len(text) && isWordByte(text[at]) {
			at++
		}
		seen := string(text[start:at])
		for word := range Words(seen) {
			if word == seen || added[word] {
				continue
			}
			if added == nil {
				added = map[string]bool{}
			}
			added[word], to = true, append(append(to, word...), ' ')
		}
	}
	return to
}

func asciiPrefix(text []byte) (n int) {
	for n+8 <= len(text) && binary.LittleEndian.Uint64(text[n:])&0x8080808080808080 == 0 {
		n += 8
	}
	if rest := bytes.IndexFunc(text[n:], func(r rune) bool { return r >= utf8.RuneSelf }); rest >= 0 {
		return n + rest
	}
	return len(text)
}
