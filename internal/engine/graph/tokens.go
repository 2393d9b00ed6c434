package graph

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	cypherToken = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "\\$?`[^`]*`" +
		`|\$?[\pL\pN_]+|\.\.|[!-~]`)
	isWord = regexp.MustCompile(`^[\pL\pN_]+$`).MatchString

	separators = map[string]bool{",": true, "|": true, "where": true}
	closers    = map[string]bool{")": true, "]": true, "}": true}
	// keywords are those that the checks of a query go by.
	keywords = map[string]bool{"as": true, "where": true, "return": true, "limit": true, "union": true}
)

// tokenize splits Cypher, and also gives where each token ends. Comments are dropped, and all but parameters is put
// in lower case. A name has backticks only if it needs them or is spelled like a keyword.
func tokenize(cypher string) (tokens []string, ends []int) {
	previous := ""
	for _, span := range cypherToken.FindAllStringIndex(cypher, -1) {
		token := strings.ToLower(cypher[span[0]:span[1]])
		switch name := strings.Trim(token, "`"); {
		case strings.HasPrefix(token, "//") || strings.HasPrefix(token, "/*"):
			continue
		case token[0] == '$':
			token = strings.ReplaceAll(cypher[span[0]:span[1]], "`", "")
		case keywords[name] && (name != token || previous == "." || previous == "as"):
			token = "`" + name + "`"
		case isWord(name):
			token = name
		}
		tokens, ends, previous = append(tokens, token), append(ends, span[1]), token
	}
	return tokens, ends
}

func depthChange(token string) int {
	switch {
	case token == "(" || token == "[" || token == "{":
		return 1
	case closers[token]:
		return -1
	}
	return 0
}

// numberOf gives the value of a whole number, or of a parameter that is a number.
func numberOf(token string, parameters params) (float64, bool) {
	if name, isParameter := strings.CutPrefix(token, "$"); isParameter {
		number, err := strconv.ParseFloat(string(must(appendValue(nil, parameters[name], 0))), 64)
		return number, err == nil
	}
	number, err := strconv.ParseUint(token, 0, 63)
	return float64(number), err == nil
}
