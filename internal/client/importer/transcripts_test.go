package importer_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/client/importer"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

var update = flag.Bool("update", false, "rewrite each case's want.txt")

// recording is a folder that test/live/record.py --transcripts wrote.
type recording struct{ format, dir string }

func (r recording) transcripts() string { return filepath.Join(r.dir, "transcripts") }

func (r recording) exported() parsertest.Case {
	return parsertest.Case{Dir: filepath.Join(r.dir, "otlp")}
}

func eachRecording(t *testing.T, test func(*testing.T, recording)) {
	dirs, _ := filepath.Glob("testdata/*/*/transcripts")
	if len(dirs) == 0 {
		t.Fatal("no recordings")
	}
	for _, dir := range dirs {
		parts := strings.Split(filepath.ToSlash(dir), "/")
		t.Run(parts[1]+"/"+parts[2], func(t *testing.T) { test(t, recording{parts[1], filepath.Dir(dir)}) })
	}
}

func checkGolden(t *testing.T, dir, got string) {
	t.Helper()
	path := filepath.Join(dir, "want.txt")
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(unpacked(t, path), got); diff != "" {
		t.Errorf("against want.txt (-want +got):\n%s", diff)
	}
}

// counts are what must be the same whichever way a session came.
type counts struct{ Sessions, ModelCalls, ToolCalls, FailedTools, Input, CacheRead, Output int64 }

func countsOf(sessions []session) (c counts) {
	for _, s := range sessions {
		f := apitypes.FiguresOf(&s.Summary)
		c.Sessions, c.ModelCalls = c.Sessions+1, c.ModelCalls+f.ModelCalls
		c.Input, c.CacheRead, c.Output = c.Input+f.InputTokens, c.CacheRead+f.Tokens.CacheRead, c.Output+f.OutputTokens
		for _, use := range f.Tools {
			c.ToolCalls, c.FailedTools = c.ToolCalls+use.Calls, c.FailedTools+use.Failures
		}
	}
	return c
}

func (r recording) truth(t *testing.T, sessions int) counts {
	truth := r.exported().Truth(t)
	want := counts{
		int64(sessions), truth.ModelCalls, int64(len(truth.ToolCalls)), 0, truth.InputTokens, *truth.CacheReadTokens,
		truth.OutputTokens,
	}
	for _, call := range truth.ToolCalls {
		if !call.OK {
			want.FailedTools++
		}
	}
	return want
}

func TestATranscriptHasWhatTheModelServed(t *testing.T) {
	eachRecording(t, func(t *testing.T, r recording) {
		sessions := sessionsOf(t, imported(t, r.format, r.transcripts()))
		if diff := cmp.Diff(r.truth(t, len(sessions)), countsOf(sessions)); diff != "" {
			t.Errorf("against truth.json (-want +got):\n%s", diff)
		}
		checkGolden(t, r.dir, told(sessions))
	})
}

func TestASessionThatAlsoCameByOTLPCountsOnce(t *testing.T) {
	eachRecording(t, func(t *testing.T, r recording) {
		transcript, exported := imported(t, r.format, r.transcripts()), r.exported().Requests(t)
		alone := sessionsOf(t, transcript)
		ways := map[string][]otlp.Request{"whole": exported}
		for _, signal := range []otlp.Signal{otlp.Logs, otlp.Traces} {
			ways["only "+signal.String()] = slices.DeleteFunc(slices.Clone(exported),
				func(r otlp.Request) bool { return r.Signal != signal })
		}
		for way, exported := range ways {
			before, both := sessionsOf(t, exported), sessionsOf(t, exported, transcript)
			if diff := cmp.Diff(countsOf(alone), countsOf(both)); diff != "" {
				t.Errorf("%s (-imported +both):\n%s", way, diff)
			}
			if diff := cmp.Diff(both, sessionsOf(t, transcript, exported), cmp.AllowUnexported(session{})); diff != "" {
				t.Errorf("%s: the order matters:\n%s", way, diff)
			}
			for i, s := range before {
				failed := func(s session) int64 { return apitypes.FiguresOf(&s.Summary).FailedModelCalls }
				if runs(both[i]) != max(runs(s), runs(alone[i])) || failed(both[i]) != max(failed(s), failed(alone[i])) {
					t.Errorf("%s: runs or failed calls count twice:\n%s\nexported:\n%s", way, told(both), told(before))
				}
			}
		}
	})
}

