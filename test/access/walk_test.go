package access_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/test/stack"
)

// TestEveryRoute walks the OpenAPI document, so that a new route is covered without anyone remembering.
//
// The workspace "bystander" is read, then other workspaces with the same ids fill up and call every route, and then it is
// read again. They must never see its name, which is in all its data, and its answers must not have changed by a digit.
func TestEveryRoute(t *testing.T) {
	t.Parallel()
	s := stack.Shared(t)
	routes := slices.DeleteFunc(readRoutes(t, s.API), func(r route) bool { return !checkDeclaredRole(t, r) })
	bystander := newTenant(t, s, "bystander")
	bystander.send()
	bystander.client(access.Usage).AwaitIdle()
	for _, r := range routes {
		r.fill(bystander)
	}
	if t.Failed() {
		t.FailNow()
	}
	before := readAll(bystander, routes)
	if all := fmt.Sprint(before); !strings.Contains(all, payloadMark+" bystander") || !strings.Contains(all, "bystander-helper") {
		t.Fatal("the bystander cannot see its own marks, so their absence elsewhere would show nothing")
	}

	// A route that may change things gets a workspace to itself, so that none takes away what another needs.
	reader := newTenant(t, s, "visitor")
	reader.send()
	visitors := make([]*tenant, len(routes))
	for i, r := range routes {
		if visitors[i] = reader; !readsOnly(r) {
			visitors[i] = newTenant(t, s, fmt.Sprint("visitor", i))
			visitors[i].send()
		}
	}
	reader.client(access.Usage).AwaitIdle()
	for i, r := range routes {
		own, foreign := r.fill(visitors[i]), r.fill(bystander)
		t.Run(r.id, func(t *testing.T) {
			latest := func() string {
				return do(t, plain, http.MethodGet, s.API+"/api/v1/audit?limit=1", nil, bearer(visitors[i].keys[access.Admin].Secret)...).body
			}
			earlier := latest()
			visit(t, visitors[i], own, foreign)
			if needsAudit(r) && latest() == earlier {
				t.Errorf("%s left nothing in the audit log. Call s.audit in it, or add %q: false to audited in test/access/fill_test.go", r, r.id)
			}
		})
	}

	bystander.client(access.Usage).AwaitIdle()
	after := readAll(bystander, routes)
	lacks(t, "the bystander's workspace", fmt.Sprint(after), "visitor")
	steady := cmpopts.IgnoreMapEntries(func(name string, _ any) bool { return slices.Contains(unsteady, name) })
	if diff := cmp.Diff(before, after, steady); diff != "" {
		t.Errorf("other workspaces changed the bystander's answers. If a field changes by itself, add it to unsteady in test/access/fill_test.go:\n%s", diff)
	}
	lacks(t, "/metrics", do(t, plain, http.MethodGet, s.API+"/metrics", nil).is(200).body, "bystander", "visitor", payloadMark)
	lacks(t, "the log", s.Output(), "synk_", payloadMark)
	// Had the senders' attributes counted, their data would be here.
	do(t, plain, http.MethodGet, s.API+"/api/v1/sessions", nil, bearer(s.NewKey(t, workspace.Default, access.Read).Secret)...).is(200, `"items":[]`)
}

func readsOnly(r route) bool { return r.method == http.MethodGet || slices.Contains(harmless, r.id) }

func needsAudit(r route) bool {
	if needs, listed := audited[r.id]; listed {
		return needs
	}
	return r.method == http.MethodDelete || strings.Contains(r.path, "/export")
}

// checkDeclaredRole holds a route's own word against the lists, and reports whether the route needs a key.
func checkDeclaredRole(t *testing.T, r route) bool {
	if isPublic := r.role == access.Anyone; isPublic != slices.Contains(public, r.id) {
		t.Errorf("%s has the role %q. A route without a key must be listed in public in test/access/fill_test.go", r, r.role)
	} else if isPublic {
		return false
	}
	if !readsOnly(r) && !r.role.Allows(access.Ingest) { // which only ingest, write and admin do
		t.Errorf("%s needs only the role %q. If that is right, add %q to harmless in test/access/fill_test.go", r, r.role, r.id)
	}
	for segment := range strings.SplitSeq(r.path, "/") {
		if least := leastRoles[segment]; least != "" && !r.role.Allows(least) {
			t.Errorf("%s needs only the role %q, and should need %q", r, r.role, least)
		}
	}
	return true
}

func readAll(w *tenant, routes []route) map[string]any {
	answers := map[string]any{}
	for _, r := range routes {
		if readsOnly(r) {
			a := r.fill(w).send(w.t, bearer(w.keys[access.Admin].Secret)...)
			var parsed any = a.body
			_ = json.Unmarshal([]byte(a.body), &parsed) // what is not JSON stays text
			answers[r.id] = parsed
		}
	}
	return answers
}

// visit calls a route with the visitor's own ids, and with those that the server made for the bystander.
func visit(t *testing.T, visitor *tenant, own, foreign request) {
	admin := visitor.keys[access.Admin].Secret
	own.send(t).is(401)
	own.send(t, workspace.Header, "bystander").is(401)
	own.send(t, bearer("wrong")...).is(401)
	lacks(t, "a refusal", own.send(t, bearer(admin, workspace.Header, "bystander")...).is(403).body, "bystander")

	if foreign.url != own.url || !cmp.Equal(foreign.body, own.body) {
		// What the caller wrote may come back, so only marks that it did not write count.
		answer := foreign.send(t, bearer(admin)...)
		if !strings.Contains(fmt.Sprint(foreign.url, foreign.body), "bystander") {
			lacks(t, "the answer for the bystander's ids", answer.body, "bystander")
		}
		lacks(t, "the answer for the bystander's ids", answer.body, payloadMark+" bystander")
	}
	for rank, role := range roles {
		a := own.send(t, bearer(visitor.keys[role].Secret)...)
		if rank < slices.Index(roles, own.role) {
			a.is(403, "needs the role")
			continue
		}
		if a.status/100 != 2 && a.status != refusing[own.id] {
			t.Errorf("%s as %s: %d %.300s\nIt must succeed for the test to show anything. In test/access/fill_test.go, add \"%s.NAME\" to values, or the route to refusing.",
				own, role, a.status, a.body, own.id)
		}
		lacks(t, fmt.Sprint("the answer to ", role), fmt.Sprint(a.header, a.body), "bystander")
		if role == access.Usage {
			lacks(t, "the answer to usage", a.body, payloadMark)
			for _, field := range findingFields {
				lacks(t, "the answer to usage", strings.ReplaceAll(a.body, `"`+field+`":""`, ""), `"`+field+`":"`)
			}
		}
		if !readsOnly(own.route) {
			break // a second time may rightly fail
		}
	}
}
