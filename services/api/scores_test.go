package api_test

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/retention"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
)

type (
	newScore  = apitypes.NewScore
	scoreList = page.List[apitypes.Score]
)

func (f fixture) score(items ...newScore) apitypes.ScoresAdded {
	f.Helper()
	return call[apitypes.ScoresAdded](f, http.MethodPost, "/scores", apitypes.NewScores{Items: items})
}

func (f fixture) hasScores(session string, want fields) {
	f.Helper()
	if diff := cmp.Diff(want, get[apitypes.Session](f, "/sessions/"+session).Scores); diff != "" {
		f.Errorf("the scores of %s (-want +got):\n%s", session, diff)
	}
}

// storedScores gives all that is in the table, whether or not it counts.
func (f fixture) storedScores() string {
	f.Helper()
	const query = "SELECT concat(name, '=', text, comment) AS s FROM scores WHERE workspace = ? ORDER BY s"
	return strings.Join(must.Get(store.Column[string](f.Context(), f.deps.Store, query, f.workspace)), " ")
}

func (f fixture) traceOf(session string) string {
	f.Helper()
	return get[apitypes.SessionDetail](f, "/sessions/"+session).Traces[0].TraceID
}

func traceNumber(n int) string { return fmt.Sprintf("%032x", n) }

func scored(condition string) string { return "score=" + url.QueryEscape(condition) }

func TestScoresAreReplacedAndRepeated(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addSessions("a b")
	f.talk("talk", time.Hour)
	f.hasScores("a", fields{})
	f.hasScores("talk", fields{})
	first := []newScore{
		{Name: "help", Value: 0.2, SessionID: "a", Comment: "Too curt."},
		{Name: "help", Value: 0.9, SessionID: get[apitypes.Session](f, "/sessions/a").Name},
		{Name: "tone", Value: "rude", TraceID: strings.ToUpper(traceNumber(1)), SpanID: "00000000000000AB"},
		{Name: "passed", Value: false, SessionID: "a", ID: "review-1"},
		{Name: "passed", Value: true, SessionID: "talk"},
	}
	for range 2 {
		if got := f.as(access.Ingest).score(first...); got != (apitypes.ScoresAdded{Stored: 5}) {
			t.Errorf("got %+v", got)
		}
	}
	f.hasScores("a", fields{"help": 0.9, "tone": "rude", "passed": false})
	f.hasScores("talk", fields{"passed": true})
	var listed []apitypes.Score
	for cursor := ""; len(listed) == 0 || cursor != ""; {
		one := get[scoreList](f, "/sessions/a/scores?limit=3&cursor="+cursor)
		listed, cursor = append(listed, one.Items...), one.NextCursor
	}
	if len(listed) != 4 || !listed[0].Mine || listed[1].SpanID != "00000000000000ab" || listed[1].SessionID != "a" ||
		listed[3].Comment != "Too curt." || listed[3].Source != "api" {
		t.Fatalf("got %+v", listed)
	}

	f.score(newScore{Name: "solved", Value: true, SessionID: "b", ID: "review-1"})
	f.hasScores("a", fields{"help": 0.9, "tone": "rude"})
	f.hasScores("b", fields{"solved": true})
	call[any](f, http.MethodDelete, "/scores/review-1", nil)
	call[any](f, http.MethodDelete, "/scores/"+listed[2].Key, nil)
	f.refused(http.MethodDelete, "/scores/review-1", nil, 404, "review-1")
	f.hasScores("a", fields{"help": 0.2, "tone": "rude"})
	f.hasScores("b", fields{})
	if got := get[scoreList](f.in(t, "other"), "/scores").Items; len(got) > 0 {
		t.Errorf("another workspace has %+v", got)
	}
}

func TestOneSenderCannotReplaceAnothersScore(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addSessions("a")
	for _, sender := range []string{"ann", "bob", "ann"} {
		f.deps.Authenticate = func(*http.Request) (access.Caller, error) {
			return access.Caller{Workspace: f.workspace, Role: access.Write, ID: sender, Name: sender}, nil
		}
		f = f.restarted()
		f.score(newScore{Name: "thumbs_up", Value: sender == "ann", SessionID: "a", ID: "thumb", Source: "person"})
	}
	got := page.Map(get[scoreList](f, "/sessions/a/scores").Items, func(s apitypes.Score) string {
		return fmt.Sprintln(s.Author, s.Source, s.Value, s.Mine)
	})
	if want := "ann person true true\nbob person false false\n"; strings.Join(got, "") != want {
		t.Errorf("got %q", got)
	}
}

