package text

import (
	"slices"
	"testing"
)

func TestFormsOfAWordAreOneTerm(t *testing.T) {
	for _, forms := range []string{
		"retry retries retried", "validate validation validator validated", "order orders ordered ordering",
		"run runner running ran", "class classes", "status statuses", "parse parser parsers", "query queries",
	} {
		if terms := slices.Compact(Terms(forms)); len(terms) != 1 {
			t.Errorf("%d terms for %q", len(terms), forms)
		}
	}
}
