package planted

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/synapsee/synapsee/internal/analysis"
	"github.com/synapsee/synapsee/internal/analysis/blame"
	"github.com/synapsee/synapsee/internal/testkit/script"
)

// Any line in any place, whole or cut, must give a well-formed record.
func TestShuffledRuns(t *testing.T) {
	keys := slices.Sorted(maps.Keys(Developed.lines))
	for seed := range uint64(400) {
		s := newScene(Developed, rand.New(rand.NewPCG(seed, 0)), true)
		line := func() string {
			text := s.say(pick(s.random, keys)) + pick(s.random, []string{"", "", " ", "\n# ", "```", " ٣ ’", " no"})
			return strings.ToValidUTF8(pick(s.random, []string{text, text, text, text[:s.random.IntN(len(text)+1)], text[s.random.IntN(len(text)+1):], s.on("{id}"), ""}), "")
		}
		s.main.System = line() + line()
		a := s.main.Hear(s.session, line())
		for range 20 {
			switch tool := pick(s.random, []string{s.read, s.write, "", "_"}); s.random.IntN(7) {
			case 0:
				a.Hear(s.session, line())
			case 1:
				a.Call(tool, line(), line())
			case 2:
				a.Fail(tool, line(), line())
			case 3:
				a.Delegate(script.Agent{Name: "other"}, line(), func(w *script.Agent) { w.Reply(line()) })
			default:
				a.Reply(line())
			}
		}
		timeline, err := s.session.Conversation()
		if err != nil {
			t.Fatal(err)
		}
		draft := analysis.Examine(timeline)
		r := draft.Settle()
		if len(r.Dropped) > 0 && r.Dropped["noise"] == 0 || blame.Find(draft.Conversation, r.Findings) == nil {
			t.Errorf("seed %d: dropped %v, or blamed nothing", seed, r.Dropped)
		}
		for _, f := range r.Findings {
			if text := f.Title + f.What + f.Why + f.Fix; f.Title == "" || f.Why == "" || strings.Contains(text, "%!") || !utf8.ValidString(text) {
				t.Errorf("seed %d: %+v", seed, f)
			}
		}
	}
}
