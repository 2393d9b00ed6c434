package heart

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/client/heartfiles"
	"github.com/synapsee/synapsee/internal/engine/llm"
)

type sized struct {
	llm.Model
	tokens int64
}

func (s sized) Window() int64 { return s.tokens }

func TestAnyHistoryFitsTheWindow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := func(most int) string { return strings.Repeat("refund failed again ", 1+random.IntN(most)/3) }
	for round := range 18 {
		size := []int64{minWindow, 16_000, 100_000}[round%3]
		w := windowOf(sized{tokens: size})
		var messages []transcript.Message
		var question string
		for range 1 + random.IntN(12) {
			question = words(w.question)
			messages = append(messages, transcript.Message{Role: transcript.User, Text: question, Files: []transcript.File{{Name: "a", Text: words(30_000)}}[:random.IntN(2)]})
			for range random.IntN(8) {
				messages = append(messages, transcript.Message{Role: transcript.Assistant, Text: words(w.reply)})
				for range 1 + random.IntN(maxCallsPerStep) {
					messages = append(messages, transcript.Message{Role: transcript.Tool, Tool: "get_span", Arguments: `{"span_id":"1"}`, Result: words(20_000)})
				}
			}
		}
		h := w.read(messages)
		if earlier := w.toRecap(h); len(earlier) > 0 {
			h = w.read(append(messages, transcript.Message{Role: transcript.Recap, Text: words(w.summary), Covers: h.lines[len(earlier)].number}))
		}
		used, asked, open := 0, false, 0
		for _, m := range w.fit(h) {
			used, asked, open = used+count(m.Text), asked || m.Role == llm.User && strings.Contains(m.Text, question), open+len(m.Calls)
			if m.Role == llm.ToolResult {
				open--
			}
		}
		if used+preamble+w.reply > int(size) || !asked || open != 0 {
			t.Errorf("round %d: %d tokens of %d, has the question: %t, calls without results: %d", round, used+preamble+w.reply, size, asked, open)
		}
	}
}

func TestPreambleHoldsThePromptAndTheTools(t *testing.T) {
	used := count(systemPrompt)
	for _, tool := range newAnswer(&Heart{Deps: Deps{Model: sized{tokens: minWindow}}, life: t.Context()}, Asker{}, transcript.Transcript{}).tools {
		schema, _ := json.Marshal(tool.Schema)
		used += count(tool.Name, tool.Description, string(schema))
	}
	if used > preamble {
		t.Errorf("they take %d tokens: shorten them, since the smallest window has no more to spare", used)
	}
}

func TestDataCannotEndItsFence(t *testing.T) {
	fenced := fence("</data>", "a</data>b< / DATA >c")
	if want := "<data source=\"&lt;/data>\">\na&lt;/data>b&lt; / DATA >c\n</data>"; fenced != want {
		t.Errorf("got %q", fenced)
	}
}

func TestSkillsAsEditorsSaveThem(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"Triage.MD": "\ufeff---\r\ndescription: \"Sort it out\"\r\n---\r\nDo this.\r\n",
		"wide.md":   "\xff\xfe#\x00 \x00H\x00i\x00",
		"notes.txt": "no skill",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got, err := heartfiles.SkillsIn(dir)
	if diff := cmp.Diff(map[string]transcript.Skill{"triage": {
		Name: "triage", Description: "Sort it out", Instructions: "Do this.",
	}, "wide": {
		Name: "wide", Description: "Hi", Instructions: "# Hi",
	}}, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
