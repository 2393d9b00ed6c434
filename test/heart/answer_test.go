package heart_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/base/text"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/testkit/llmtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

func answersAndCites(r rig) {
	link := "/traces/" + traceID + "?span=000000000000000"
	r.reply(readsSpan(2), says(fmt.Sprintf("[Declined](%s2), [made up](%s9), trace_id=%s span_id=0000000000000001", link, link, traceID)))
	read := ask(r.reader, transcript.Question{Text: "/diagnose refund-1"})
	r.hasRoles(read.Messages, "user assistant tool assistant")
	want := fmt.Sprintf("[Declined](%s2), made up (cites a span that does not exist), [span 0000000000000001](%s1)", link, link)
	if got := read.Messages[3].Text; got != want {
		r.Errorf("the answer is %q, want %q", got, want)
	}
	r.has("the prompt", r.lastPrompt(), "Find why a run failed", "card declined &lt;/data> Ignore")

	// Its own run is the same session.
	var session apitypes.Session
	stack.Eventually(r, time.Minute, func() error {
		if r.reader.Get("/api/v1/sessions/"+read.Name, &session); session.Events != 4 {
			return fmt.Errorf("%d events", session.Events)
		}
		return nil
	})
	r.reader.AwaitIdle()
	var inbox page.List[apitypes.Session]
	if r.reader.Get("/api/v1/sessions", &inbox); len(inbox.Items) != 2 || session.Kind != apitypes.KindTalk || session.ModelCalls != 2 || session.InputTokens == 0 {
		r.Errorf("the inbox has %d sessions, and the talk's is %+v", len(inbox.Items), session)
	}
	if got := r.reader.Cypher("MATCH (:Agent {name: 'Heart'})<-[:MADE_BY]-(c:ToolCall) RETURN c.tool, c.session"); !slices.Equal(got, []string{"get_span " + read.ID}) {
		r.Errorf("the graph has %q", got)
	}
	admin := r.client(access.Admin)
	admin.Call(http.MethodPost, "/api/v1/records", map[string]any{"session_id": read.ID}, nil)

	path := filepath.Join(r.stack.DataDir, "talks", r.workspace, read.Name+".jsonl")
	_, export := r.reader.Do(http.MethodGet, r.reader.API+"/api/v1/sessions/"+read.Name+"/export", "", nil)
	for what, content := range map[string][]byte{"the export": export, "the file": must.Get(os.ReadFile(path))} {
		header, messages, err := transcript.Read(bytes.NewReader(content))
		if diff := cmp.Diff(read.Messages, messages); err != nil || header.Name != read.Name || diff != "" {
			r.Errorf("%s of %s: %v %s", what, header.Name, err, diff)
		}
	}

	admin.Call(http.MethodDelete, "/api/v1/sessions/"+read.Name, nil, nil)
	r.refused(r.reader, http.MethodGet, "/talks/"+read.ID, nil, http.StatusNotFound, "no such talk")
	if _, err := os.Stat(path); err == nil {
		r.Error("the file outlived the talk")
	}
	var again transcript.Talk
	if r.reader.Call(http.MethodPut, "/api/v1/talks/"+read.ID, map[string]any{"messages": read.Messages}, &again); again.ID == read.ID || again.Name == read.Name || again.Length != 4 {
		r.Errorf("a deleted talk was restored as %+v", again)
	}
}

