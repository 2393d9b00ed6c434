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
)

func TestALongAnswerEndsWithItsKey(t *testing.T) {
	t.Parallel()
	var revoked atomic.Bool
	s, err := New(Config{}, Deps{Ready: ops.Checks{}, Authenticate: func(r *http.Request) (access.Caller, error) {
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
