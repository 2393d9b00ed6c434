package parse

import (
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