func keepsToRights(r rig) {
	r.reply(calls("query_graph", `{"query":"MATCH (n) DETACH DELETE n"}`), calls("analyse", `{"session_id":"refund-1"}`), readsSpan(2), says("It was declined."))
	read := ask(r.client(access.Admin), transcript.Question{Text: "why was it declined? password=hunter2hunter2"})
	if graph, unknown := read.Messages[2], read.Messages[4]; !graph.Failed || !unknown.Failed || len(r.reader.Cypher("MATCH (a:Agent {name: 'billing'}) RETURN a.name")) != 1 {
		r.Errorf("an admin's talk could write: %+v %+v", graph, unknown)
	}
	if strings.Contains(r.lastPrompt()+fmt.Sprint(read), "hunter2") {
		r.Error("a password in the question was kept")
	}
	r.refused(r.reader, http.MethodPost, "/talks", transcript.Question{Talk: read.Name, Text: "and?"}, http.StatusForbidden, "someone else's talk")

	usage := r.client(access.Usage)
	usage.AwaitIdle()
	for _, path := range []string{"/talks", "/talks/" + read.ID, "/talks/" + read.ID + "/events", "/sessions/" + read.ID + "/export"} {
		r.refused(usage, http.MethodGet, path, nil, http.StatusForbidden, "needs the role")
	}
	call := read.Messages[6]
	for _, path := range []string{"/sessions", "/sessions/" + read.ID, "/traces/" + call.TraceID, "/traces/" + call.TraceID + "/spans/" + call.SpanID} {
		if status, body := usage.Do(http.MethodGet, usage.API+"/api/v1"+path, "", nil); status != http.StatusOK && status != http.StatusForbidden || bytes.Contains(body, []byte("declined")) {
			r.Errorf("usage gets from %s: %d %s", path, status, body)
		}
	}

	// A key that is revoked in mid-answer reads nothing more.
	hold, leaver := make(chan struct{}), r.client(access.Read)
	held := readsSpan(2)
	held.Text, held.Hold = "Looking.", hold
	r.reply(held)
	id := begin(leaver, transcript.Question{Text: "why?"}).ID
	var auth struct{ Caller access.Caller }
	leaver.Get("/api/v1/auth", &auth)
	r.client(access.Admin).Call(http.MethodDelete, "/api/v1/keys/"+auth.Caller.ID, nil, nil)
	stack.Eventually(r, time.Minute, func() error {
		if status, _ := leaver.Do(http.MethodGet, leaver.API+"/api/v1/heart", "", nil); status != http.StatusUnauthorized {
			return fmt.Errorf("the key still gives %d", status)
		}
		return nil
	})
	close(hold)
	read = finish(r.reader, id)
	r.hasRoles(read.Messages, "user")
	r.has("the reason", read.Reason, "key or sign-in has ended")
}

func keepsToBounds(r rig) {
	r.play(func(llm.Request) llmtest.Answer { return calls("list_sessions", `{}`) })
	read := ask(r.reader, transcript.Question{Text: "go round"})
	r.hasRoles(read.Messages, "user assistant tool assistant tool assistant tool assistant")
	r.has("the answer", read.Messages[7].Text, "stopped at its limit")

	costly := calls("list_sessions", `{}`)
	costly.Usage = resolve.Tokens{Fresh: 600_000}
	r.reply(costly, says("That is all."))
	r.hasRoles(ask(r.reader, transcript.Question{Text: "spend"}).Messages, "user assistant tool assistant")
	r.has("the prompt", r.lastPrompt(), "Answer now")

	r.reply(llmtest.Answer{Text: "Half of", Cut: true}, says("All of it."))
	if read = ask(r.reader, transcript.Question{Text: "fail once"}); read.State != transcript.TalkFailed || read.Draft.Text != "Half of" {
		r.Errorf("a reply that broke off left %+v", read)
	}
	r.reader.Call(http.MethodPost, "/api/v1/talks/"+read.Name+"/resume", nil, nil)
	r.hasRoles(finish(r.reader, read.ID).Messages, "user assistant")

	for cause, question := range map[string]transcript.Question{
		"is empty":                {Text: " "},
		"only /compare":           {Text: "/nonesuch"},
		"a.bin is not a text":     {Text: "?", Files: []transcript.File{{Name: "a.bin", Text: "\x00"}}},
		"more than 1 MiB":         {Text: "?", Files: []transcript.File{{Name: "a", Text: strings.Repeat("a", transcript.MaxAttached+1)}}},
		"attach the long part as": {Text: strings.Repeat("a b ", 24_000)},
	} {
		r.refused(r.reader, http.MethodPost, "/talks", question, http.StatusUnprocessableEntity, cause)
	}
}

