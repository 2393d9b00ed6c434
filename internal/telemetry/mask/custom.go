package mask

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

const customKind = "custom"

// compile joins the patterns into one, which takes the longest match. It gives nil for none.
func compile(patterns []string) (*regexp.Regexp, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	groups := make([]string, len(patterns))
	for i, pattern := range patterns {
		parsed, err := syntax.Parse(pattern, syntax.Perl)
		if bad, ok := errors.AsType[*syntax.Error](err); ok {
			return nil, fmt.Errorf("number %d is not a regular expression: %s", i+1, bad.Code)
		}
		groups[i] = "(?:" + parsed.String() + ")"
		if regexp.MustCompile(pattern).MatchString("") {
			return nil, fmt.Errorf("number %d matches the empty text: use + where it has *", i+1)
		}
	}
	joined, err := regexp.Compile(strings.Join(groups, "|"))
	if err != nil {
		return nil, errors.New("has too many or too large patterns")
	}
	return joined, nil
}

// maxDepth bounds how often JSON inside a JSON string is opened. Deeper than this, it is plain text.
const maxDepth = 16

// maskCustom applies a user's patterns. They can match anything, so JSON is taken apart for them.
func maskCustom(re *regexp.Regexp, text []byte, depth int, choice Choice) ([]byte, bool) {
	if bytes.IndexByte(text, '"') < 0 && !re.Match(text) {
		return text, false
	}
	if depth < maxDepth && isJSON(text) {
		return maskJSON(re, text, depth, choice)
	}
	out := splice{text: text, choice: choice}
	for from := 0; from < len(text); {
		to, next := nextMark(text, from)
		for _, match := range re.FindAllIndex(text[from:to], -1) {
			if match[0] < match[1] {
				out.mark(finding{start: from + match[0], end: from + match[1], kind: customKind})
			}
		}
		from = next
	}
	return out.result()
}

// nextMark gives the bounds of the first mark from i on, or the end of the text for both.
func nextMark(text []byte, i int) (start, end int) {
	for {
		n := bytes.Index(text[i:], []byte(markOpen))
		if n < 0 {
			return len(text), len(text)
		}
		if length := markLen(text[i+n:]); length > 0 {
			return i + n, i + n + length
		}
		i += n + 1
	}
}

var numberChars = classOf(digits + "+-.eE")

// maskJSON shows the patterns each string, decoded, and each number. A match that runs from a key
// into values, as "ssn":\s*"\d+" does, masks those values.
func maskJSON(re *regexp.Regexp, text []byte, depth int, choice Choice) ([]byte, bool) {
	out := splice{text: text, choice: choice}
	matches := re.FindAllIndex(text, -1)
	lastValue := 0 // where the previous value ended
	reach := 0     // of the matches that began outside a value
	for i := 0; i < len(text); {
		start, isString := i, text[i] == '"'
		switch {
		case isString:
			i = endOfString(text, i+1, text[i:i+1]) + 1
		case digitChars[text[i]] || text[i] == '-':
			i = numberChars.skip(text, i)
		default:
			i++
			continue
		}
		token := text[start:i]
		if isKey := byteAt(text, spaces.skip(text, i)) == ':'; !isKey {
			for ; len(matches) > 0 && matches[0][0] < start; matches = matches[1:] {
				if matches[0][0] >= lastValue {
					reach = matches[0][1]
				}
			}
			lastValue = i
			if reach > start+1 && !isMark(bytes.Trim(token, `"`)) || !isString && re.Match(token) {
				out.mark(finding{start: start, end: i, kind: customKind, quote: []byte{'"'}})
				continue
			}
		}
		if isString {
			if masked, changed := maskCustom(re, unquote(token), depth+1, choice); changed {
				out.replace(start, i, quote(masked))
			}
		}
	}
	return out.result()
}

// unquote takes a valid JSON string.
func unquote(token []byte) []byte {
	if bytes.IndexByte(token, '\\') < 0 {
		return token[1 : len(token)-1]
	}
	var s string
	_ = json.Unmarshal(token, &s)
	return []byte(s)
}

func quote(text []byte) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(string(text)) // a string always encodes
	return bytes.TrimSuffix(b.Bytes(), []byte("\n"))
}
