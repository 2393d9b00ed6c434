package api_test

import (
	"testing"

	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/services/api"
)

func TestSetupNamesOnlyAnAddressThatTakesOTLP(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, c := range []struct {
		configured string
		takesOTLP  bool
		want       string
	}{{"", false, ""}, {"", true, "/"}, {"https://otlp.example.com", true, "https://otlp.example.com"}} {
		f.deps.TakesOTLP = c.takesOTLP
		f.handler = must.Get(api.New(api.Config{OTLPURL: c.configured}, f.deps)).Handler()
		if got := get[api.Setup](f, "/setup").OTLPURL; got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
