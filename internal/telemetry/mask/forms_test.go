package mask_test

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/run/redact"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/mask"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

var (
	secret = regexp.MustCompile(`«([^»]*)»`)
	mark   = regexp.MustCompile(`\[masked:[a-z-]+\]`)
)

// decoded gives an attribute as the decoder stores it. The span holds an earlier text too, whose pieces are not scanned
// again.
func decoded(t *testing.T, earlier, key, text string) (stored string) {
	t.Helper()
	masker, _ := mask.New(mask.Config{})
	builder := bundle.Builder{Masker: redact.New(masker, parsers.Config{})}
	request := eventtest.From{Service: "s"}.Spans(eventtest.Span(1, 1, 0, "n", 0, 1, "earlier", earlier, key, text))
	for e := range event.InRequest(event.Span, "topic", request.Body) {
		builder.Add("w", 0, e)
	}
	builder.Flush(func(b *pb.Bundle) {
		events, err := bundle.Events(b.CloneVT())
		if err != nil {
			t.Fatal(err)
		}
		stored = events[0].Attrs.Get(key).String()
	})
	return stored
}

// TestForms reads one case a line, in which ⏎ is a line break and «» stands around each secret.
func TestForms(t *testing.T) {
	file, err := os.ReadFile("testdata/forms.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(file)) {
		line = strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "⏎", "\n")
		if line == "" || strings.HasPrefix(line, "## ") {
			continue
		}
		text, want := secret.ReplaceAllString(line, "$1"), secret.ReplaceAllString(line, "«»")
		for depth := range 4 {
			got := decoded(t, strings.Map(withoutSigns, text), "input.value", text)
			for range depth {
				var call struct{ Command string }
				if err := json.Unmarshal([]byte(got), &call); err != nil {
					t.Fatalf("JSON broken (%v): %s", err, got)
				}
				got = call.Command
			}
			if got = mark.ReplaceAllString(got, "«»"); got != want {
				t.Errorf("depth %d:\n got %q\nwant %q", depth, got, want)
				break
			}
			wrapped, _ := json.Marshal(map[string]string{"command": text, "description": "Run it -p now"})
			text = string(wrapped)
		}
	}
}

// withoutSigns leaves the pieces between a text's quotes, but for those that join a name to a value.
func withoutSigns(r rune) rune {
	if strings.ContainsRune(":=-,>", r) {
		return '~'
	}
	return r
}

func TestAttributesThroughTheDecoder(t *testing.T) {
	for _, c := range []struct{ key, text, want string }{
		{"DB_PASS", "swordfish", "[masked:password]"},
		{"env.OPENAI_KEY", "a1b2c3d4e5f6g7h8", "[masked:api-key]"},
		{"token", "a1b2c3d4e5f6", "[masked:token]"},
		{"http.request.header.cookie", "id=1", "[masked:cookie]"},
		{"token", "the", "the"},
		{"cache.key", "a1b2c3d4e5f6g7h8", "a1b2c3d4e5f6g7h8"},
	} {
		if got := decoded(t, "", c.key, c.text); got != c.want {
			t.Errorf("%s: got %q, want %q", c.key, got, c.want)
		}
	}
}