func runs(s session) (count int64) {
	for _, use := range s.Agents {
		count += use.Count
	}
	return count
}

func TestASessionThatCameWithoutTextGainsIt(t *testing.T) {
	common := func(more parsertest.Attrs) parsertest.Attrs {
		more["session.id"], more["prompt.id"] = "s", "p"
		return more
	}
	log := func(at int, name string, attrs parsertest.Attrs) parsertest.Event {
		return parsertest.Event{
			Log: true, Service: "claude-code", Scope: "com.anthropic.claude_code.events", Name: name, Start: at,
			Attrs: common(attrs),
		}
	}
	// As behind a gateway, no request has an id.
	exported := parsertest.Requests(t,
		log(0, "user_prompt", parsertest.Attrs{"prompt": "<REDACTED>"}),
		log(1010, "api_request", parsertest.Attrs{"model": "m", "input_tokens": 10, "output_tokens": 5, "duration_ms": 900}),
		log(2000, "tool_result", parsertest.Attrs{"tool_name": "Bash", "tool_use_id": "t", "success": true}),
		log(3010, "api_request", parsertest.Attrs{"model": "m", "input_tokens": 20, "output_tokens": 5, "duration_ms": 900}))
	transcript := imported(t, "claude-code", write(t, "s.jsonl",
		claudeRow("user", "u1", "", 0, `"promptId":"p","message":{"content":"When?"}`),
		claudeReply("a1", "u1", 1, 10, `{"type":"tool_use","id":"t","name":"Bash","input":{"command":"date"}}`),
		claudeRow("user", "u2", "a1", 2,
			`"promptId":"p","message":{"content":[{"type":"tool_result","tool_use_id":"t","content":"Friday"}]}`),
		claudeReply("a2", "u2", 3, 20, `{"type":"text","text":"On Friday."}`)))
	want := `session of claude-code (claude-code): 2 model calls, 0 failed, 30 tokens in, 10 out
  main run
  main user "When?"
  main assistant
  main tool_call "Bash" "{\"command\":\"date\"}" "Friday"
  main assistant "On Friday."
`
	both := sessionsOf(t, exported, transcript)
	if diff := cmp.Diff(want, told(both)); diff != "" || len(both[0].HiddenBy) > 0 {
		t.Errorf("hidden by %v; (-want +got):\n%s", both[0].HiddenBy, diff)
	}
}

func claudeRow(kind, id, parent string, second int, rest string) string {
	at := time.Date(2027, 1, 1, 0, 0, second, 0, time.UTC).Format(time.RFC3339)
	return `{"type":"` + kind + `","uuid":"` + id + `","parentUuid":"` + parent + `","sessionId":"s","timestamp":"` + at +
		`",` + rest + "}"
}

func claudeReply(id, parent string, second, input int, block string) string {
	return claudeRow("assistant", id, parent, second, fmt.Sprintf(
		`"message":{"id":"m%s","model":"m","content":[%s],"usage":{"input_tokens":%d,"output_tokens":5}}`, id, block, input))
}

func promptOf(s *conversation.Step) (texts []string) {
	for _, m := range s.Prompt {
		texts = append(texts, parse.JoinLines(m.Text.Body, m.Calls.Body))
	}
	return texts
}

