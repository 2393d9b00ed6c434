package mcp_test

import (
	"testing"

	"github.com/synapsee/synapsee/internal/testkit/recordstest"
	"github.com/synapsee/synapsee/test/stack"
)

func TestScores(t *testing.T) {
	server := stack.Shared(t).Client(t)
	a := connect(t, t.TempDir(), flagsOf(server)...)
	server.Send(recordstest.Request("good", 1, 0), recordstest.Request("bad", 2, 0))
	server.AwaitIdle()
	a.call("scores", nil).has("No score")
	a.call("score", args{"session_id": "bad", "name": "passed", "value": false, "comment": "Over the limit."})
	a.call("score", args{"session_id": "bad", "name": "help", "value": 0})
	a.call("score", args{"session_id": "bad", "name": "tone", "value": "curt"})
	a.call("score", args{"session_id": "good", "name": "help", "value": "0.5"}).has("stored: 1")
	a.call("score", args{"session_id": "nobody", "name": "help", "value": 1}).has("Waiting")
	a.refused("score", args{"session_id": "bad", "name": "help"}).has("name and value")

	a.call("list_sessions", args{"score": "help<0.5"}).has("help=0,passed=false", "real_outcome=failed").lacks("good", "curt")
	a.call("scores", nil).has("name=passed kind=boolean count=1 is_real_outcome=true")
	a.call("scores", args{"name": "help", "trend_by": "build"}).has("build=1.0 sessions=2 mean=0.25")
	key := a.call("scores", args{"session_id": "bad"}).has("comment: Over the limit.", "value=curt").find(`passed.*key=(\S+)`)
	a.call("score", args{"delete": key})
	a.call("get_session", args{"session_id": "bad"}).lacks("real_outcome")
}
