package citation

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// lookup knows every target but those with "bad" in an id.
func lookup(t Target) string {
	if strings.Contains(t.ID+t.Span, "bad") {
		return "no " + t.Noun()
	}
	return ""
}

func TestCheck(t *testing.T) {
	trace, span := strings.Repeat("a", 32), strings.Repeat("1", 16)
	for text, want := range map[string]string{
		"[a](/sessions/ok), [b](/sessions/bad)":       "[a](/sessions/ok), b (no session)",
		"[a](/records/ok) [b](/records/bad)":          "[a](/records/ok) b (no record)",
		"[a](/traces/bad) [b](/traces/ok?span=bad)":   "a (no trace) b (no span)",
		`[a](/traces/ok?span=1 "title")`:              "[a](/traces/ok?span=1)",
		`[a](/traces/ok?span=bad "title (1)") b`:      "a (no span) b",
		"[a](\n/traces/bad\n'title'\n)\nb":            "a (no trace)\nb",
		"[a](</sessions/ok (1)>) [b](</records/bad>)": "[a](/sessions/ok%20%281%29) b (no record)",
		"[a [0] `]`](/traces/ok?span=bad)":            "a [0] `]` (no span)",
		`[a \] b](/traces/ok "t")`:                    `[a \] b](/traces/ok)`,
		"[a [b](/traces/bad) c](/records/bad)":        "[a b (no trace) c] (no record)",
		"[![a](/x.png)](/sessions/bad)":               "![a](/x.png) (no session)",
		"[](/sessions/ok)":                            "[session](/sessions/ok)",

		"[a][r] [s][] [s]\n\n[r]: /sessions/bad\n[s]: </records/ok>\n  'title'": "a (no session) [s](/records/ok) [s](/records/ok)\n\n\n",

		`[a](\/sessions\/bad) [b](&#47;records&sol;bad)`:     "a (no session) b (no record)",
		"[a](/x/../sessions/bad/) [b](sessions/%62ad#top)":   "a (no session) b (no session)",
		"[a](http://localhost:8080/sessions/ok?workspace=w)": "[a](/sessions/ok)",
		"[a](//localhost:8080/traces/ok?x=1&span=bad)":       "a (no span)",
		"[a](/api/v1/traces/ok/spans/1)":                     "[a](/traces/ok?span=1)",
		"[a](/sessions/ok?span=bad)":                         "[a](/sessions/ok)",
		"<http://h/sessions/bad> and http://h/records/bad.":  "`http://h/sessions/bad` and `http://h/records/bad`.",
		"<http://h/sessions/ok> (http://h/traces/ok?span=1)": "[session](/sessions/ok) ([span](/traces/ok?span=1))",

		"| a |\n|---|\n| [b](/sessions/bad) |":    "| a |\n|---|\n| b (no session) |",
		"> - [a](/sessions/bad)\n> - b":           "> - a (no session)\n> - b",
		"a[^1]\n\n[^1]: [b](/sessions/bad)":       "a[^1]\n\n[^1]: b (no session)",
		"\\`[a](/sessions/bad)`":                  "\\`a (no session)`",
		"`a\n\n[b](/sessions/bad)`":               "`a\n\nb (no session)`",
		"a ``` [b](/sessions/bad)\n\n```":         "a ``` b (no session)\n\n```",
		"http://h/`a [b](/sessions/bad) `":        "http://h/`a [b] (no session) `",
		"trace_id=" + trace + " span_id=" + span:  "[span " + span + "](/traces/" + trace + "?span=" + span + ")",
		"[a](/problems/bad) https://example.com/": "",
		"`[a](/sessions/bad)` ``a`http://h/traces/bad``\n\n~~~\n[a](/sessions/bad)\n~~~\n\n    [a](/records/bad)": "",
	} {
		if want == "" {
			want = text
		}
		if got := Check(text, lookup); got != want {
			t.Errorf("%q gives\n%q, want\n%q", text, got, want)
		}
	}
}

func TestLinksAreThoseInTheCheckedForm(t *testing.T) {
	got := Links("[a [1]](/traces/t?span=s) [b](/traces/t?span=s) `[c](/records/r)` [d](/records/r 'title') [e](/problems/p)")
	if diff := cmp.Diff([]Link{{"a [1]", Target{"trace", "t", "s"}}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestNoMarkupKeepsAnInventedLink(t *testing.T) {
	pieces := []string{
		"[", "[", "]", "](/sessions/bad)", "](/traces/ok?span=bad)", "](/records/ok)", "](</traces/bad> 't')", "(", ")", "!",
		"`", "```", "\\", "\n", "\n\n", "\t", "    ", "> ", "- ", "|", "\n|---|\n", "<a ", ">", "a", "é", "[r]", "[^1]", "[^1]: ",
		"\n\n[r]: /records/bad\n", "http://h/sessions/bad", "http://h/sessions/ok",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text string
		for range 1 + random.IntN(14) {
			text += pieces[random.IntN(len(pieces))]
		}
		checked := Check(text, lookup)
		for _, link := range Links(checked) {
			if lookup(link.Target) != "" {
				t.Fatalf("%q gives %q", text, checked)
			}
		}
	}
}
