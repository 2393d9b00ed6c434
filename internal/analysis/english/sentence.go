// Package english reads prose and data: sentences, phrases, keywords, and values such as ids and amounts.
//
// Phrases are English. Text in another language matches none, so a rule must rest on a phrase that is
// there, never on one that is missing.
package english

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Sentence is a sentence or a line of prose.
type Sentence struct {
	Text string
	// Words are in lower case, with contractions written out.
	Words    []string
	Question bool
}

// Sentences splits prose, and leaves out fenced code.
func Sentences(text string) (sentences []Sentence) {
	fenced := false
	for line := range strings.Lines(text) {
		if fences := strings.Count(line, "```"); fences > 0 || fenced {
			fenced = fenced != (fences%2 == 1)
			continue
		}
		for line != "" {
			end := sentenceEnd(line)
			s := strings.TrimSpace(line[:end])
			if w := Split(s); len(w) > 0 {
				bare := strings.TrimRight(s, `*_"')`)
				sentences = append(sentences, Sentence{
					s, w, strings.HasSuffix(bare, "?") || strings.HasSuffix(bare, "？") || strings.HasSuffix(bare, "؟"),
				})
			}
			line = line[end:]
		}
	}
	return sentences
}

func sentenceEnd(line string) int {
	for i, r := range line {
		switch r {
		case '。', '？', '！', '؟', '।':
			return i + utf8.RuneLen(r)
		case '.', '?', '!':
			if i+1 < len(line) && line[i+1] == ' ' && (r != '.' || !endsInAbbreviation(line[:i])) {
				return i + 1
			}
		}
	}
	return len(line)
}

func endsInAbbreviation(s string) bool {
	switch last := s[strings.LastIndexAny(s, " (")+1:]; last {
	case "e.g", "i.e", "Mr", "Mrs", "Ms", "Dr", "St", "No", "vs", "approx":
		return true
	default:
		return len(last) == len(strings.TrimSpace(s)) && len(last) <= 2 && strings.Trim(last, "0123456789") == "" // a list's number
	}
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// Split gives the words of a text in lower case, with English contractions written out.
func Split(text string) []string {
	text = strings.ToLower(text)
	words := make([]string, 0, len(text)/5+1)
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !isWordRune(r) && r != '\'' && r != '’' }) {
		at := strings.IndexByte(word, '\'')
		if at < 0 {
			at = strings.Index(word, "’")
		}
		switch {
		case word == "cannot":
			words = append(words, "can", "not")
		case at < 0:
			words = append(words, word)
		default:
			words = appendContraction(words, word[:at], strings.Trim(word[at:], "'’"))
		}
	}
	return words
}

var (
	contracted = map[string]string{"ll": "will", "ve": "have", "m": "am", "re": "are", "d": "would"}
	takesIs    = SetOf("it that there here what who he she everything")
)

func appendContraction(words []string, head, tail string) []string {
	switch {
	case tail == "t" && head == "can":
		return append(words, "can", "not")
	case tail == "t" && head == "won":
		return append(words, "will", "not")
	case tail == "t" && len(head) > 1:
		return append(words, head[:len(head)-1], "not")
	case head != "" && contracted[tail] != "":
		return append(words, head, contracted[tail])
	case tail == "s" && takesIs[head]:
		return append(words, head, "is")
	case tail == "s" && head == "let":
		return append(words, head, "us")
	case tail == "s":
		tail = ""
	}
	for _, word := range [...]string{head, tail} {
		if word != "" {
			words = append(words, word)
		}
	}
	return words
}

// Excerpt gives the start of a text on one line, in at most limit bytes and an ellipsis.
func Excerpt(text string, limit int) string {
	text = strings.TrimSpace(text)
	head := Head(text, limit)
	line := strings.ToValidUTF8(strings.Join(strings.Fields(head), " "), "?")
	if len(head) < len(text) {
		return line + "…"
	}
	return strings.Clone(line)
}

// Head gives at most limit bytes of a text, in whole characters.
func Head(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// Quote puts an excerpt in quotation marks.
func Quote(text string) string { return "“" + Excerpt(text, 160) + "”" }
