package parsers_test

import (
	"os/exec"
	"testing"

	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parse"
)

func TestAResumeCommandKeepsTheIDOneWord(t *testing.T) {
	if got := parsers.ResumeCommand("claude-code", "0b1c-77"); got != "claude --resume 0b1c-77" {
		t.Errorf("got %q", got)
	}
	for _, id := range []string{"two words", "it's", "$(echo x) `echo y`; echo z", "*", "~", "会話"} {
		line := parsers.ResumeCommand("claude-code", id)
		got, err := exec.Command("sh", "-c", `claude() { printf '<%s>' "$@"; }; `+line).Output()
		if err != nil || string(got) != "<--resume><"+id+">" {
			t.Errorf("%s gives %s, %v", line, got, err)
		}
	}
	for _, id := range []string{"--help", "a\nb", "a\x1b[2K", `a\`} {
		if got := parsers.ResumeCommand("claude-code", id); got != "" {
			t.Errorf("got %q", got)
		}
	}
	if got := parsers.ResumeCommand("langgraph", "a"); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestFileUse(t *testing.T) {
	for call, want := range map[[3]string]parse.FileUse{
		{"claude-code", "Edit", `{"file_path":"a","old_string":"x","new_string":"y"}`}: {Path: "a", Action: "edited", Text: "y", Replaced: "x"},
		{"claude-code", "Write", `{"file_path":"a","content":"x"}`}:                    {Path: "a", Action: "written", Text: "x"},
		{"claude-code", "mcp__fs__read_file", `{"path":"a"}`}:                          {Path: "a", Action: "read", Text: "result"},
		{"langgraph", "save", `{"filename":"a","content":"x"}`}:                        {Path: "a", Action: "written", Text: "x"},
		{"langgraph", "http_get", `{"path":"/orders"}`}:                                {Action: "named"},
	} {
		if got := parsers.FileUse(call[0], call[1], call[2], "result"); got != want {
			t.Errorf("%v: got %+v", call, got)
		}
	}
}
