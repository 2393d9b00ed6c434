package importer_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/parsers/evaluation"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

const chatFile = "testdata/chat.jsonl"

func scoresOf(requests []otlp.Request) (scores []string) {
	for _, e := range parsertest.Events(requests...) {
		for _, s := range evaluation.Read(e) {
			scores = append(scores, fmt.Sprint(s.Name, "=", s.Value, s.Label, " on a span: ", s.SpanID != 0))
		}
	}
	return scores
}

func TestChat(t *testing.T) {
	requests := imported(t, "chat", chatFile)
	sessions := sessionsOf(t, requests)
	checkGolden(t, "testdata", told(sessions))
	if got := []string{sessions[0].Session, sessions[1].Session}; !slices.Equal(got, []string{"2", "ticket-1"}) {
		t.Errorf("the sessions are %q", got)
	}
	want := []string{"passed=false on a span: false", "passed=true on a span: false"}
	if diff := cmp.Diff(want, scoresOf(requests)); diff != "" {
		t.Errorf("scores (-want +got):\n%s", diff)
	}
	steps := build(t, "ticket-1", requests).Read().Steps
	last := steps[len(steps)-1]
	wantPrompt := []string{
		"Help with orders.", "Hi!", "Refund A1 and A2, s'il vous plaît.", "refund {\"id\":\"A1\"}\nrefund {\"id\":\"A2\"}",
		"Error: no such order", "Refunded 12.50", "Both are refunded.", "Yes",
	}
	if diff := cmp.Diff(wantPrompt, promptOf(last)); diff != "" || !last.Whole() || len(last.Offered) != 2 {
		t.Errorf("the last prompt, with %d tools (-want +got):\n%s", len(last.Offered), diff)
	}
}

func TestAChatWithNoTimesKeepsThoseOfItsFirstImport(t *testing.T) {
	first := imported(t, "chat", chatFile)
	before := sessionsOf(t, first)
	second := first
	for sessionsOf(t, second)[1].Start == before[1].Start {
		second = imported(t, "chat", chatFile)
	}
	for _, both := range [][]session{sessionsOf(t, first, second), sessionsOf(t, second, first)} {
		if diff := cmp.Diff(before, both, cmp.AllowUnexported(session{})); diff != "" {
			t.Errorf("(-once +twice):\n%s", diff)
		}
	}
}

