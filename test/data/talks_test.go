package data_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/app/heart"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/tools"
	"github.com/synapsee/synapsee/test/stack"
)

// talkThatRead restores a talk with one call, whose result is what the tool gives.
func (r *rig) talkThatRead(tool, argument, id string) string {
	r.T.Helper()
	call := transcript.Message{Role: transcript.Tool, Tool: tool, Arguments: fmt.Sprintf("{%q:%q}", argument, id)}
	for _, offered := range tools.Read(apiclient.Options{Server: r.API, Workspace: r.Workspace}) {
		if offered.Name == tool {
			var err error
			call.Result, err = offered.Call(r.T.Context(), []byte(call.Arguments))
			r.check(err)
		}
	}
	var restored transcript.Talk
	r.Call(http.MethodPut, "/api/v1/talks/"+heart.NewTalkID(), map[string]any{"messages": []transcript.Message{{Role: transcript.User, Text: "why?"}, call}}, &restored)
	return restored.ID
}

func (r *rig) talksLeft(ids ...string) (left []string) {
	return slices.DeleteFunc(ids, func(id string) bool { return r.status("/talks/"+id) == http.StatusNotFound })
}

func TestTalksGoWithWhatTheyRead(t *testing.T) {
	eachRuntime(t, func(r *rig, turn turn) {
		r.sendAt(time.Now().Add(-2*day), turn("old", "cy", 1)...)
		r.send(slices.Concat(turn("a", "ann", 2), turn("b", "bob", 3))...)
		old, a := r.talkThatRead("get_conversation", "session_id", "old"), r.talkThatRead("get_conversation", "session_id", r.session("a").Name)
		b, list := r.talkThatRead("get_session", "session_id", "b"), r.talkThatRead("list_sessions", "state", "")
		second := r.talkThatRead("get_session", "session_id", a)

		r.delete("/users/ann/sessions")
		r.equal("the talks after a person's deletion", r.talksLeft(old, a, second, b, list), []string{old, b, list})

		r.Call(http.MethodPatch, "/api/v1/settings", map[string]int{"event_retention_days": 1}, nil)
		stack.Eventually(r.T, time.Minute, func() error { return same(r.rows("talk_steps", ""), 2) })
		r.equal("the talks after expiry", r.talksLeft(old, b, list), []string{b, list})
	})
}

func TestTalksExpireWithTheRecordsThatTheyRead(t *testing.T) {
	r := sharedRig(t)
	r.send(tracedTurn("a", "ann", 1)...)
	var record struct{ ID string }
	r.Call(http.MethodPost, "/api/v1/records", map[string]string{"session_id": "a"}, &record)
	evidence, conversation := r.talkThatRead("get_evidence", "record_id", record.ID), r.talkThatRead("get_conversation", "session_id", "a")
	r.check(r.Store.InsertRows(t.Context(), "records (workspace, session, id, created)", []any{r.Workspace, "aged", record.ID, time.Now().Add(-3 * day)}))

	r.Call(http.MethodPatch, "/api/v1/settings", map[string]int{"record_retention_days": 2}, nil)
	stack.Eventually(t, time.Minute, func() error { return same(r.rows("records", "AND session = 'aged'"), 0) })
	r.equal("the talks", r.talksLeft(evidence, conversation), []string{conversation})
}
