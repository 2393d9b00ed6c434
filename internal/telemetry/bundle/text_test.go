package bundle

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// check packs what lies between bars as values, and gives their Text.
func check(t *testing.T, p *textPacker, original []byte) (text []byte) {
	t.Helper()
	values := bytes.Split(original, []byte("|"))
	p.Reset(values[0])
	for _, value := range values {
		p.AddOpaque(value[:len(value)/2])
		p.AddText(value)
	}
	streams := p.Finish()
	var u textUnpacker
	u.Reset(streams, values[0])
	for _, value := range values {
		if half, whole := u.Next(), u.Next(); u.Damaged || !bytes.Equal(whole, value) || !bytes.Equal(half, value[:len(value)/2]) {
			t.Fatalf("%q of %q came back as %q and %q", value, original, half, whole)
		}
		// A search or a scan for secrets must meet every piece whole.
		for piece := range bytes.SplitSeq(value, quote) {
			if !bytes.Contains(original, []byte(`\u`)) && !bytes.Contains(streams.Text, piece) {
				t.Fatalf("the text %q of %q lacks %q", streams.Text, original, piece)
			}
		}
	}
	return streams.Text
}

func TestAnyMixOfRepeatsComesBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{`"`, `"`, "|", "\x00", `":"`, "shipped", "ship", "a sentence that is long enough", "a sentence that is long enough to differ", `\n`, "ü", strings.Repeat(`x"`, 300)}
	var p textPacker
	for range 1000 {
		var original []byte
		for range random.IntN(60) {
			original = append(original, parts[random.IntN(len(parts))]...)
			if n := len(original); n < 2000 && random.IntN(8) == 0 {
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
		original = append(append(original, history...), '|')
	}
	if text := check(t, new(textPacker), original); len(text) > len(history)*8/5 {
		t.Errorf("%d bytes of text for a history of %d", len(text), len(history))
	}
}

func TestEscapedWordsCanBeFound(t *testing.T) {
	for original, want := range map[string][]string{
		`{"a":"one\ntwo"}`:                       {"\x00two\n"},
		`{"a":"{\"b\":\"x\\nyes\"}"}`:            {"\x00yes\n"},
		`{"a":"C:\\temp"}`:                       {"temp"},
		`{"a":"\u8fd4\u91d1 caf\u00e9\nnext"}`:   {"返金 café", "\nnext"},
		`{"a":"{\"b\":\"\\ud83d\\ude00 ok\"}"}`:  {"😀 ok"},
		`{"a":"C:\\users\\tom \u00e9 \ud83d x"}`: {"users", "tom", "é"},
	} {
		text := string(check(t, new(textPacker), []byte(original)))
		for _, words := range want {
			if !strings.Contains(text, words) {
				t.Errorf("the text %q of %s lacks %q", text, original, words)
			}
		}
	}
}

func FuzzPack(f *testing.F) {
	f.Add([]byte(`{"content":"a sentence that is long enough"}|{"content":"a sentence that is long enough","b":"\u00e9\n"}`))
	var p textPacker
	f.Fuzz(func(t *testing.T, original []byte) {
		check(t, &p, original)
		var u textUnpacker
		u.Reset(textStreams{original, original, original, original})
		for range 8 {
			u.Next()
		}
	})
}

func TestRepeatsFarIntoALargeValueComeBack(t *testing.T) {
	var original []byte
	for i := range 2000 {
		original = fmt.Appendf(original, `{"a long enough name for row %d":"and a value that is long enough %d"},`, i/3, i%1000)
	}
	if text := check(t, new(textPacker), original); len(text) > len(original)*3/4 {
		t.Errorf("%d bytes of text", len(text))
	}
}
