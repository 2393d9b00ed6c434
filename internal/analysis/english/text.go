package english

import (
	"strings"

	"github.com/synapsee/synapsee/internal/run/conversation"
)

// proseLimit bounds what is read as prose: the start and the end of a longer text.
const proseLimit = 8 << 10

// reading is what has been worked out from a text so far.
type reading struct {
	sentences []Sentence
	keywords  Set
	amounts   []Number
}

func readingOf(t *conversation.Text) *reading {
	if t.Memo == nil {
		t.Memo = &reading{}
	}
	return t.Memo.(*reading)
}

// SentencesOf reads a text as prose.
func SentencesOf(t *conversation.Text) []Sentence {
	r := readingOf(t)
	if r.sentences == nil && !t.Empty() {
		prose := t.Body
		if len(prose) > proseLimit {
			prose = Head(prose, proseLimit/2) + "\n" + prose[len(Head(prose, len(prose)-proseLimit/2)):]
		}
		r.sentences = Sentences(prose)
		if r.sentences == nil {
			r.sentences = []Sentence{}
		}
	}
	return r.sentences
}

// KeywordsOf gives the stems of the words that carry meaning, in code and data too.
func KeywordsOf(t *conversation.Text) Set {
	r := readingOf(t)
	if r.keywords == nil && !t.Empty() {
		r.keywords = Keywords(Split(Head(t.Body, proseLimit)))
	}
	return r.keywords
}

// AmountsOf gives the sums of money in a text.
func AmountsOf(t *conversation.Text) []Number {
	r := readingOf(t)
	if r.amounts == nil && !t.Empty() {
		r.amounts = append([]Number{}, Amounts(Head(t.Body, proseLimit))...)
	}
	return r.amounts
}

// Headline gives the line of an error that says most: a stack trace's last, else the first.
func Headline(message string) string {
	message = strings.TrimSpace(message)
	if strings.HasPrefix(message, "Traceback") {
		return message[strings.LastIndexByte(message, '\n')+1:]
	}
	first, _, _ := strings.Cut(message, "\n")
	return first
}