func TestBadScoresAreRefusedWhole(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	good := fields{"name": "n", "value": 1, "session_id": "a", "comment": nil}
	for cause, bad := range map[string]fields{
		"session_id or trace_id": {"name": "n", "value": 1},
		"a number, a boolean":    {"name": "n", "value": []int{1}, "session_id": "a"},
		"value":                  {"name": "n", "value": nil, "session_id": "a"},
		"must lie within":        {"name": "n", "value": math.MaxFloat64, "session_id": "a"},
		"200 characters":         {"name": "n", "value": strings.Repeat("é", 201), "session_id": "a"},
		"a name must not":        {"name": "a=b", "value": 1, "session_id": "a"},
		"32 hex digits":          {"name": "n", "value": 1, "trace_id": "xyz"},
		"16 hex digits":          {"name": "n", "value": 1, "session_id": "a", "span_id": "1"},
	} {
		f.refused(http.MethodPost, "/scores", fields{"items": []fields{good, bad}}, 422, cause)
		f.refused(http.MethodPost, "/scores", fields{"items": []fields{good, bad}}, 422, "items[1]")
	}
	many := make([]fields, 10_001)
	for i := range many {
		many[i] = fields{"name": "n", "value": i, "session_id": fmt.Sprint(strings.Repeat("'", 500), i)}
	}
	answer := f.do(http.MethodPost, "/scores", fields{"items": many})
	if answer.Code != 422 || !strings.Contains(answer.Body.String(), "10000") {
		t.Errorf("got %d %.300s", answer.Code, answer.Body)
	}
	f.as(access.Read).refused(http.MethodPost, "/scores", fields{"items": []fields{good}}, 403, "role")
	f.as(access.Ingest).refused(http.MethodGet, "/scores", nil, 403, "role")
	for _, query := range []string{scored("<1"), scored("n<high"), scored("n="), scored("n=<1")} {
		f.refused(http.MethodGet, "/sessions?"+query, nil, 422, "invalid")
	}
	f.refused(http.MethodGet, "/sessions?sort=mood", nil, 422, "Sort must be")
	f.refused(http.MethodPatch, "/settings", fields{"outcome_score": "n>"}, 422, "outcome_score")
	if got := f.storedScores(); got != "" {
		t.Errorf("stored %s", got)
	}
	if got := call[apitypes.ScoresAdded](f, http.MethodPost, "/scores", fields{"items": many[1:]}); got.Waiting != 10_000 {
		t.Errorf("got %+v", got)
	}
}

func TestScoresWaitForTheirRunAndFollowIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.in(t, "probe").add(recordstest.Run("probe", "", 1, 0)...)
	trace := f.in(t, "probe").onlySession().ID
	added := f.score(
		newScore{Name: "by_trace", Value: 1, TraceID: trace}, newScore{Name: "by_session", Value: 2, SessionID: "outer"})
	if added != (apitypes.ScoresAdded{Stored: 2, Waiting: 2}) {
		t.Errorf("got %+v", added)
	}
	f.add(recordstest.Run(f.workspace, "", 1, 0)...)
	f.add(recordstest.Run(f.workspace, "inner", 2, 0)...)
	f.hasScores(trace, fields{"by_trace": 1.0})
	name := get[apitypes.Session](f, "/sessions/inner").Name
	f.score(newScore{Name: "placeholder", Value: 3, SessionID: trace}, newScore{Name: "inner", Value: 4, SessionID: "inner"})

	f.add(recordstest.Parent(f.workspace, "outer", 1)...)
	f.add(recordstest.Parent(f.workspace, "outer", 2)...)
	f.score(newScore{Name: "late", Value: 5, SessionID: trace}, newScore{Name: "by_name", Value: 6, SessionID: name})
	f.hasScores("outer",
		fields{"by_trace": 1.0, "by_session": 2.0, "placeholder": 3.0, "inner": 4.0, "late": 5.0, "by_name": 6.0})
	f.lists(map[string]string{scored("inner=4") + "&" + scored("by_trace"): "outer"})
}

func TestAScoreFindsATraceWithinASession(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.load("claudecode/errors")
	s := f.onlySession()
	if added := f.score(newScore{Name: "n", Value: 1, TraceID: s.Traces[0].TraceID}); added.Waiting != 0 {
		t.Errorf("got %+v", added)
	}
	f.hasScores(s.ID, fields{"n": 1.0})

	call[any](f, http.MethodPatch, "/settings", fields{"event_retention_days": 1})
	f.expire(time.Now().AddDate(0, 0, 2))
	f.hasScores(s.ID, fields{"n": 1.0})
}

func (f fixture) expire(now time.Time) {
	f.Helper()
	deleter := retention.Deleter{Store: f.deps.Store, Graph: f.deps.Graph, Kafka: f.deps.Kafka}
	if err := deleter.Expire(f.Context(), now); err != nil {
		f.Fatal(err)
	}
}

