package api

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/testkit/must"
)

func TestALongAnswerEndsWithItsKey(t *testing.T) {
	t.Parallel()
	var revoked atomic.Bool
	tables := must.Get(store.Open(store.Config{URL: "http://never.invalid"})) // it connects on first use
	defer tables.Close()
	s, err := New(Config{}, Deps{Store: tables, Ready: ops.Checks{}, Authenticate: func(r *http.Request) (access.Caller, error) {
		if revoked.Load() {
			return access.Caller{}, workspace.ErrUnauthenticated
		}
		return access.Keyless(r)
	}})
	if err != nil {
		t.Fatal(err)
	}
	ended := false
	rawRoute(s, access.Read, op("GET /endless", "endless", ""), func(ctx context.Context, _ access.Caller, _ *struct{}) (*struct{}, error) {
		revoked.Store(true)
		select {
		case <-ctx.Done():
			ended = true
		case <-time.After(10 * readmitEvery):
		}
		return nil, nil
	})
	s.Handler().ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, prefix+"/endless", nil))
	if !ended {
		t.Error("the answer went on after the key was revoked")
	}
}
