package heart

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/client/apiclient"
)

// apiOfStatuses answers a path with the status that it ends in, and any other with success.
type apiOfStatuses struct{}

func (apiOfStatuses) Do(_ context.Context, _, path string, _, _ any) error {
	for _, status := range []int{http.StatusNotFound, http.StatusServiceUnavailable} {
		if strings.HasSuffix(path, fmt.Sprint(status)) {
			return &apiclient.Problem{Status: status}
		}
	}
	return nil
}

func TestALinkThatWasNotCheckedIsText(t *testing.T) {
	got := checkCitations(t.Context(), apiOfStatuses{}, "[a](/records/404) [b](/records/503)")
	if want := "a (cites a record that does not exist) b (cites a record that could not be checked)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	var many string
	for i := range maxCitations + 3 {
		many += fmt.Sprintf("[a](/sessions/%d) ", i)
	}
	got = checkCitations(t.Context(), apiOfStatuses{}, many)
	if strings.Count(got, "](") != maxCitations || strings.Count(got, "not checked") != 3 {
		t.Errorf("past the bound: %s", got)
	}
}
