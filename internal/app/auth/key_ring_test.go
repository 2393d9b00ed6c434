package auth_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/auth"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

// rig is a ring whose queries are counted.
type rig struct {
	*auth.KeyRing
	table   auth.KeyTable
	queries atomic.Int64
}

var acme = access.Caller{Workspace: "acme"}

func newRig(t testing.TB) *rig {
	r, address := &rig{}, must.Get(url.Parse(stacktest.ClickHouse(t)))
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address.Host})
	counter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.queries.Add(1)
		// Or the server closes the request under the proxy once the answer begins.
		must.Get(0, http.NewResponseController(w).EnableFullDuplex())
		forward.ServeHTTP(w, request)
	}))
	t.Cleanup(counter.Close)
	address.Host = counter.Listener.Addr().String()
	r.table.Store = must.Get(store.Open(store.Config{URL: address.String()}))
	t.Cleanup(func() { r.table.Store.Close() })
	must.Get(0, r.table.Store.Migrate(t.Context()))
	r.KeyRing = must.Get(auth.NewKeyRing(t.Context(), r.table, slog.Default()))
	var running sync.WaitGroup
	running.Go(func() { must.Get(0, r.Run(t.Context())) })
	t.Cleanup(running.Wait)
	return r
}

func (r *rig) create(ctx context.Context) apitypes.NewKey {
	return must.Get(r.table.Create(ctx, acme, apitypes.KeySpec{Name: "test", Role: access.Ingest}))
}

func TestAKeyWorksFromTheMomentItIsMade(t *testing.T) {
	r := newRig(t)
	for range 3 {
		key := r.create(t.Context())
		if name, err := r.Sender(t.Context(), "Bearer "+key.Secret, ""); name != "acme" || err != nil {
			t.Errorf("got %q, %v", name, err)
		}
		var stored string
		must.Get(0, r.table.Store.Conn().QueryRow(t.Context(), "SELECT toString((SELECT groupArray(tuple(*)) FROM api_keys)) || toString((SELECT groupArray(tuple(*)) FROM audit_log))").Scan(&stored))
		if !strings.Contains(stored, key.Hash) || strings.Contains(stored, key.Secret[5:]) {
			t.Errorf("the store holds %s", stored)
		}
	}
}

func TestAKeyMayBeThePasswordOfBasicAuthentication(t *testing.T) {
	r := newRig(t)
	key := r.create(t.Context())
	basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
	for _, header := range []string{
		basic("pk-lf-1:" + key.Secret), basic(":" + key.Secret), strings.Replace(basic("a:"+key.Secret), " ", "%20", 1),
	} {
		if name, err := r.Sender(t.Context(), header, ""); name != "acme" || err != nil {
			t.Errorf("%s: got %q, %v", header, name, err)
		}
	}
	for _, header := range []string{basic("pk-lf-1:sk-lf-2"), basic(key.Secret + ":"), "Basic " + key.Secret, "Basic"} {
		if _, err := r.Sender(t.Context(), header, ""); !errors.Is(err, workspace.ErrUnauthenticated) {
			t.Errorf("%s: got %v", header, err)
		}
	}
}

func TestQueriesDoNotGrowWithRequests(t *testing.T) {
	r := newRig(t)
	key := r.create(t.Context())
	before, begun := r.queries.Load(), time.Now()
	var senders sync.WaitGroup
	for i := range 2000 {
		senders.Go(func() {
			_, wrong := r.Sender(t.Context(), fmt.Sprint("Bearer synk_", i), "")
			if _, right := r.Sender(t.Context(), "Bearer "+key.Secret, ""); right != nil || !errors.Is(wrong, workspace.ErrUnauthenticated) {
				t.Errorf("a right key gave %v, and a wrong one %v", right, wrong)
			}
		})
	}
	senders.Wait()
	if got, most := r.queries.Load()-before, 3+int64(5*time.Since(begun).Seconds()); got > most {
		t.Errorf("%d queries, want at most %d", got, most)
	}
}

func TestAStoreThatGoesBackOpensNothing(t *testing.T) {
	r := newRig(t)
	ctx, conn := t.Context(), r.table.Store.Conn()
	key := r.create(ctx)
	must.Get(0, conn.Exec(ctx, "CREATE TABLE earlier ENGINE = Memory AS SELECT * FROM api_keys"))
	must.Get(r.table.Revoke(ctx, acme, key.ID))
	for _, change := range []string{"SELECT 1", "TRUNCATE TABLE api_keys", "INSERT INTO api_keys SELECT * FROM earlier"} {
		must.Get(0, errors.Join(conn.Exec(ctx, change), r.Refresh(ctx)))
		for _, header := range []string{"", "Bearer " + key.Secret} {
			if _, err := r.Sender(ctx, header, ""); !errors.Is(err, workspace.ErrUnauthenticated) {
				t.Errorf("after %s, %.7q gave %v", change, header, err)
			}
		}
	}
}

func BenchmarkSender(b *testing.B) {
	r := newRig(b)
	header := "Bearer " + r.create(b.Context()).Secret
	must.Get(0, r.Refresh(b.Context()))
	b.ReportAllocs()
	for b.Loop() {
		must.Get(r.Sender(b.Context(), header, ""))
	}
}
