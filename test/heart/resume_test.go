package heart_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/testkit/llmtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

func stalls(text string) llmtest.Answer {
	return llmtest.Answer{Text: text, Hold: make(chan struct{})}
}

func survivesAcrossProcesses(r rig) {
	process, there := r.secondAPI(r.model.Flags("openai")...)
	r.reply(says("Hello."))
	raced := ask(there, transcript.Question{Text: "hello"}).ID

	// Of questions that race through two processes, one is taken.
	r.play(func(llm.Request) llmtest.Answer { return stalls("Wait") })
	var taken, busy atomic.Int32
	var racers sync.WaitGroup
	for _, c := range slices.Repeat([]*stack.Client{r.reader, there}, 4) {
		racers.Go(func() {
			switch status, _ := c.Do(http.MethodPost, c.API+"/api/v1/talks", "application/json", must.Get(json.Marshal(transcript.Question{Talk: raced, Text: "me first"}))); status {
			case http.StatusOK:
				taken.Add(1)
			case http.StatusConflict:
				busy.Add(1)
			}
		})
	}
	if racers.Wait(); taken.Load() != 1 || busy.Load() != 7 {
		r.Fatalf("%d questions were taken, and %d refused", taken.Load(), busy.Load())
	}
	r.await(there, raced, transcript.TalkAnswering, "Wait")

	// Meanwhile another talk runs, is paused through the other process, resumed, and killed.
	r.reply(readsSpan(2), stalls("First try"), stalls("Second try"), says("The card was declined."))
	id := begin(there, transcript.Question{Text: "why?", Files: []transcript.File{{Name: "deploy.log", Text: "build 4711"}}}).ID
	r.await(r.reader, id, transcript.TalkAnswering, "First try")
	for _, paused := range []string{id, raced} {
		r.reader.Call(http.MethodPost, "/api/v1/talks/"+paused+"/pause", nil, nil)
	}
	r.hasRoles(finish(there, raced).Messages, "user assistant user")
	if read := finish(there, id); read.State != transcript.TalkPaused {
		r.Fatalf("after a pause the talk is %s", read.State)
	}
	there.Call(http.MethodPost, "/api/v1/talks/"+id+"/resume", nil, nil)
	r.await(r.reader, id, transcript.TalkAnswering, "Second try")
	process.Stop(syscall.SIGKILL)
	r.await(r.reader, id, transcript.TalkInterrupted, "Second try")

	r.reader.Call(http.MethodPost, "/api/v1/talks/"+id+"/resume", nil, nil)
	r.hasRoles(finish(r.reader, id).Messages, "user assistant tool assistant")
	r.has("the prompt", r.lastPrompt(), "why?", "build 4711", "card declined")
}

func commandResumesFromItsFile(r rig) {
	config := r.TempDir()
	write := func(name, content string) string {
		path := filepath.Join(config, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
			r.Fatal("cannot write ", path)
		}
		return path
	}
	command := func(c *stack.Client, args ...string) []string {
		return append([]string{"ask", "--server", c.API, "--key", c.Key, "--config-dir", config, "--data-dir", r.stack.DataDir}, args...)
	}
	write("skills/blame.md", "Name the guilty agent.")
	r.reply(readsSpan(2), stalls("It \x1b[2Jseems"), says("See [the call](/traces/"+traceID+"?span=0000000000000002)."))

	// The text shows before the reply ends, and Ctrl-C pauses.
	asking := stack.Start(r, nil, command(r.reader, "/blame", "refund-1", "--attach", write("notes.txt", "\xff\xfe4\x007\x001\x001\x00"))...)
	stack.Eventually(r, time.Minute, func() error {
		if !strings.Contains(asking.Output(), "It  [2Jseems") {
			return os.ErrDeadlineExceeded
		}
		return nil
	})
	asking.Stop(syscall.SIGINT)
	r.has("the output", asking.Output(), "· get_span", "the answer is paused")
	name := regexp.MustCompile(`\d{6}-\w+-\w+`).FindString(asking.Output())
	r.await(r.reader, name, transcript.TalkPaused, "It \x1b[2Jseems")

	// To another workspace the talk is as new as to another server.
	home := r.reader
	r.workspace = "elsewhere"
	elsewhere := r.client(access.Read)
	output, _ := stack.Run(r, command(home, "--resume", name)...)
	r.has("the output", output, "the call: "+home.API+"/traces/"+traceID+"?span=0000000000000002&workspace=command")
	r.reply(says("Still billing."))
	output, _ = stack.Run(r, command(elsewhere, "--resume", name, "who was it?")...)
	r.has("the output", output, "Still billing.", "--resume "+name)
	r.has("the prompt", r.lastPrompt(), "Name the guilty agent.", "4711", "card declined", "See [the call]", "who was it?")
	file := must.Get(os.Open(filepath.Join(config, "talks", name+".jsonl")))
	defer file.Close()
	_, messages, _ := transcript.Read(file)
	r.hasRoles(messages, "user assistant tool assistant user assistant")

	for _, before := range [][]llmtest.Answer{
		nil, {calls("no_such_tool", "{}")}, {readsSpan(9)}, {calls("recall", `{"message": 0}`)},
	} {
		r.reply(append(before, says("A guess."))...)
		output, _ = stack.Run(r, command(home, "who?")...)
		r.has("the output", output, "A guess.", "looked nothing up")
	}

	_, bare := r.secondAPI()
	r.refused(bare, http.MethodPost, "/talks", transcript.Question{Text: "hello"}, http.StatusNotImplemented, "--model")
	if output, ok := stack.Run(r, command(bare, "hello")...); ok || !strings.Contains(output, "start the server with --model") {
		r.Errorf("without a model: %s", output)
	}
}
