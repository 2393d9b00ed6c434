package upgrade_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// leeway is how an answer may differ from the release's, besides having new fields and lacking scores.
type leeway struct {
	// ignore names fields, at any depth.
	ignore []string
	// fuller lets texts and lists grow, and empty values be filled.
	fuller bool
	// unordered lets lists come in another order.
	unordered bool
}

// compare reports the values of a released answer that today's does not have.
func (l leeway) compare(where string, old, now any) (r report) {
	switch old := old.(type) {
	case object:
		if now, ok := now.(object); ok {
			return l.compareObjects(where, old, now)
		}
	case []any:
		if now, ok := now.([]any); ok {
			return l.compareLists(where, old, now)
		}
	case string:
		if now, ok := now.(string); ok && (now == old || l.fuller && strings.Contains(now, old)) {
			return nil
		}
	default:
		if old == now || l.fuller && old == nil {
			return nil
		}
	}
	r.add(where, "is %.300s, and was %.300s", fmt.Sprint(now), fmt.Sprint(old))
	return r
}

func (l leeway) compareObjects(where string, old, now object) (r report) {
	for name, was := range old {
		is, found := now[name]
		switch {
		case slices.Contains(l.ignore, name), mayBeAbsent(name) && is == nil:
		case l.fuller && name == "error" && isCoreOf(is, was):
		case !found:
			r.add(where+"."+name, "is gone")
		default:
			r = append(r, l.compare(where+"."+name, was, is)...)
		}
	}
	return r
}

// isCoreOf tells whether an error's message has only lost the words that its framework put around it.
func isCoreOf(now, old any) bool {
	message, _ := now.(string)
	return message != "" && strings.Contains(fmt.Sprint(old), message)
}

func (l leeway) compareLists(where string, old, now []any) (r report) {
	if len(now) < len(old) || len(now) > len(old) && !l.fuller {
		r.add(where, "has %d items, and had %d", len(now), len(old))
		return r
	}
	rest := slices.Clone(now)
	for i, was := range old {
		at := fmt.Sprintf("%s[%d]", where, i)
		match := 0
		if l.fuller || l.unordered {
			match = slices.IndexFunc(rest, func(is any) bool { return l.compare(at, was, is) == nil })
		}
		switch {
		case match < 0:
			r.add(at, "has no match: %.300s", fmt.Sprint(was))
			r = append(r, l.compare(at, was, now[i])...)
		case l.unordered:
			rest = slices.Delete(rest, match, match+1)
		default:
			r = append(r, l.compare(at, was, rest[match])...)
			rest = rest[match+1:]
		}
	}
	return r
}

func TestChangedAnswersAreNoticed(t *testing.T) {
	for _, c := range []struct {
		leeway
		old, now, want string
	}{
		{leeway{}, `{"a": 1, "score": 70}`, `{"a": 1, "b": 2}`, ""},
		{content, `{"error": "Failed: {'why': 'locked'}"}`, `{"error": "locked"}`, ""},
		{content, `{"error": "locked"}`, `{"error": "open"}`, "x.error: is open, and was locked"},
		{leeway{}, `{"score": 70}`, `{"score": 0}`, "x.score: is 0, and was 70"},
		{leeway{}, `{"a": [{"b": "c"}]}`, `{"a": [{"b": "cd"}]}`, "x.a[0].b: is cd, and was c"},
		{leeway{}, `{"a": false}`, `{}`, "x.a: is gone"},
		{leeway{}, `[]`, `null`, "x: is <nil>"},
		{leeway{}, `[1]`, `[1, 1]`, "has 2 items, and had 1"},
		{leeway{}, `[1, 2]`, `[2, 1]`, "x[0]: is 2, and was 1"},
		{leeway{ignore: []string{"id"}}, `[{"id": 1}]`, `[{"id": 2}]`, ""},
		{leeway{unordered: true}, `[1, 2]`, `[2, 1]`, ""},
		{leeway{unordered: true}, `[1, 1]`, `[2, 1]`, "x[1]: has no match"},
		{leeway{fuller: true}, `["", "b", null]`, `["a", "new", "abc", 1]`, ""},
		{leeway{fuller: true}, `["abc"]`, `["ab"]`, "x[0]: has no match"},
		{leeway{fuller: true}, `[1, 2]`, `[2, 1]`, "x[1]: has no match"},
		{leeway{fuller: true}, `[1, 2]`, `[1]`, "has 1 items, and had 2"},
	} {
		t.Run(c.old+" to "+c.now, func(t *testing.T) {
			c.compare("x", parse[any](t, c.old), parse[any](t, c.now)).expect(t, c.want)
		})
	}
}
