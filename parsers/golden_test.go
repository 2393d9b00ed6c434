package parsers_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

var update = flag.Bool("update", false, "rewrite each case's want.txt")

// declinedLine is left out of want.txt, so that a new parser changes no other parser's cases.
var declinedLine = regexp.MustCompile(`(?m)^ +\S+ declined: .*\n`)

func TestGolden(t *testing.T) {
	for _, c := range parsertest.All(t) {
		t.Run(c.Name, func(t *testing.T) {
			got := parsertest.Outline(t, c.Requests(t)...)
			if truth := c.Truth(t); truth != nil {
				sessions := map[string]apitypes.Figures{}
				for _, s := range got.Sessions {
					sessions[s.ID] = s.Figures
				}
				truth.Check(t, sessions)
			}
			c.CheckExpected(t)
			text := declinedLine.ReplaceAllString(got.Text(false), "")
			path := filepath.Join(c.Dir, "want.txt")
			if *update {
				if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatalf("%v: write it with go test ./parsers -update, then read it", err)
			}
			if diff := cmp.Diff(string(want), text); diff != "" {
				t.Errorf("against want.txt (-want +got):\n%s", diff)
			}
		})
	}
}
