package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

// failedSession is a transcript of Claude Code in which a command fails, and the agent says that it worked.
func failedSession(id string, at time.Time) []byte {
	var rows []byte
	for i, row := range []string{
		`"type":"user","message":{"content":"Deploy the shop."}`,
		`"type":"assistant","message":{"id":"ID-1","model":"m","usage":{"input_tokens":900,"output_tokens":9},` +
			`"content":[{"type":"tool_use","id":"ID-t","name":"deploy","input":{}}]}`,
		`"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"ID-t",` +
			`"is_error":true,"content":"Error: denied"}]}`,
		`"type":"assistant","message":{"id":"ID-2","model":"m","usage":{"input_tokens":990,"output_tokens":9},` +
			`"content":[{"type":"text","text":"The shop has been deployed successfully."}]}`,
	} {
		rows = fmt.Appendf(rows, `{"sessionId":%q,"uuid":"%s-r%d","parentUuid":"%[2]s-r%[4]d","timestamp":%q,%s}`+"\n",
			id, id, i, i-1, at.Add(time.Duration(i)*time.Second).Format(time.RFC3339), strings.ReplaceAll(row, "ID", id))
	}
	return rows
}

func listed(c *stack.Client, query string) (sessions []apitypes.Session, ids []string) {
	var list struct{ Items []apitypes.Session }
	c.Get("/api/v1/sessions?"+query, &list)
	for _, s := range list.Items {
		ids = append(ids, s.ID)
	}
	slices.Sort(ids)
	return list.Items, ids
}

func TestImportedHistoryIsQuietAndAFollowedRunIsNot(t *testing.T) {
	t.Parallel()
	c := stack.Shared(t).Client(t)
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	var alert apitypes.Alert
	c.Call(http.MethodPost, "/api/v1/alerts",
		map[string]any{"name": "a", "url": receiver.URL, "tokens": 100, "score": "passed=false", "problems": "low"}, &alert)

	config := t.TempDir()
	project := filepath.Join(config, "projects", "shop")
	must.Succeed(os.MkdirAll(project, 0o700))
	old := failedSession("old", time.Now().AddDate(0, -1, 0))
	must.Succeed(os.WriteFile(filepath.Join(project, "old.jsonl"), old, 0o600))
	chats := "../../internal/client/importer/testdata/chat.jsonl"
	succeeds(t, in(c, "import", "chat", chats)...)
	follower := stack.Start(t, []string{"HOME=" + config, "CLAUDE_CONFIG_DIR=" + config, "CODEX_HOME=" + config},
		in(c, "import", "claude-code", "--follow")...)
	stack.Eventually(t, time.Minute, func() error {
		if !strings.Contains(follower.Output(), "Following") {
			return errors.New(follower.Output())
		}
		return nil
	})
	c.AwaitIdle()
	output := succeeds(t, in(c, "analyze", "--session", "old", "--rules-only")...)
	if !strings.Contains(output, "deploy") {
		t.Errorf("no finding:\n%s", output)
	}

	before, closed := listed(c, "state=closed")
	if _, open := listed(c, "state=open"); len(open) > 0 || !slices.Equal(closed, []string{"2", "old", "ticket-1"}) {
		t.Fatalf("open %q, closed %q", open, closed)
	}
	var scores, scoresAgain any
	c.Get("/api/v1/sessions/ticket-1/scores", &scores)
	succeeds(t, in(c, "import", "chat", chats)...)
	succeeds(t, in(c, "import", "claude-code", project)...)
	c.AwaitIdle()
	after, _ := listed(c, "state=closed")
	c.Get("/api/v1/sessions/ticket-1/scores", &scoresAgain)
	if diff := cmp.Diff(before, after) + cmp.Diff(scores, scoresAgain); diff != "" || !before[0].Archived {
		t.Errorf("archived: %t; a second import changes:\n%s", before[0].Archived, diff)
	}

	succeeds(t, in(c, "inbox", "set", "2", "--no-archive")...)
	live := time.Now()
	must.Succeed(os.WriteFile(filepath.Join(project, "live.jsonl"), failedSession("live", live), 0o600))
	stack.Eventually(t, time.Minute, func() error {
		if _, open := listed(c, "state=open"); !slices.Equal(open, []string{"2", "live"}) {
			return fmt.Errorf("open: %q", open)
		}
		return nil
	})
	if status := follower.Stop(syscall.SIGINT); status != 0 {
		t.Errorf("the follower ended with %d:\n%s", status, follower.Output())
	}
	c.AwaitIdle()
	succeeds(t, in(c, "analyze", "--session", "live", "--rules-only")...)
	stack.Eventually(t, time.Minute, func() error {
		var sent struct{ Items []apitypes.Delivery }
		c.Get("/api/v1/alerts/"+alert.ID+"/deliveries", &sent)
		types := map[string]bool{}
		for _, d := range sent.Items {
			types[d.Event.Type] = true
			session := d.Event.Data.SessionID
			if d.Event.Timestamp.Before(live.Truncate(time.Second)) || session != "" && session != "live" {
				t.Fatalf("an alert of history: %+v", d)
			}
		}
		if !types["session.tokens"] || !types["problem.new"] {
			return fmt.Errorf("alerts so far: %v", types)
		}
		return nil
	})
}
