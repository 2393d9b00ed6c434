package redact

import (
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/mask"
	"github.com/synapsee/synapsee/proto/pb"
)

// MayHold is the masker's.
func (r *Redactor) MayHold(b []byte) bool { return r.masker.MayHold(b) }

// Mask gives an event with its secrets masked. Where that would change its facts, a credential gets a distinct mark,
// and so does a pattern's match in the id of a session or person.
// A match in any other fact, such as a count, is spared.
func (r *Redactor) Mask(e *event.Event) (origin *pb.Origin, data []byte, changed bool) {
	var keys mask.Keys
	edit := func(key string, text []byte) ([]byte, bool) {
		masked, found := r.masker.Mask(keys.Next(key, text), text)
		changed = changed || found
		return masked, found
	}
	if r.masked.from != e.Origin {
		r.masked.from, r.masked.to = e.Origin, e.Origin
		if raw := event.EditOrigin(e.Raw, edit); changed {
			r.masked.to = event.NewOrigin(e.Topic, raw)
		}
	}
	changed, keys = r.masked.to != e.Origin, mask.Keys{}
	data = event.EditText(e.Kind, e.OTLP, edit)
	if !changed {
		return e.Raw, data, false
	}
	r.begin(e)
	if r.read(e, r.masked.to, data).same(r.read(e, e.Origin, e.OTLP)) {
		return r.masked.to.Raw, data, true
	}
	m := masking{Redactor: r, event: e}
	origin, data = m.settle()
	return origin, data, true
}

// masking chooses a treatment for each secret of one event.
type masking struct {
	*Redactor
	event      *event.Event
	texts      []maskedText
	treatments []mask.Treatment
}

// maskedText is a text as the treatments from first on, up to end, left it.
type maskedText struct {
	first, end int
	under      []mask.Treatment
	text       []byte
}

// settle starts with the treatments that lose least, and moves to plain marks wherever the facts allow.
func (m *masking) settle() (*pb.Origin, []byte) {
	want := m.facts()
	bisect(0, len(m.treatments), func(lo, hi int) bool {
		before := slices.Clone(m.treatments[lo:hi])
		clear(m.treatments[lo:hi])
		if m.budget < 0 || m.facts().same(want) {
			return true
		}
		if hi-lo == 1 && before[0] == mask.Spared {
			m.treatments[lo] = mask.Distinct
			if got := m.facts(); got.renames(want) {
				want = got
				return true
			}
		}
		copy(m.treatments[lo:], before)
		return false
	})
	return m.apply()
}

func (m *masking) facts() reading {
	origin, data := m.apply()
	return m.read(m.event, event.NewOrigin(m.event.Topic, origin), data)
}

// apply masks again only the texts whose treatments have changed. The first call finds the secrets.
func (m *masking) apply() (*pb.Origin, []byte) {
	next := 0
	var keys mask.Keys
	edit := func(key string, text []byte) ([]byte, bool) {
		key = keys.Next(key, text)
		isNew := next == len(m.texts)
		if isNew {
			m.texts = append(m.texts, maskedText{first: len(m.treatments), end: len(m.treatments)})
		}
		t := &m.texts[next]
		next++
		if isNew || !slices.Equal(t.under, m.treatments[t.first:t.end]) {
			at := t.first
			m.budget -= 16 * len(text) // patterns are slower than parsers
			t.text = m.masker.MaskAs(key, text, func(_ []byte, builtin bool) mask.Treatment {
				if isNew {
					least := mask.Spared
					if builtin {
						least = mask.Distinct
					}
					m.treatments, t.end = append(m.treatments, least), t.end+1
				}
				at++
				if at > t.end {
					return mask.Plain
				}
				return m.treatments[at-1]
			})
			t.under = slices.Clone(m.treatments[t.first:t.end])
		}
		return t.text, t.end > t.first
	}
	origin := event.EditOrigin(m.event.Raw, edit)
	keys = mask.Keys{}
	return origin, event.EditText(m.event.Kind, m.event.OTLP, edit)
}

// reading is an event's facts, and the session under which it is stored, which a parser may overrule.
type reading struct {
	facts   *pb.Facts
	session string
}

func (r *Redactor) read(e *event.Event, origin *event.Origin, data []byte) reading {
	facts := r.parse(e, origin, data, new(pb.Facts))
	return reading{facts, r.trial.Session()}
}

func (r reading) same(other reading) bool {
	return r.session == other.session && r.facts.EqualVT(other.facts)
}

// renames reports whether r differs from before only by distinct marks in who and where.
func (r reading) renames(before reading) bool {
	r.facts = r.facts.CloneVT()
	now, was := r.facts.Context, before.facts.Context
	if len(now.Attributes) != len(was.Attributes) {
		return false
	}
	undo := func(now *string, was string) {
		if strings.Contains(*now, "[masked:") || len(*now) > event.MaxName/2 { // a clipped id may have lost its mark
			*now = was
		}
	}
	undo(&r.session, before.session)
	undo(&now.Session, was.Session)
	undo(&now.User, was.User)
	for i, a := range now.Attributes {
		undo(&a.Value, was.Attributes[i].Value)
	}
	return r.same(before)
}
