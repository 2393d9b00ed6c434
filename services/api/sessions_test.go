package api_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

type sessionList = page.List[apitypes.Session]

func TestRecordingsMatchTheirTruth(t *testing.T) {
	t.Parallel()
	all := newFixture(t)
	for _, c := range parsertest.All(t) {
		t.Run(c.Name, func(t *testing.T) {
			f := all.in(t, c.Name)
			f.load(c.Name, c.Name) // a repeat changes nothing
			figures := map[string]apitypes.Figures{}
			var events int64
			for _, s := range get[sessionList](f, "/sessions").Items {
				figures[s.ID], events = s.Figures, events+s.Events
				detail := get[apitypes.SessionDetail](f, "/sessions/"+url.PathEscape(s.ID))
				if diff := cmp.Diff(s, detail.Session); diff != "" {
					t.Errorf("the list and the summary differ:\n%s", diff)
				}
				if diff := cmp.Diff(detail, get[apitypes.SessionDetail](f, "/sessions/"+s.Name)); diff != "" {
					t.Errorf("by id and by name:\n%s", diff)
				}
			}
			if truth := c.Truth(t); truth != nil {
				truth.Check(t, figures)
			}
			var accepted int64
			for _, source := range get[apitypes.Status](f, "/status").Sources {
				accepted += source.Accepted
			}
			if accepted < events {
				t.Errorf("status has %d events, and the sessions %d", accepted, events)
			}
		})
	}
}

func ids(list []apitypes.Session) string {
	return strings.Join(page.Map(list, func(s apitypes.Session) string { return s.ID }), " ")
}

func TestFiltersSelectWholeSessions(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	coder := resolve.Agent{Name: "coder"}
	f.summarize(
		unit(1, "a", 0, func(s *resolve.Summary) {
			s.Provenance = resolve.Provenance{Runtime: "adk", User: "o'neil?", Service: "shop", Environment: "prod", Build: "7", Attributes: map[string]string{"team": "a=b,c"}}
		}),
		unit(2, "a", 3*time.Hour, func(s *resolve.Summary) {
			s.Agents, s.Tools = []resolve.AgentUse{{Agent: coder}}, []resolve.ToolUse{{Agent: coder, Tool: "grep", Tally: resolve.Tally{Count: 1, Failures: 1}}}
		}),
		unit(3, "b", time.Hour, func(s *resolve.Summary) { s.Models = []resolve.ModelUse{{Model: "grep"}} }),
		unit(4, "b", 2*time.Hour, func(s *resolve.Summary) { s.Active = false }),
		unit(5, "quiet", 0, func(s *resolve.Summary) { s.Active = false }),
	)
	for query, want := range map[string]string{
		"": "b a", "state=open": "b a", "state=closed": "", "runtime=adk&agent=coder&tool=grep": "a", "tool=grep": "a", "agent=nobody": "",
		"user=o%27neil%3F&service=shop&environment=prod&build=7": "a", "attribute=team%3Da%3Db,c": "a", "attribute=team%3Dx": "",
		"has_errors=true": "a", "has_errors=false": "b", "from=2027-01-01T02:30:00Z": "a", "to=2027-01-01T02:00:00+01:00": "a", "from=0001-01-01&to=9999-01-01": "b a",
	} {
		got := get[sessionList](f, "/sessions?"+query).Items
		if ids(got) != want || slices.ContainsFunc(got, func(s apitypes.Session) bool { return s.Events != 2 }) {
			t.Errorf("%q: got %+v, want %q with both their units", query, got, want)
		}
	}
	f.refused(http.MethodGet, "/sessions/quiet", nil, 404, "no such session")
}

func TestPagesNeitherRepeatNorSkip(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var units []store.UnitSummary
	for i, id := range strings.Fields("a b c d e f g") {
		units = append(units, unit(i, id, time.Duration(i)*time.Hour, nil))
	}
	f.summarize(units...)
	list := get[sessionList](f, "/sessions?limit=2")
	got := list.Items
	// Meanwhile a session begins, and the outer spans of two others show that they started earlier.
	f.summarize(unit(10, "new", 9*time.Hour, nil), unit(11, "g", -time.Hour, nil), unit(12, "e", -2*time.Hour, nil))
	for list.NextCursor != "" {
		list = get[sessionList](f, "/sessions?limit=2&cursor="+list.NextCursor)
		got = append(got, list.Items...)
	}
	if want := "g f d c b a e"; ids(got) != want {
		t.Errorf("got %s, want %s", ids(got), want)
	}
}

