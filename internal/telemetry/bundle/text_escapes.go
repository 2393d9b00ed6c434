package bundle

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

func isWordByte(c byte) bool {
	return c >= utf8.RuneSelf || c-'0' < 10 || (c|0x20)-'a' < 26
}

// appendEscapedWords adds the words that escapes hide from a search. Where text has \uXXXX that is all
// of it, spelled out; else only each word that follows an escape such as \n, which would seem its first letter.
func appendEscapedWords(to, text []byte) (_ []byte, spelledOut bool) {
	spelledOut = bytes.Contains(text, []byte(`\u`))
	for {
		before, after, found := bytes.Cut(text, []byte{'\\'})
		if spelledOut {
			to = append(to, before...)
		}
		if !found {
			break
		}
		text = bytes.TrimLeft(after, `\`) // each depth of JSON doubles them
		if r, size := unicodeEscape(text); size > 0 {
			to, text = utf8.AppendRune(to, r), text[size:]
			continue
		}
		word := 0
		for word < len(text) && isWordByte(text[word]) {
			word++
		}
		if spelledOut {
			to = append(to, '\n')
		}
		// The backslash may be a Windows path's, so the word stays as it is too.
		if word > 1 && bytes.IndexByte([]byte("nrtbf"), text[0]) >= 0 {
			if !spelledOut {
				to = append(append(to, text[1:word]...), '\n')
				continue
			}
			to, text = append(append(to, text[:word]...), '\n'), text[1:]
		}
	}
	if spelledOut {
		to = append(to, '\n')
	}
	return to, spelledOut
}

// appendOnlyEscapedWords is appendEscapedWords for each word with an escape by itself.
func appendOnlyEscapedWords(to, text []byte) []byte {
	for {
		start := bytes.IndexByte(text, '\\')
		if start < 0 {
			return to
		}
		end := start
		for start > 0 && isWordByte(text[start-1]) {
			start--
		}
		for end < len(text) && (text[end] == '\\' || isWordByte(text[end])) {
			end++
		}
		to, _ = appendEscapedWords(to, text[start:end])
		text = text[end:]
	}
}

// unicodeEscape reads uXXXX, with its second half if it is a surrogate. The size is 0 for anything else.
func unicodeEscape(text []byte) (r rune, size int) {
	const length = len("uXXXX")
	unit := func(text []byte) (rune, bool) {
		if len(text) < length || text[0] != 'u' {
			return 0, false
		}
		n, err := strconv.ParseUint(string(text[1:length]), 16, 16)
		return rune(n), err == nil
	}
	r, ok := unit(text)
	if !ok {
		return 0, 0
	}
	if utf16.IsSurrogate(r) {
		rest := bytes.TrimLeft(text[length:], `\`)
		if low, ok := unit(rest); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
			return utf16.DecodeRune(r, low), len(text) - len(rest) + length
		}
	}
	return r, length
}
