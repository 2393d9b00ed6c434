package codex

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/parsers/parse"
)

// ResumeCommand works on the machine where the session ran.
func (Parser) ResumeCommand(session string) []string { return []string{"codex", "resume", session} }

// FileUse gives the first file of a patch. Codex reads files with shell commands.
func (Parser) FileUse(tool, arguments, _ string) (use parse.FileUse) {
	if tool != "apply_patch" {
		return use
	}
	var added, removed strings.Builder
	for line := range strings.Lines(cmp.Or(gjson.Get(arguments, "input").Str, arguments)) {
		action, path, isHeading := strings.Cut(line, " File: ")
		isHeading = isHeading && strings.HasPrefix(action, "*** ")
		if isHeading && use.Path != "" {
			break
		}
		switch {
		case isHeading:
			use.Path, use.Action = strings.TrimSpace(path), parse.FileEdited
			if action == "*** Add" {
				use.Action = parse.FileWritten
			}
		case line[0] == '+':
			added.WriteString(line[1:])
		case line[0] == '-':
			removed.WriteString(line[1:])
		}
	}
	use.Text, use.Replaced = added.String(), removed.String()
	return use
}