// Lists look among the newest units first. Long sessions, ties and units that have moved must not mislead them.
func TestPagesAgreeWithOneWholeList(t *testing.T) {
	t.Parallel()
	f, random := newFixture(t), rand.New(rand.NewPCG(3, 4))
	type truth struct {
		start       int64
		adk, failed bool
	}
	truths := map[string]truth{}
	for revision := range uint64(2) {
		var units []store.UnitSummary
		for n := range 400 {
			id, hour := fmt.Sprint("long", n%3), random.IntN(60)
			if n < 30 {
				id, hour = fmt.Sprint("short", random.IntN(14)), random.IntN(8)*5
			}
			adk, failed := random.IntN(4) == 0, random.IntN(5) == 0
			u := unit(n, id, time.Duration(hour)*time.Hour, nil)
			if u.Revision = revision; adk {
				u.Runtime = "adk"
			}
			if failed {
				u.Tools = []resolve.ToolUse{{Tool: "grep", Tally: resolve.Tally{Count: 1, Failures: 1}}}
			}
			if units = append(units, u); revision == 1 {
				was := truths[id]
				if was.start == 0 || u.Start < was.start {
					was.start = u.Start
				}
				truths[id] = truth{was.start, was.adk || adk, was.failed || failed}
			}
		}
		f.summarize(units...)
	}
	for query, keep := range map[string]func(truth) bool{
		"": func(truth) bool { return true }, "runtime=adk&has_errors=true": func(s truth) bool { return s.adk && s.failed }, "has_errors=false": func(s truth) bool { return !s.failed },
	} {
		var want, got []string
		for id, s := range truths {
			if keep(s) {
				want = append(want, id)
			}
		}
		slices.SortFunc(want, func(a, b string) int {
			return slices.Compare([]uint64{uint64(truths[b].start), store.SessionKey(b)}, []uint64{uint64(truths[a].start), store.SessionKey(a)})
		})
		for list, first := (sessionList{}), true; first || list.NextCursor != ""; first = false {
			list = get[sessionList](f, "/sessions?limit=4&"+query+"&cursor="+list.NextCursor)
			got = append(got, strings.Fields(ids(list.Items))...)
		}
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", query, got, want)
		}
	}
}

func TestARetractedSessionLeadsToItsSuccessor(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var placeholders []apitypes.Session
	for n := 1; n <= 2; n++ {
		u := unit(n, "", time.Duration(n), nil)
		u.Session, u.Placeholder = u.Unit, true
		f.summarize(u)
		placeholders = append(placeholders, get[apitypes.Session](f, "/sessions/"+u.Unit))
		u.Session, u.Placeholder, u.Revision = "session", false, 2
		f.summarize(u)
		if listed := get[sessionList](f, "/sessions").Items; ids(listed) != "session" {
			t.Fatalf("the list has %s", ids(listed))
		}
	}
	f = f.restarted()
	for _, old := range placeholders {
		for _, idOrName := range []string{old.ID, old.Name} {
			if got := get[apitypes.Session](f, "/sessions/"+idOrName); got.ID != "session" || got.Name != placeholders[0].Name {
				t.Errorf("%s leads to %s, named %s", idOrName, got.ID, got.Name)
			}
		}
	}
}

func TestIDsMayHoldAnyCharacter(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for i, id := range []string{"a/b//c", "x/logs", "/x/", "..", "50% ?#&+", "会話\u00a0'\\", "{a:b} $1 @x", "nul\x00\n"} {
		f.summarize(unit(i, id, 0, nil))
		path := "/sessions/" + strings.ReplaceAll(url.PathEscape(id), ".", "%2E")
		if got := get[apitypes.Session](f, path); got.ID != id || get[apitypes.Session](f, "/sessions/"+got.Name).ID != id {
			t.Errorf("%q gave %q", id, got.ID)
		}
	}
}