func TestAChatKeepsItsOrderAndItsAgents(t *testing.T) {
	path := write(t, "a", `{"messages":[{"role":"system","content":"Lead."},{"role":"user","content":"Ship it."},`+
		`{"role":"assistant","name":"lead","content":"I will ask."},{"role":"user","name":"lead","content":"Check it."},`+
		`{"role":"assistant","name":"checker","content":"Fine."},{"role":"assistant","name":"lead","content":"Shipped."}]}`)
	requests := imported(t, "chat", path)
	want := `session of chat (chat): 3 model calls, 0 failed, 0 tokens in, 0 out
  lead run
  lead system "Lead."
  lead user "Ship it."
  lead assistant "I will ask."
  lead delegation "checker"
    checker run
    checker user "Check it."
    checker assistant "Fine."
  lead assistant "Shipped."
`
	if diff := cmp.Diff(want, told(sessionsOf(t, requests))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if asked := build(t, "", requests).Read().Requests; len(asked) != 1 || asked[0].Text.Body != "Ship it." {
		t.Errorf("the user's requests are %v", asked)
	}
}

func TestAResultThatComesAfterAnotherReplyIsOfTheCallThatAskedForIt(t *testing.T) {
	ask := func(id string) string {
		return `{"role":"assistant","tool_calls":[{"id":"` + id + `","function":{"name":"get","arguments":"` + id + `"}}]},`
	}
	path := write(t, "a", `{"messages":[`+ask("a")+ask("b")+
		`{"role":"tool","tool_call_id":"a","content":"A"},{"role":"tool","tool_call_id":"b","content":"B"}]}`)
	want := `session of chat (chat): 2 model calls, 0 failed, 0 tokens in, 0 out
  chat run
  chat assistant
  chat tool_call "get" "a" "A"
  chat assistant
  chat tool_call "get" "b" "B"
`
	if diff := cmp.Diff(want, told(sessionsOf(t, imported(t, "chat", path)))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAChatThatHasGrownGainsOnlyItsNewSteps(t *testing.T) {
	const start = `{"id":"a","messages":[{"role":"user","content":"One"},{"role":"assistant","content":"1"}`
	const more = `,{"role":"user","content":"Two"},{"role":"assistant","content":"2"}`
	both := sessionsOf(t, imported(t, "chat", write(t, "a", start+"]}", start+more+"]}")))
	if got := countsOf(both); got != (counts{Sessions: 1, ModelCalls: 2}) {
		t.Errorf("got %+v", got)
	}
}

func TestAFileReadsAlikeHoweverItWasSaved(t *testing.T) {
	text := unpacked(t, chatFile)
	lines := strings.Split(strings.TrimSpace(text), "\n")
	var zipped, spread bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	must.Get(zipper.Write([]byte(text)))
	if err := errors.Join(zipper.Close(), json.Indent(&spread, []byte(lines[0]), "", " ")); err != nil {
		t.Fatal(err)
	}
	want := told(sessionsOf(t, imported(t, "chat", chatFile)))
	for name, saved := range map[string]string{
		"gzip":           zipped.String(),
		"zstd":           string(must.Get(zstd.NewWriter(nil)).EncodeAll([]byte(text), nil)),
		"Windows":        "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n\r\n"),
		"UTF-16":         must.Get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)),
		"old Mac":        strings.ReplaceAll(text, "\n", "\r"),
		"counts as text": strings.ReplaceAll(text, `_tokens": 100`, `_tokens": "100"`),
		"padded roles":   strings.ReplaceAll(text, `"assistant"`, `" assistant "`),
		"a list":         "[" + strings.Join(lines, ",\n") + "]",
		"spread out":     spread.String() + "\n" + lines[1],
		"repeated":       text + text,
	} {
		if diff := cmp.Diff(want, told(sessionsOf(t, imported(t, "chat", write(t, "runs", saved))))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestABadLineIsToldWithItsCauseAndTheRestGoesOn(t *testing.T) {
	const said = `"messages":[{"role":"user","content":"Hi"},{"role":"assistant","content":"Hello"}]`
	path := write(t, "runs.jsonl",
		`{"id":"cut","messages":[{"role":"us`,
		`{"id":"a",`+said+`}`,
		``,
		`{"id":"b"}`,
		`{"id":"c","passed":"maybe",`+said+`}`,
		`{"id":"d","messages":[{"role":"robot","content":"Hi"}]}`,
		`{"id":"a","messages":[{"role":"user","content":"Other"}]}`,
		"{\"id\":\"caf\xe9\","+said+"}",
		`{"id":"e","started":"01/02/2026",`+said+`}`,
		`{`+said+`}`)
	result := newCapture("chat").read(t, path).Result()
	want := []string{
		"1: it is not JSON: invalid character '\\n' in string literal",
		"4: it is not of this format: a run has messages",
		`5: passed must be true, false or null, not "maybe"`,
		`6: message 1 has the role "robot": it must be system, user, assistant or tool`,
		`7: an earlier run has the id "a" too: give each its own`,
		"8: it is not UTF-8: save the file in that encoding",
		`9: its started "01/02/2026" is no time such as 2026-03-01T09:30:00Z`,
	}
	for i := range want {
		want[i] = path + ":" + want[i]
	}
	if diff := cmp.Diff(want, result.Problems); diff != "" || result.Sessions != 2 {
		t.Errorf("%d sessions; problems (-want +got):\n%s", result.Sessions, diff)
	}
}

func TestAFileOfAnotherFormatIsOneProblemOrPassedOver(t *testing.T) {
	path := write(t, "runs.jsonl", unpacked(t, chatFile))
	for _, format := range []string{"claude-code", "codex", "langfuse"} {
		if named := newCapture(format).read(t, path).Result(); named.Failures != 1 || named.Events != 0 {
			t.Errorf("%s, named: %+v", format, named)
		}
		found := newCapture(format).read(t, filepath.Dir(path)).Result()
		if found.Failures != 0 || !slices.Equal(found.PassedOver, []string{path}) {
			t.Errorf("%s, in a folder: %+v", format, found)
		}
	}
}

// The files follow Langfuse's field reference. ClickHouse wrote the Parquet, as it does for Langfuse.
func TestEachOfLangfusesExportsGivesTheSameSession(t *testing.T) {
	for _, export := range []string{"enriched", "legacy", "parquet", "api"} {
		t.Run(export, func(t *testing.T) {
			requests := imported(t, "langfuse", "testdata/langfuse/"+export)
			sessions := sessionsOf(t, requests)
			checkGolden(t, "testdata/langfuse", told(sessions))
			s, cost := sessions[0], int64(0)
			for _, use := range s.Models {
				cost += use.CostNanoUSD
			}
			got := fmt.Sprintln(s.Session, s.User, s.Environment, s.Build, cost, s.Start, scoresOf(requests))
			const want = "ticket-7 ada production v2 700000 1780062379000000000 " +
				"[passed=false on a span: false accuracy=0.25 on a span: true tone=<nil>polite on a span: false]\n"
			if got != want {
				t.Errorf("got  %swant %s", got, want)
			}
			twice := sessionsOf(t, requests, imported(t, "langfuse", "testdata/langfuse/"+export))
			if diff := cmp.Diff(sessions, twice, cmp.AllowUnexported(session{})); diff != "" {
				t.Errorf("(-once +twice):\n%s", diff)
			}
		})
	}
}

func TestLangfusesTablesAsASpreadsheetSavesThem(t *testing.T) {
	const folder, name = "testdata/langfuse/legacy/", "/2026-05-29T13-00-00.csv"
	scores := func(value string) string {
		saved := strings.ReplaceAll(unpacked(t, folder+"scores"+name), ",", ";")
		return write(t, "scores.csv", strings.Replace(saved, "0.25", value, 1))
	}
	if got := scoresOf(imported(t, "langfuse", scores("0,250"))); !slices.Contains(got, "accuracy=0.25 on a span: true") {
		t.Errorf("a decimal comma gives %q", got)
	}
	if got := newCapture("langfuse").read(t, scores("1,250")).Result().Problems; len(got) != 1 {
		t.Errorf("a comma that may mark thousands gives the problems %q", got)
	}

	// The last model call's reply is the run's answer too, in whichever form each has its accents.
	text := unpacked(t, folder+"observations"+name)
	at := strings.LastIndex(text, "ü")
	mixed := write(t, "observations.csv", text[:at]+"u\u0308"+text[at+len("ü"):])
	read := build(t, "ticket-7", imported(t, "langfuse", mixed, folder+"traces")).Read()
	if answer := read.Runs[0].Answer; answer != read.Steps[len(read.Steps)-1].Said {
		t.Errorf("the answer %q is not the last reply", answer.Body)
	}
}