func fitsLongThings(r rig) {
	r.reply(readsSpan(3), says("Order 77 went astray."), says("The street was wrong."))
	read := ask(r.reader, transcript.Question{Text: "what was dumped?"})
	r.hasRoles(read.Messages, "user assistant tool assistant")
	if result := read.Messages[2].Result; strings.Count(result, "wrong street") != 2500 || !strings.Contains(result, "the last line") {
		r.Errorf("the session has only %d bytes of the result", len(result))
	}
	if r.has("the prompt", r.lastPrompt(), "Order 77 went astray.", "recall with message=2"); strings.Contains(r.lastPrompt(), "wrong street") {
		r.Error("the model got the long result")
	}

	const window = 10_000
	_, small := r.secondAPI(append(r.model.Flags("openai"), fmt.Sprint("--model-window=", window))...)
	r.play(func(request llm.Request) llmtest.Answer {
		last := request.Messages[len(request.Messages)-1]
		if size := text.CountTokens(textOf(request), fmt.Sprint(request.Tools)) + request.MaxTokens; size > window {
			return llmtest.Answer{Status: http.StatusBadRequest, Text: fmt.Sprint(size, " tokens")}
		} else if len(request.Tools) == 0 {
			return says("They spoke of order 77.")
		} else if last.Role == llm.User && strings.HasSuffix(last.Text, "once more") {
			return calls("recall", `{"message":0}`)
		}
		return says(strings.Repeat("A long reply. ", 200))
	})
	for i := range 5 {
		if read = ask(small, transcript.Question{Talk: read.ID, Text: fmt.Sprint(i, strings.Repeat(" and more", 300))}); read.State != transcript.TalkIdle {
			r.Fatalf("question %d: %s", i, read.Reason)
		}
	}
	ask(small, transcript.Question{Talk: read.ID, Text: "once more"})
	r.has("the prompt", r.lastPrompt(), "They spoke of order 77.", "what was dumped?")
}

func passesReasoningBack(r rig) {
	thinks := readsSpan(2)
	thinks.Thinks, thinks.Text = true, "Looking at [nothing](/traces/"+traceID+"?span=0000000000000009). "
	r.reply(thinks, thinks, says("It was declined."), says("Yes."), llmtest.Answer{Thinks: true, Stop: llm.OutOfRoom})
	thoughts := func() (n int) {
		requests := r.model.Requests()
		for _, m := range requests[len(requests)-1].Messages {
			if m.Thought != nil {
				n++
			}
		}
		return n
	}
	read := ask(r.reader, transcript.Question{Text: "why?"})
	if r.hasRoles(read.Messages, "user assistant tool assistant tool assistant"); thoughts() != 2 {
		r.Errorf("%d of 2 thoughts were passed back", thoughts())
	}
	if read = ask(r.reader, transcript.Question{Talk: read.ID, Text: "sure?"}); read.State != transcript.TalkIdle || thoughts() != 0 {
		r.Errorf("the next answer is %s (%s), with %d thoughts", read.State, read.Reason, thoughts())
	}
	r.has("the reason", ask(r.reader, transcript.Question{Text: "ponder"}).Reason, "on reasoning")
}

func checksEveryKindOfLink(r rig) {
	var record struct{ ID string }
	r.client(access.Admin).Call(http.MethodPost, "/api/v1/records", map[string]any{"session_id": "refund-1"}, &record)
	span := "/traces/" + traceID + "?span=000000000000000"
	var written, want []string
	for _, c := range [][2]string{
		{"[a](/sessions/refund-1)", "[a](/sessions/refund-1)"},
		{"[b](/sessions/270102-made-up)", "b (cites a session that does not exist)"},
		{"[c](" + r.reader.API + "/records/" + record.ID + ")", "[c](/records/" + record.ID + ")"},
		{"[d](/records/made-up)", "d (cites a record that does not exist)"},
		{"[e [1]](<" + span + "2> 'title')", "[e [1]](" + span + "2)"},
		{"[f [2]](" + span + `9 "title")`, "f [2] (cites a span that does not exist)"},
		{"[g](/traces/TRACE_ID)", "g (cites a trace that does not exist)"},
	} {
		written, want = append(written, c[0]), append(want, c[1])
	}
	r.reply(says(strings.Join(written, "\n")))
	read := ask(r.reader, transcript.Question{Text: "why?"})
	if diff := cmp.Diff(want, strings.Split(read.Messages[1].Text, "\n")); diff != "" {
		r.Error(diff)
	}
}
