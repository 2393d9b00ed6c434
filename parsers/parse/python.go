package parse

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

// PythonString is a regular expression with one group, which matches the repr of a Python string.
const PythonString = `('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")`

// UnquotePython reads what PythonString matches. Python's escapes are among Go's.
func UnquotePython(repr string) string {
	var text strings.Builder
	for rest := repr[1 : len(repr)-1]; rest != ""; {
		c, _, tail, err := strconv.UnquoteChar(rest, repr[0])
		if err != nil {
			return repr
		}
		text.WriteRune(c)
		rest = tail
	}
	return text.String()
}

var pythonLiteral = regexp.MustCompile(PythonString + `|\b(None|True|False)\b`)

// PythonAsJSON rewrites the repr of a dict or a list of plain values. It leaves any other text as it is.
func PythonAsJSON(repr string) string {
	if !strings.HasPrefix(repr, "{") && !strings.HasPrefix(repr, "[") {
		return repr
	}
	return pythonLiteral.ReplaceAllStringFunc(repr, func(literal string) string {
		switch literal {
		case "None":
			return "null"
		case "True", "False":
			return strings.ToLower(literal)
		}
		quoted, _ := json.Marshal(UnquotePython(literal)) // strings always marshal
		return string(quoted)
	})
}