func TestASpanTellsWhoseScoreItIsInASharedTrace(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	run := func(session string) []any {
		return []any{"gen_ai.operation.name", "invoke_agent", "gen_ai.agent.name", "clerk", "gen_ai.conversation.id", session}
	}
	f.add(recordstest.Pack(f.workspace, eventtest.From{Service: "worker"}.Spans(
		eventtest.Span(1, 1, 0, "poll", 0, 100),
		eventtest.Span(1, 2, 1, "invoke_agent", 1, 9, run("ann")...),
		eventtest.Span(1, 3, 1, "invoke_agent", 11, 19, run("bob")...),
	))...)
	trace := f.traceOf("ann")
	spanOf := func(n int) string { return fmt.Sprintf("%x", eventtest.Span(1, n, 0, "", 0, 0).SpanId) }
	ann := newScore{Name: "ann", Value: 1, TraceID: trace, SpanID: spanOf(2), Comment: "hers"}
	f.score(ann, newScore{Name: "bob", Value: 2, TraceID: trace, SpanID: spanOf(3)},
		newScore{Name: "whose", Value: 3, TraceID: trace})
	f.hasScores("ann", fields{"ann": 1.0})
	f.hasScores("bob", fields{"bob": 2.0})

	call[any](f, http.MethodDelete, "/sessions/ann", nil)
	f.score(ann, newScore{Name: "late", Value: 4, TraceID: trace, SpanID: spanOf(3)})
	if got := f.storedScores(); got != "bob= late=" {
		t.Errorf("stored %s", got)
	}
}

func TestFilteringAndSortingByScores(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addSessions("a b c d e f")
	for id, value := range map[string]any{"a": 0.1, "b": 0.5, "c": 0.5, "d": true, "e": "n/a", "gone": 0.3} {
		f.score(newScore{Name: "q", Value: -7, SessionID: id}, newScore{Name: "q", Value: value, SessionID: id})
	}
	f.score(newScore{Name: "it's 100% ?", Value: "a'b\\", SessionID: "a"})
	f.change("b", fields{"flagged": true})
	f.lists(map[string]string{
		scored("q<0.5"): "a", scored("q<=0.5"): "c b a", scored("q > 0.1"): "d c b", scored("q>=1"): "d",
		scored("q=0.1"): "a", scored("q==.5"): "c b", scored("q!=0.5"): "e d a", scored("q=true"): "d",
		scored("q=false"): "", scored("q=n/a"): "e", scored("q"): "e d c b a", scored("q<0"): "", scored("other"): "",
		scored("q>0.1") + "&" + scored("q<1") + "&flagged=true": "b", scored("it's 100% ?=a'b\\"): "a",
		"sort=score.q&" + scored("q!=0.5"): "a d", "sort=-score.q&flagged=false": "d c a", "sort=score.other": "",
	})
	for _, sort := range []string{"score.q", "-score.q"} {
		whole := ids(get[sessionList](f, "/sessions?sort="+sort).Items)
		var paged []apitypes.Session
		for cursor := ""; len(paged) == 0 || cursor != ""; {
			one := get[sessionList](f, "/sessions?limit=1&sort="+sort+"&cursor="+cursor)
			paged, cursor = append(paged, one.Items...), one.NextCursor
		}
		if len(paged) != 4 || ids(paged) != whole {
			t.Errorf("by %s the pages have %s, and the list %s", sort, ids(paged), whole)
		}
	}
}

func TestScoreTrends(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for i, value := range []any{0.25, 0.75, true, "n/a", "n/a"} {
		id, build := fmt.Sprint("s", i), fmt.Sprint(min(2, 1+i/2))
		f.summarize(unit(i+1, id, time.Duration(i)*20*time.Hour, func(s *resolve.Summary) { s.Build = build }))
		f.score(newScore{Name: "q", Value: 0, SessionID: id}, newScore{Name: "q", Value: value, SessionID: id})
	}
	day := func(n int) time.Time { return newYear.AddDate(0, 0, n) }
	figures := func(sessions int64, mean *float64, texts map[string]int64) apitypes.ScoreFigures {
		return apitypes.ScoreFigures{Sessions: sessions, Mean: mean, Texts: texts}
	}
	once := map[string]int64{"n/a": 1}
	want := []apitypes.ScoreTrend{
		{Key: "2", ScoreFigures: figures(3, new(1.0), map[string]int64{"n/a": 2}), Points: []apitypes.ScorePoint{
			{Time: day(1), ScoreFigures: figures(1, new(1.0), nil)},
			{Time: day(2), ScoreFigures: figures(1, nil, once)}, {Time: day(3), ScoreFigures: figures(1, nil, once)},
		}},
		{Key: "1", ScoreFigures: figures(2, new(0.5), nil), Points: []apitypes.ScorePoint{
			{Time: day(0), ScoreFigures: figures(2, new(0.5), nil)},
		}},
	}
	type trends = page.List[apitypes.ScoreTrend]
	if diff := cmp.Diff(want, get[trends](f, "/scores/trends?name=q&by=build").Items); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	got := get[trends](f.as(access.Usage), "/scores/trends?name=q&build=2").Items
	if diff := cmp.Diff(figures(1, new(1.0), nil), got[0].ScoreFigures); diff != "" {
		t.Errorf("for the role usage (-want +got):\n%s", diff)
	}
}

