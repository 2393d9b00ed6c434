package api_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/details"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/kafkatest"
	"github.com/synapsee/synapsee/internal/testkit/must"
)

// A short page is found among a few candidates, and a long one among all sessions.
func TestAShortPageIsTheStartOfALongOne(t *testing.T) {
	t.Parallel()
	f, random := newFixture(t), rand.New(rand.NewPCG(7, 8))
	must.Succeed(f.deps.Store.Conn().Exec(t.Context(), "SYSTEM STOP MERGES units")) // outdated rows must stay
	for revision := range uint64(2) {
		var units []store.UnitSummary
		for n := range 600 {
			if revision == 1 && n%50 > 0 {
				continue
			}
			u := unit(n, fmt.Sprint("s", random.IntN(250)), time.Duration(random.IntN(3000))*time.Minute, func(s *resolve.Summary) {
				fresh := random.Int64N(100_000)
				if revision == 0 && n%50 == 0 {
					fresh *= 100
				}
				spends("", []string{"red", "blue", "blue"}[random.IntN(3)], "gpt-4o", fresh)(s)
				s.Service = []string{"shop", "bank"}[random.IntN(2)]
			})
			u.Revision = revision + 1
			units = append(units, u)
		}
		f.summarize(units...)
	}
	all := get[sessionList](f, "/sessions?limit=1000").Items
	slices.SortStableFunc(all, func(a, b apitypes.Session) int { return cmp.Compare(tokensOf(b), tokensOf(a)) })
	f.lists(map[string]string{"sort=-tokens&limit=9": ids(all[:9])})

	for _, sort := range []string{"-started", "-tokens", "-cost_usd", "-duration_ms"} {
		for _, filter := range []string{"", "service=bank", "attribute=team.name=red&from=2027-01-02", "q=s1&min_tokens=90000"} {
			query := "sort=" + sort + "&" + filter
			long := get[sessionList](f, "/sessions?limit=1000&"+query).Items
			f.lists(map[string]string{query + "&limit=1": ids(long[:1]), query + "&limit=9": ids(long[:9])})
		}
	}
}

func TestABusyWorkspaceIsFollowedAfterARequest(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	sendMany := func(from int) {
		var requests []otlp.Request
		for n := from; n < from+400; n++ {
			requests = append(requests, labelled(n, fmt.Sprint("s", n), "Hello", nil))
		}
		f.send(requests...)
	}
	index := details.NewIndex(sessions.Loader{Store: f.deps.Store}, nil)
	sendMany(1)
	must.Succeed(index.CatchUp(t.Context(), f.workspace, time.Minute, f.deps.Kafka.CatchUp))
	if index.IsFollowed(f.workspace) {
		t.Error("requests need not wait, though nothing follows")
	}
	sendMany(401)

	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	var following sync.WaitGroup
	defer following.Wait()
	defer stop()
	following.Go(func() { index.Follow(ctx, f.deps.Kafka.CatchUp) })
	kafkatest.Eventually(t, "the new sessions are read", func() bool {
		return must.Get(store.Column[uint64](t.Context(), f.deps.Store, "SELECT uniqExact(session) FROM unit_details"))[0] == 800
	})
	time.Sleep(100 * time.Millisecond)
	kafkatest.Eventually(t, "requests wait again once the ingest is over", func() bool { return !index.IsFollowed(f.workspace) })
}
