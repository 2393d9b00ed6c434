package upgrade_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// report lists the ways in which today's binary departs from the release.
type report []string

func (r *report) add(where, format string, args ...any) {
	*r = append(*r, where+": "+fmt.Sprintf(format, args...))
}

func (r report) err() error {
	if len(r) == 0 {
		return nil
	}
	lines := slices.Sorted(slices.Values(r))
	return errors.New("\n" + strings.Join(lines[:min(len(lines), 60)], "\n"))
}

// expect fails unless the report has some text, or is empty if that is.
func (r report) expect(t *testing.T, text string) {
	t.Helper()
	if text == "" {
		check(t, r.err())
	} else if !strings.Contains(strings.Join(r, "\n"), text) {
		t.Fatalf("the report lacks %q: %v", text, r.err())
	}
}
