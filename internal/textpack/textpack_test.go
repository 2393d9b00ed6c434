package textpack

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
)

// pack treats what lies between zero bytes as values.
func pack(p *Packer, original []byte) (layout, text []byte) {
	p.Begin(original)
	start := 0
	for value := range bytes.SplitSeq(original, []byte{0}) {
		p.Text(start, start+len(value))
		start += len(value) + 1
	}
	return p.Finish()
}

func check(t *testing.T, p *Packer, original []byte) (text []byte) {
	t.Helper()
	layout, text := pack(p, original)
	if got, err := Unpack(nil, layout, text); err != nil || !bytes.Equal(got, original) {
		t.Fatalf("%q came back as %q, %v", original, got, err)
	}
	// A search or a scan for secrets must meet every piece whole.
	for piece := range bytes.FieldsFuncSeq(original, func(r rune) bool { return r == '"' || r == 0 }) {
		if hasWord(piece) && !bytes.Contains(original, []byte(`\u`)) && !bytes.Contains(text, piece) {
			t.Fatalf("the text %q of %q lacks %q", text, original, piece)
		}
	}
	return text
}

func TestAnyMixOfRepeatsComesBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{`"`, `"`, "\x00", `":"`, "shipped", "ship", "a sentence that is long enough", "a sentence that is long enough to differ", `\n`, "ü", strings.Repeat("x", 300)}
	var p Packer
	for range 3000 {
		var original []byte
		for range random.IntN(60) {
			original = append(original, parts[random.IntN(len(parts))]...)
			if n := len(original); random.IntN(8) == 0 {
				original = append(original, original[random.IntN(n):]...)
			}
		}
		check(t, &p, original)
	}
}

func TestAGrowingHistoryIsKeptOnce(t *testing.T) {
	var original, history []byte
	for i := range 50 {
		history = append(history, `{"role":"assistant","content":"message number `+strings.Repeat("i", i)+`."},`...)
		original = append(append(original, history...), 0)
	}
	if text := check(t, new(Packer), original); len(text) > len(history)*11/10 {
		t.Errorf("%d bytes of text for a history of %d", len(text), len(history))
	}
}

func TestEscapedWordsCanBeFound(t *testing.T) {
	for original, want := range map[string][]string{
		`{"a":"one\ntwo"}`:                       {"\ntwo\n"},
		`{"a":"{\"b\":\"x\\nyes\"}"}`:            {"\nyes\n"},
		`{"a":"C:\\temp"}`:                       {"temp"},
		`{"a":"\u8fd4\u91d1 caf\u00e9\nnext"}`:   {"返金 café", "\nnext"},
		`{"a":"{\"b\":\"\\ud83d\\ude00 ok\"}"}`:  {"😀 ok"},
		`{"a":"C:\\users\\tom \u00e9 \ud83d x"}`: {"users", "tom", "é"},
	} {
		text := string(check(t, new(Packer), []byte(original)))
		for _, words := range want {
			if !strings.Contains(text, words) {
				t.Errorf("the text %q of %s lacks %q", text, original, words)
			}
		}
	}
}

func FuzzPack(f *testing.F) {
	f.Add([]byte(`{"content":"a sentence that is long enough"}` + "\x00" + `{"content":"a sentence that is long enough","b":"\u00e9\n"}`))
	var p Packer
	f.Fuzz(func(t *testing.T, original []byte) {
		check(t, &p, original)
		if len(original) > 0 && original[0] < 0x80 { // a short claimed length, so that no run takes much memory
			_, _ = Unpack(nil, original, original)
		}
	})
}
