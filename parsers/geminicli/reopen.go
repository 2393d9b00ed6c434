package geminicli

import (
	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/parsers/parse"
)

// ResumeCommand works on the machine, and in the folder, where the session ran.
func (Parser) ResumeCommand(session string) []string { return []string{"gemini", "--resume", session} }

// FileUse reads the tool that edits. The arguments of read_file and write_file are the customary ones.
func (Parser) FileUse(tool, arguments, _ string) parse.FileUse {
	if tool != "replace" {
		return parse.FileUse{}
	}
	given := func(name string) string { return gjson.Get(arguments, name).Str }
	return parse.FileUse{
		Path: given("file_path"), Action: parse.FileEdited, Text: given("new_string"), Replaced: given("old_string"),
	}
}
