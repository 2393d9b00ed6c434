package ways

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const (
	isService  = "it is a service, which the rows on ingest measure"
	checksFile = "test/bench/ways/checks.yaml"
	recording  = "parsers/langgraph/testdata/supervisor-openinference"
	needsRun   = "it needs a suite that has run, and is one call of a route that is timed"
)

var commands = &Script{
	Name: "commands", open: openShell,
	Untimed: map[string]string{
		"up": "its start is timed apart", "mcp": "its start is the first of the MCP tools",
		"gateway": isService, "decoder": isService, "parser": isService, "ingestor": isService,
		"analyzer": isService, "api": isService,
		"suites run":     "its time is the user's command's; the route judgeAttempt is what it adds",
		"suites results": needsRun, "suites steps": needsRun,
		"delete workspace": "a store has one workspace to lose, which goes through the route",
	},
	Ways: []*Way{
		command("completion", "bash"),
		command("parse", recording),
		command("analyze", recording+" --rules-only"),
		command("send", recording),
		command("import", "claude-code internal/client/importer/testdata/claude-code/subagents/transcripts"),
		command("import", "chat internal/client/importer/testdata/chat.jsonl"),
		command("export", "--format parquet --limit 100 --out {new_folder}"),
		command("status", ""),
		command("sessions", ""),
		command("sessions", "{session}", byID),
		command("sessions", "--agent {agent}"),
		command("sessions", "--totals --outcome failed"),
		command("filters", ""),
		command("analyze", "--session {session} --rules-only"),
		command("analyze", "--record {record}", byID),
		command("usage", "--by person"),
		command("sql query", "SELECT/**/count()FROM/**/scores"), // a line is split at its spaces
		command("sql views", ""),
		command("sql save", "timed SELECT(1)"),
		command("sql saved", "timed"),
		command("sql remove", "timed"),
		command("sql setup", "--clickhouse-url http://user:password@127.0.0.1/synapsee"),
		command("sql grafana", "default"),
		command("ask", "Why?"),
		command("problems", ""),
		command("problems", "{problem}"),
		command("compare", "{record} {session}", byID),
		command("trends", ""),
		command("checks validate", checksFile),
		command("analyze", recording+" --checks "+checksFile),
		command("checks apply", checksFile+" --json", keeps("check", "id")),
		command("checks list", ""),
		command("checks export", ""),
		command("checks try", "{check}"),
		command("checks backfill", "--from {now}"),
		command("checks remove", "{check} --json", keeps("check", "id")),
		command("checks rules", ""),
		command("scores add", "{session} passed=true --id timed --json", keeps("stored", "stored")),
		command("scores list", "{session}", byID),
		command("scores names", ""),
		command("scores trend", "passed --by build"),
		command("scores outcome", ""),
		command("scores delete", "timed"),
		command("inbox list", ""),
		command("inbox open", "{session}", byID),
		command("inbox set", "{session} --flag --json", keeps("undo", "undo")),
		command("inbox undo", "{undo}"),
		command("inbox note", "{session} Seen."),
		command("inbox export", "{session}", byID),
		command("inbox statuses save", "timed"),
		command("inbox statuses list", ""),
		command("inbox statuses delete", "timed"),
		command("inbox views save", "timed --state open"),
		command("inbox views list", ""),
		command("inbox views delete", "timed"),
		command("learning", ""),
		command("suites edit", "timed one examples/refunds/case.json"),
		command("suites add", "timed --problem {problem}"),
		command("suites list", ""),
		command("suites show", "timed"),
		command("suites remove", "timed --all"),
		command("alerts add", "timed --webhook-url {hook} --failures 1000 --json", keeps("alert", "id")),
		command("alerts list", ""),
		command("alerts test", "{alert}"),
		command("alerts deliveries", "{alert}"),
		command("alerts remove", "{alert}"),
		command("keys create", "--role read --json", keeps("key", "id")),
		command("keys list", ""),
		command("keys revoke", "{key}", once),
		command("retention", ""),
		command("dead-letters list", ""),
		command("dead-letters retry", ""),
		command("migrate", ""),
		command("replay", "--since {now}", once),
		command("inbox delete", "{doomed_thread} --yes", once),
		command("delete session", "{doomed_session}", once),
		command("delete user", "{doomed_user}", once),
	},
}

func command(name, args string, options ...option) *Way {
	return way(name, strings.TrimSpace(name+" "+args), options...)
}

type shell struct {
	Server
	configDir string
}

func openShell(_ context.Context, s Server) (caller, error) {
	dir, err := os.MkdirTemp("", "synapsee-ways-")
	return shell{s, dir}, err
}

func (s shell) close() error { return os.RemoveAll(s.configDir) }

// Command is synapsee with these arguments, aimed at the server.
func (s Server) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.Binary, args...)
	cmd.Dir, cmd.Env = s.Source, append(os.Environ(), "SYNAPSEE_SERVER="+s.URL, "SYNAPSEE_KEY="+s.Key, "SYNAPSEE_DATA_DIR="+s.DataDir)
	return cmd
}

func (s shell) call(ctx context.Context, w *Way, values Subject) ([]byte, time.Duration, error) {
	values["new_folder"] = filepath.Join(s.configDir, rand.Text())
	args := strings.Fields(w.Call)
	for i := range args {
		args[i] = values.fill(args[i], plain)
	}
	var complaints bytes.Buffer
	cmd := s.Command(ctx, args...)
	cmd.Stderr, cmd.Env = &complaints, append(cmd.Env, "SYNAPSEE_CONFIG_DIR="+s.configDir)
	begun := time.Now()
	out, err := cmd.Output()
	if err != nil {
		return nil, 0, fmt.Errorf("%w: %.300s", err, complaints.Bytes())
	}
	return out, time.Since(begun), nil
}

func (s shell) offered(ctx context.Context) ([]string, error) { return s.leaves(ctx, "") }

// listed is a line of help that names a command. Flags start with a dash, and wrapped lines with more spaces.
var listed = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*(?: [a-z-]+)*)  `)

// leaves gives the commands below one that have none below them, by what the help says.
func (s shell) leaves(ctx context.Context, above string) (found []string, err error) {
	help, err := s.Command(ctx, append(strings.Fields(above), "--help")...).Output()
	if err != nil {
		return nil, err
	}
	if usage, _, _ := bytes.Cut(help, []byte("\n")); !bytes.Contains(usage, []byte("<command>")) {
		return []string{above}, nil
	}
	for _, match := range listed.FindAllSubmatch(help, -1) {
		below, err := s.leaves(ctx, string(match[1]))
		if err != nil {
			return nil, err
		}
		found = append(found, below...)
	}
	return found, nil
}
