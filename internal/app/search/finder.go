package search

import (
	"cmp"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/synapsee/synapsee/internal/run/conversation"
)

// finder looks for a query in the events of one turn.
type finder struct {
	query
	// known spares reading again what prompts repeat.
	known map[string][]located
}

// located is where a term stands in a passage, if it does.
type located struct {
	match
	// text is the reading of the passage that has it. The match is a part of its folding.
	text string
}

// sighting is an event that has all the terms.
type sighting struct {
	event *conversation.Event
	// passage is the one that has most of them.
	passage passage
	terms   []located
	// standing is the best at which the event has them all. inflected says that one is there only in another form.
	standing  standing
	inflected bool
}

// time is when the words came about. Nothing happens within a model call, and its start is safer than its end where
// clocks are coarse.
func (s *sighting) time() int64 {
	if s.passage.output && (s.event.Span == nil || s.event.Span.Kind != conversation.ModelKind) {
		return s.event.Time()
	}
	return s.event.Facts.Start
}

// compareWorth puts what is new in a turn first, and then the very words before their other forms.
func (s *sighting) compareWorth(other *sighting) int {
	return cmp.Or(falseFirst(s.isRepeat(), other.isRepeat()), falseFirst(s.inflected, other.inflected),
		cmp.Compare(s.standing, other.standing))
}

func (s *sighting) isRepeat() bool { return s.standing >= repeated }

// isRequest tells a model's request for a call. People look for its arguments at the call itself.
func (s *sighting) isRequest() bool { return s.passage.field == "arguments" && s.passage.output }

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

func (s *sighting) beats(other *sighting) bool {
	worth := s.compareWorth(other)
	if worth != 0 {
		return worth < 0
	}
	return s.time() < other.time() || other.isRequest() && s.passage.field == "arguments" && !s.isRequest()
}

// first gives the place in a turn where the words were first said, or else where they are first repeated, or nil.
func (f finder) first(events []*conversation.Event) (best *sighting) {
	slices.SortStableFunc(events, func(a, b *conversation.Event) int {
		return cmp.Or(cmp.Compare(a.Facts.Start, b.Facts.Start), cmp.Compare(a.Time(), b.Time()))
	})
	for _, e := range events {
		unbeatable := best != nil && best.standing == said && !best.inflected && !best.isRequest()
		if unbeatable && best.time() <= e.Facts.Start {
			break
		}
		s := f.in(e)
		if s != nil && (best == nil || s.beats(best)) {
			best = s
		}
	}
	return best
}

// in gives nil unless the event's passages have all the terms between them.
func (f finder) in(e *conversation.Event) *sighting {
	passages := passagesOf(e)
	for limit := said; limit <= carried; limit++ {
		s, most := sighting{event: e, standing: limit}, 0
		scores := make([]int, len(f.terms))
		for _, p := range passages {
			if p.standing > limit {
				continue
			}
			terms, sum := f.locate(p.text), 0
			for i, l := range terms {
				scores[i], sum = max(scores[i], l.score()), sum+l.score()
			}
			if sum > most {
				s.passage, s.terms, most = p, terms, sum
			}
		}
		worst := slices.Min(scores)
		if worst > absent {
			s.inflected = worst < asTyped
			return &s
		}
	}
	return nil
}

// How a term stands in a passage.
const absent, inOtherForm, asTyped = 0, 2, 3

func (m match) score() int {
	switch {
	case !m.found():
		return absent
	case m.inflected:
		return inOtherForm
	}
	return asTyped
}

// locate has an item for each term.
func (f finder) locate(text string) []located {
	terms, known := f.known[text]
	if known {
		return terms
	}
	terms = make([]located, len(f.terms))
	for _, reading := range readings(text) {
		reading = norm.NFC.String(reading)
		folded := fold(reading)
		for i, t := range f.terms {
			if !terms[i].found() {
				terms[i] = located{t.find(folded, f.partsOfWords), reading}
			}
		}
	}
	f.known[text] = terms
	return terms
}
