package claudecode

import (
	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/parsers/parse"
)

// ResumeCommand works on the machine, and in the folder, where the session ran.
func (Parser) ResumeCommand(session string) []string { return []string{"claude", "--resume", session} }

// FileUse reads the built-in tools.
func (Parser) FileUse(tool, arguments, result string) parse.FileUse {
	given := func(name string) string { return gjson.Get(arguments, name).Str }
	switch tool {
	case "Read":
		return parse.FileUse{Path: given("file_path"), Action: parse.FileRead, Text: result}
	case "Write":
		return parse.FileUse{Path: given("file_path"), Action: parse.FileWritten, Text: given("content")}
	case "Edit", "MultiEdit":
		return parse.FileUse{
			Path: given("file_path"), Action: parse.FileEdited, Text: given("new_string"), Replaced: given("old_string"),
		}
	case "NotebookEdit":
		return parse.FileUse{Path: given("notebook_path"), Action: parse.FileEdited, Text: given("new_source")}
	}
	return parse.FileUse{}
}
