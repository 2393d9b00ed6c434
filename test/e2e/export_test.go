package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/procfs"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/telemetry/chat"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/load"
	"github.com/synapsee/synapsee/test/stack"
)

// synapseeIn runs a command in a client's workspace, and expects success.
func synapseeIn(c *stack.Client, args ...string) string {
	c.T.Helper()
	output, ok := stack.Run(c.T, append(args, "--server", c.API, "--workspace", c.Workspace)...)
	if !ok {
		c.T.Fatalf("synapsee %s: %s", strings.Join(args, " "), output)
	}
	return output
}

func TestAnExportGoesBackIn(t *testing.T) {
	from, to := stack.Shared(t).Client(t), stack.Shared(t).Client(t)
	from.Send(parsertest.Named(t, "claudecode/with-traces").Requests(t)...)
	synapseeIn(from, "send", parsertest.Named(t, "adk/transfer").Dir, "--source", "adk")
	from.AwaitIdle()

	dir := filepath.Join(t.TempDir(), "out")
	if output := synapseeIn(from, "export", "--format", "otlp", "--out", dir); !strings.Contains(output, "2 sessions") {
		t.Errorf("export says %s", output)
	}
	synapseeIn(to, "send", dir)
	to.AwaitIdle()
	if diff := cmp.Diff(from.Sessions(), to.Sessions()); diff != "" {
		t.Errorf("(-exported +sent back):\n%s", diff)
	}
	claims := func(c *stack.Client) map[string][]apitypes.Claim {
		var status apitypes.Status
		c.Get("/api/v1/status", &status)
		byTopic := map[string][]apitypes.Claim{}
		for _, source := range status.Sources {
			byTopic[source.Topic] = source.Claimed
		}
		return byTopic
	}
	if diff := cmp.Diff(claims(from), claims(to)); diff != "" {
		t.Errorf("the sources (-exported +sent back):\n%s", diff)
	}

	must.Succeed(os.Remove(must.Get(filepath.Glob(dir + "/*.pb"))[0]))
	output, ok := stack.Run(t, "send", dir, "--server", to.API, "--workspace", to.Workspace)
	if ok || !strings.Contains(output, "not a whole export") {
		t.Errorf("with a file missing, send says %s", output)
	}
}

func TestAChatExportIsImportedAsTheSameTalk(t *testing.T) {
	from, to := stack.Shared(t).Client(t), stack.Shared(t).Client(t)
	from.Send(parsertest.Named(t, "langgraph/react-openinference").Requests(t)...)
	from.AwaitIdle()
	synapseeIn(from, "scores", "add", "thread-weather-001", "passed=true")
	first, second := filepath.Join(t.TempDir(), "first"), filepath.Join(t.TempDir(), "second")
	synapseeIn(from, "export", "--format", "chat", "--out", first)
	synapseeIn(to, "import", "chat", first)
	to.AwaitIdle()
	synapseeIn(to, "export", "--format", "chat", "--out", second)
	read := func(dir string) (run chat.Run) {
		must.Succeed(json.Unmarshal(must.Get(os.ReadFile(filepath.Join(dir, "chat.jsonl"))), &run))
		return run
	}
	if diff := cmp.Diff(read(first), read(second)); diff != "" || read(first).Messages[0].Role != "system" {
		t.Errorf("(-exported +imported and exported again):\n%s", diff)
	}
}

// BenchmarkExport gives the megabytes of telemetry that each format exports in a CPU-second of the server, ClickHouse
// and the command together. Each load has 100,000 events.
func BenchmarkExport(b *testing.B) {
	server := stack.Up(b, "--analyze-after", "0")
	for _, name := range []string{load.LangGraph, load.ADK, load.ClaudeCode} {
		client := server.Client(b)
		megabytes := 0.0
		for _, format := range []string{apitypes.ExportOTLP, apitypes.ExportParquet, apitypes.ExportChat} {
			b.Run(name+"/"+format, func(b *testing.B) {
				if megabytes == 0 {
					megabytes = sendLoad(client, name)
				}
				var seconds, written float64
				for b.Loop() {
					spent, manifest := timeExport(b, server, client.Workspace, format)
					seconds += spent
					for _, file := range manifest.Files {
						written += float64(file.Bytes) / 1e6
					}
				}
				b.ReportMetric(megabytes*float64(b.N)/seconds, "MB/CPU-s")
				b.ReportMetric(written/seconds, "written-MB/CPU-s")
			})
		}
	}
}

func sendLoad(c *stack.Client, name string) (megabytes float64) {
	for request := range must.Get(load.New(load.Options{Name: name, Events: 100_000})).Requests() {
		megabytes += float64(len(request.Body)) / 1e6
		c.Send(otlp.Request{Signal: request.Signal, Body: request.Body})
	}
	c.AwaitIdle()
	return megabytes
}

func timeExport(b *testing.B, s *stack.Stack, workspace, format string) (seconds float64, m apitypes.ExportManifest) {
	pids := []int{s.PID(), s.Manifest(b).PIDs.ClickHouse}
	spent := func() (seconds float64) {
		for _, pid := range pids {
			seconds += must.Get(must.Get(procfs.NewProc(pid)).Stat()).CPUTime()
		}
		return seconds
	}
	// Merges of what was just stored would count too.
	for before := -1.0; spent()-before > 0.1; time.Sleep(time.Second) {
		before = spent()
	}
	dir, before := b.TempDir(), spent()
	defer os.RemoveAll(dir)
	command := exec.CommandContext(b.Context(), stack.Binary(b), "export", "--format", format, "--out", dir, "--json",
		"--server", s.API, "--workspace", workspace)
	must.Succeed(json.Unmarshal(must.Get(command.Output()), &m))
	return spent() - before + (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds(), m
}
