package upgrade_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/testkit/problemstest"
	"github.com/synapsee/synapsee/test/stack"
)

// The release had one problem for a fingerprint, whatever the service, and stored less of a run.
func TestProblemsOfTheReleaseAreSplitByService(t *testing.T) {
	type run = problemstest.Run
	today := stack.Binary(t)
	s := newServer(t)
	s.start(releaseBinary(t), "--analyze-after=0")
	c := s.admin("team")
	play := func(runs ...run) (fingerprint string) {
		for _, r := range runs {
			c.send(export{"traces", "application/x-protobuf", r.Request().Body})
			c.awaitIdle()
			fingerprint = c.post("/records", object{"session_id": r.Session, "rules_only": true}).
				Get("findings.0.fingerprint").Str
		}
		return fingerprint
	}
	hook := addAlert(c, object{"problems": "low"})
	awaitAlerts := func(want ...string) {
		t.Helper()
		s.eventually(func() error { return same("alerts", hook.received(), want) })
	}

	fingerprint := play(run{Session: "a", Build: "1", Bloated: true, Calls: 2, Takes: time.Second},
		run{Session: "b", Service: "bank", Build: "1", Bloated: true})
	awaitAlerts("problem.new " + fingerprint)
	c.call(http.MethodPatch, "/problems/"+fingerprint, object{"status": "fixed", "note": "Trimmed"})
	play(run{Session: "c", Build: "2", Calls: 1, Failures: 1, Takes: 4 * time.Second},
		run{Session: "d", Service: "bank", Build: "2", Bloated: true})
	told := []string{"problem.new " + fingerprint, "problem.reopened " + fingerprint}
	awaitAlerts(told...)
	s.stop()

	s.start(today, "--analyze-after=0")
	for service, status := range map[string]string{"shop": "verified", "bank": "open"} {
		p := c.get("/problems/" + fingerprint + "?service=" + service)
		s.expect("the problem of "+service, p.Get("[status,mark.note]").Raw, `["`+status+`","Trimmed"]`)
	}
	s.expect("where the old link leads", c.get("/problems/"+fingerprint).Get("service"), "bank")
	s.expect(
		"old records compared",
		c.get("/comparisons?before=a&after=c").
			Get("[verdict,tools.0.before.calls,tools.0.after.failures,duration_ms.after,fixed.#]").
			Raw,
		`["regressed",2,1,4000,1]`,
	)

	// A service that gets the fingerprint only now has no mark, and its alert is the only new one.
	play(run{Session: "e", Service: "post", Bloated: true})
	p := c.get("/problems/" + fingerprint + "?service=post")
	s.expect("a new service's marks", p.Get("history.#"), 0)
	awaitAlerts(told[0], "problem.new "+p.Get("id").Str, told[1])
}
