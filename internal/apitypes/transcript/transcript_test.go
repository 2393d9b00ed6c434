package transcript

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
)

func TestRead(t *testing.T) {
	want := []Message{{Role: User, Text: "a\n<b>\u2028", Files: []File{{"log.txt", strings.Repeat("x", 200_000)}}}, {Role: Tool, Tool: "search", Result: "{}"}}
	var out strings.Builder
	if err := Write(&out, apitypes.Session{Name: "270102-swift-falcon"}, want...); err != nil {
		t.Fatal(err)
	}
	file := out.String()
	for name, text := range map[string]string{
		"as written": file, "no last newline": strings.TrimSpace(file), "cut by a crash": file + `{"role":"assist`,
		"saved on Windows": "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n\r\n"),
	} {
		header, got, err := Read(strings.NewReader(text))
		if err != nil || header.Name != "270102-swift-falcon" || !cmp.Equal(got, want) {
			t.Errorf("%s: %v, %q, %d messages", name, err, header.Name, len(got))
		}
	}
	for text, cause := range map[string]string{"": "empty", `{"role":"user"}`: "line 1 is not a session's header", file + "{\n{}\n": "line 4", file + "{}": "no role"} {
		if _, _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