func TestTheWordsOfScoresAreContent(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addSessions("a")
	secret := "sk-ant-api03-" + strings.Repeat("Ab3", 20)
	items := []newScore{
		{Name: "help", Value: 0.5, SessionID: "a", Comment: "Ann pasted " + secret},
		{Name: "topic", Value: "Ann's divorce", SessionID: "a"}, {Name: "leak", Value: secret, SessionID: "a"},
	}
	f.score(items...)
	if got := f.storedScores(); strings.Contains(got, secret) || !strings.Contains(got, "Ann pasted") {
		t.Errorf("stored %s", got)
	}
	limited := f.as(access.Usage)
	for _, path := range []string{"/sessions", "/sessions/a", "/sessions/a/scores", "/scores", "/scores/names"} {
		if body := limited.do(http.MethodGet, path, nil).Body.String(); strings.Contains(body, "Ann") ||
			!strings.Contains(body, "help") {
			t.Errorf("%s gives the role usage %s", path, body)
		}
	}
	f.lists(map[string]string{scored("topic=Ann's divorce"): "a", scored("topic!=x"): "a"})
	limited.lists(map[string]string{
		scored("topic=Ann's divorce"): "", scored("topic!=x"): "", scored("topic"): "", scored("help=0.5"): "a",
	})

	f.deps.Content.Workspaces = []string{"finance"}
	dropping := f.restarted().in(t, "finance")
	if added := dropping.score(items...); added.Dropped != 2 || dropping.storedScores() != "help=" {
		t.Errorf("got %+v, and stored %s", added, dropping.storedScores())
	}

	call[any](f, http.MethodPatch, "/settings", fields{"event_retention_days": 10, "record_retention_days": 20})
	for i, want := range []fields{nil, {"help": 0.5}, {}} {
		f.expire(time.Now().AddDate(0, 0, 10*i+1))
		if got := f.storedScores(); strings.Contains(got, "Ann") != (want == nil) {
			t.Errorf("after %d days the table has %s", 10*i+1, got)
		}
		if want != nil {
			f.hasScores("a", want)
		}
	}
}

func TestScoresGoWithWhatIsDeleted(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.load("claudecode/errors")
	person := f.onlySession()
	f.add(recordstest.Run(f.workspace, "doomed", 1, 0)...)
	f.add(recordstest.Run(f.workspace, "kept", 2, 0)...)
	trace := f.traceOf("doomed")
	late := []newScore{
		{Name: "by_id", Value: 1, SessionID: "doomed"}, {Name: "by_trace", Value: 1, TraceID: trace},
		{Name: "by_name", Value: 1, SessionID: get[apitypes.Session](f, "/sessions/doomed").Name},
	}
	f.score(late...)
	f.score(newScore{Name: "withdrawn", Value: 1, TraceID: trace, ID: "x", Comment: "words"},
		newScore{Name: "person", Value: 1, TraceID: person.Traces[0].TraceID},
		newScore{Name: "kept", Value: 1, TraceID: f.traceOf("kept")})
	call[any](f, http.MethodDelete, "/scores/x", nil)

	call[any](f, http.MethodDelete, "/sessions/doomed", nil)
	if added := f.score(late...); added.Dropped != 3 || f.storedScores() != "kept= person=" {
		t.Errorf("got %+v, and the table has %s", added, f.storedScores())
	}
	f.add(recordstest.Run(f.workspace, "doomed", 3, 0)...)
	f.score(late[0])
	f.hasScores("doomed", fields{"by_id": 1.0})

	call[any](f, http.MethodDelete, "/users/"+url.PathEscape(person.User)+"/sessions", nil)
	if got := f.storedScores(); got != "by_id= kept=" {
		t.Errorf("after the person, the table has %s", got)
	}
	call[any](f, http.MethodDelete, "/workspace?confirm="+f.workspace, nil)
	if got := f.storedScores(); got != "" {
		t.Errorf("after the workspace, the table has %s", got)
	}
}