func TestAPromptIsPutTogetherAsTheModelHadIt(t *testing.T) {
	say := func(id, parent string, second int, text string) string {
		return claudeReply(id, parent, second, 10, `{"type":"text","text":"`+text+`"}`)
	}
	ask := func(id, parent string, second int, text string) string {
		return claudeRow("user", id, parent, second, `"message":{"content":"`+text+`"}`)
	}
	rows := []string{
		ask("u1", "", 0, "One"), say("a1", "u1", 1, "1"), ask("u2", "a1", 2, "Tow"), say("a2", "u2", 3, "?"),
		ask("u3", "a1", 4, "Two"), say("a3", "u3", 5, "2"), // an edit of the last prompt
		say("a3", "u3", 5, "2"),
		claudeRow("system", "c", "", 6, `"subtype":"compact_boundary"`),
		claudeRow("user", "u4", "c", 7, `"isCompactSummary":true,"message":{"content":"So far"}`),
		ask("u5", "u4", 8, "Three"), say("a5", "u5", 9, "3"),
	}
	var got [][]string
	for _, s := range build(t, "s", imported(t, "claude-code", write(t, "s.jsonl", rows...))).Read().Steps {
		got = append(got, promptOf(s))
		if s.Whole() {
			t.Errorf("step %d passes for whole, with no system prompt", s.N)
		}
	}
	want := [][]string{{"One"}, {"One", "1", "Tow"}, {"One", "1", "Two"}, {"So far", "Three"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAForkWithNoMarkCountsOnlyItsOwnCalls(t *testing.T) {
	rows := []string{
		claudeRow("user", "u1", "", 0, `"message":{"content":"One"}`),
		claudeReply("a1", "u1", 1, 10, `{"type":"text","text":"1"}`),
		claudeRow("user", "u2", "a1", 2, `"message":{"content":"Two"}`),
		claudeReply("a2", "u2", 3, 20, `{"type":"text","text":"2"}`),
	}
	fork := strings.ReplaceAll(strings.Join(rows, "\n"), `"sessionId":"s"`, `"sessionId":"f"`)
	got := countsOf(sessionsOf(t, imported(t, "claude-code", write(t, "s.jsonl", rows[:2]...), write(t, "f.jsonl", fork))))
	if want := (counts{Sessions: 2, ModelCalls: 2, Input: 30, Output: 10}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestCallsThatAGatewayGaveOneIDStayApart(t *testing.T) {
	const use, result = `{"type":"tool_use","id":"t","name":"Bash","input":{}}`,
		`"message":{"content":[{"type":"tool_result","tool_use_id":"t","content":"ok"}]}`
	rows := strings.Join([]string{
		claudeRow("user", "u1", "", 0, `"message":{"content":"One"}`),
		claudeReply("a1", "u1", 1, 10, use), claudeRow("user", "u2", "a1", 2, result),
		claudeReply("a2", "u2", 3, 20, use), claudeRow("user", "u3", "a2", 4, result),
	}, "\n")
	got := countsOf(sessionsOf(t, imported(t, "claude-code", write(t, "s.jsonl", strings.ReplaceAll(rows, "ma2", "ma1")))))
	if want := (counts{Sessions: 1, ModelCalls: 2, ToolCalls: 2, Input: 30, Output: 10}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// A follower sees each file grow by half a line at a time. So does one that has dropped its readers, as after a pause.
func TestATranscriptThatGrowsEndsAsIfItWereReadOnce(t *testing.T) {
	eachRecording(t, func(t *testing.T, r recording) {
		whole := imported(t, r.format, r.transcripts())
		for _, modified := range []time.Time{{}, time.Now().Add(-time.Hour)} {
			follower, folder := newCapture(r.format), t.TempDir()
			follower.Follows = true
			if err := os.CopyFS(folder, os.DirFS(r.transcripts())); err != nil {
				t.Fatal(err)
			}
			found, _ := importer.Find(follower.Format, []string{folder})
			var paths []string
			for _, file := range found {
				path := strings.TrimSuffix(file.Path, ".gz") + ".growing"
				paths = append(paths, path)
				grow(t, path, unpacked(t, file.Path), modified, func() { follower.read(t, paths...) })
			}
			if diff := cmp.Diff(told(sessionsOf(t, whole)), told(sessionsOf(t, follower.requests))); diff != "" {
				t.Errorf("(-at once +followed):\n%s", diff)
			}
			followed := sessionsOf(t, follower.requests)
			diff := cmp.Diff(followed, sessionsOf(t, follower.requests, whole), cmp.AllowUnexported(session{}))
			if diff != "" || follower.Result().Failures > 0 {
				t.Errorf("problems %q; a second import changes:\n%s", follower.Result().Problems, diff)
			}
		}
	})
}

// grow leaves the file's time alone if modified is zero.
func grow(t *testing.T, path, text string, modified time.Time, look func()) {
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rest := ""
	for line := range strings.Lines(text + " ") {
		_, err := file.WriteString(rest + line[:len(line)/2])
		if err := errors.Join(err, os.Chtimes(path, modified, modified)); err != nil {
			t.Fatal(err)
		}
		rest = line[len(line)/2:]
		look()
	}
}
