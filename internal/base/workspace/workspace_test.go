package workspace

import (
	"errors"
	"strings"
	"testing"
)

func TestValidate(t *testing.T) {
	for _, name := range []string{"default", "Team_a-1.eu", "7", strings.Repeat("a", 63)} {
		if err := Validate(name); err != nil {
			t.Error(err)
		}
	}
	for _, name := range []string{"", "..", "-a", "a b", "a/b", "a:b", "a'", "{a}", "é", "a\n", strings.Repeat("a", 64)} {
		if err := Validate(name); !errors.Is(err, ErrInvalid) {
			t.Errorf("%q: got %v", name, err)
		}
	}
}
