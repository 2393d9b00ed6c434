package search

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// markup is what has letters that a reader does not see: the address of a Markdown link, and a tag for emphasis or a
// line break.
const markup = `\]\([^)\s]*\)|</?(?:b|i|u|em|strong|code|br) ?/?>`

// emphasis may stand between any two characters.
const emphasis = "*_~` \t\r\n"

var leadingMarkup = regexp.MustCompile(`^(?:` + markup + `)`)

// match is where a term stands in a folded text.
type match struct {
	stretch
	// inflected says that it stands there in another form.
	inflected bool
}

func (m match) found() bool { return m.end > 0 }

// find gives a place where the term stands as it was typed, or else in another form.
func (t term) find(folded string, partsOfWords bool) (best match) {
	first := t.words[0]
	for _, root := range first.roots {
		for start := strings.Index(folded, root); start >= 0; start = indexAfter(folded, root, start) {
			m := t.at(folded, start, partsOfWords)
			if m.found() && !m.inflected {
				return m
			}
			if !best.found() {
				best = m
			}
		}
	}
	return best
}

func indexAfter(text, part string, after int) int {
	next := strings.Index(text[after+1:], part)
	if next < 0 {
		return -1
	}
	return after + 1 + next
}

func (t term) at(folded string, start int, partsOfWords bool) match {
	before, _ := utf8.DecodeLastRuneInString(folded[:start])
	if inWord(before) && !partsOfWords && !t.words[0].standsAlone() {
		return match{}
	}
	m, rest := match{}, folded[start:]
	for i, w := range t.words {
		if i > 0 {
			rest = skipGap(rest, w)
		}
		written := w.folded
		if !partsOfWords && !w.standsAlone() {
			written = rest[:len(rest)-len(strings.TrimLeftFunc(rest, inWord))]
		}
		if !strings.HasPrefix(rest, written) || !w.matches(written) {
			return match{}
		}
		rest, m.inflected = rest[len(written):], written != w.folded
	}
	m.stretch = stretch{start, len(folded) - len(rest)}
	if len(t.signs) > 0 && !t.takeSigns(folded, &m.stretch) {
		return match{}
	}
	return m
}

// skipGap passes over what may stand before the next word of a phrase. Where the two were typed with nothing between
// them, as in Chinese, that is only emphasis.
func skipGap(rest string, next word) string {
	if next.before == "" {
		return strings.TrimLeft(rest, emphasis)
	}
	for rest != "" && !strings.HasPrefix(rest, next.folded) {
		r, size := utf8.DecodeRuneInString(rest)
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			break
		}
		if (r == ']' || r == '<') && !strings.ContainsRune(next.before, r) {
			size = max(size, len(leadingMarkup.FindString(rest)))
		}
		rest = rest[size:]
	}
	return rest
}

// takeSigns widens a match by the term's signs at its ends, and tells whether it then has them all.
func (t term) takeSigns(folded string, s *stretch) bool {
	signs := strings.Join(t.signs, "") + " "
	from, to := len(strings.TrimRight(folded[:s.start], signs)), len(folded)-len(strings.TrimLeft(folded[s.end:], signs))
	s.start = len(folded) - len(strings.TrimLeft(folded[from:], " "))
	s.end = len(strings.TrimRight(folded[:to], " "))
	return !slices.ContainsFunc(t.signs, func(sign string) bool { return !strings.Contains(folded[s.start:s.end], sign) })
}

// snippet cuts a line out of text around a part of it.
func snippet(text string, around stretch) string {
	const before, after = 60, 120
	from, to := around.start, around.end
	for range before {
		_, size := utf8.DecodeLastRuneInString(text[:from])
		from -= size
	}
	for range after {
		_, size := utf8.DecodeRuneInString(text[to:])
		to += size
	}
	line := asRead(text[from:to])
	if from > 0 {
		line = "…" + line
	}
	if to < len(text) {
		line += "…"
	}
	return line
}

// clutter matches Markdown's bold and code marks, but not the stars of a masked value.
var clutter = regexp.MustCompile("\\*{2,}|`")

// asRead puts text on one line, without the marks that would clutter it.
func asRead(text string) string {
	text = clutter.ReplaceAllStringFunc(text, func(marks string) string {
		if len(marks) > len("**") {
			return marks
		}
		return ""
	})
	isBlank := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	return strings.Join(strings.FieldsFunc(text, isBlank), " ")
}
