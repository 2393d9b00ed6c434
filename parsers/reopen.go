package parsers

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/parsers/parse"
)

// Reopener is a Parser whose runtime can go on with a session, and has file tools of its own. Being one is optional.
type Reopener interface {
	// ResumeCommand gives the program and its arguments, or nil.
	ResumeCommand(session string) []string
	// FileUse gives the zero value for a call that it knows no file of.
	FileUse(tool, arguments, result string) parse.FileUse
}

func reopener(runtime string) (r Reopener) {
	for _, p := range Builtin() {
		if p.Name() == runtime {
			r, _ = p.(Reopener)
		}
	}
	return r
}

var (
	plainWord = regexp.MustCompile(`^[\w./:-]+$`)
	// Shells and terminals do not agree on these, even within quotes.
	unquotable = regexp.MustCompile(`[\\\pC]`)
)

// ResumeCommand gives a line for a POSIX shell that resumes a session, or "" if there is none that is safe to paste.
func ResumeCommand(runtime, session string) string {
	r := reopener(runtime)
	if r == nil || unquotable.MatchString(session) || strings.HasPrefix(session, "-") {
		return ""
	}
	words := slices.Clone(r.ResumeCommand(session))
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// FileUse tells which file a tool call dealt with, if any. Tools that the runtime does not know are read by their
// customary arguments.
func FileUse(runtime, tool, arguments, result string) (use parse.FileUse) {
	if r := reopener(runtime); r != nil {
		use = r.FileUse(tool, arguments, result)
		if use.Path != "" {
			return use
		}
	}
	given, name := gjson.Parse(arguments), strings.ToLower(tool)
	use = parse.FileUse{
		Action: parse.FileNamed, Path: parse.Field(given, "file_path", "filePath", "filepath", "filename", "file_name").Str,
	}
	// A bare path may as well be a folder's or a URL's.
	if use.Path == "" && strings.Contains(name, "file") {
		use.Path = parse.Field(given, "path", "file").Str
	}
	if content := parse.Field(given, "content", "contents"); content.Type == gjson.String {
		use.Action, use.Text = parse.FileWritten, content.Str
	} else if strings.Contains(name, "read") {
		use.Action, use.Text = parse.FileRead, parse.Unquote(result)
	}
	return use
}
