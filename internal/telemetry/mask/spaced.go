package mask

import (
	"bytes"
	"strings"
)

// spaced reads a value that only blanks part from its name: after a flag, and in SQL, netrc, Dockerfiles and prose.
func (s *scanner) spaced(n name) (finding, bool) {
	text := s.text
	i := nextArgument(text, n.end)
	if i == n.end || n.start < s.judged {
		return finding{}, false
	}
	if n.flag {
		return s.argument(n, i)
	}
	if char, _ := charAt(text, n.end); !blanks[char] || n.alone && n.min > anyValue || n.kind == authorization {
		return finding{}, false
	}
	before, at := wordBefore(text, n.start)
	twoBefore, _ := wordBefore(text, at)
	isPassword := n.alone && n.kind == password
	if hasPrefixFold(text[i:], "is ") {
		return s.argument(n.atLeast(shortValue), i+len("is "))
	}
	if isPassword && hasPrefixFold(text[i:], "for ") && isOneOf(before, []string{"set"}) { // MySQL's, for a user
		near := text[i:min(len(text), i+maxGap)]
		if equals := bytes.IndexByte(near, '='); equals >= 0 {
			return s.sqlString(blanks.skip(text, i+equals+1))
		}
	}
	quote := quoteAt(text, stringStart(text, i))
	if isPassword && quote != nil && (n.env || quote[len(quote)-1] != '"') {
		return s.argument(n, stringStart(text, i))
	}
	near := text[:min(len(text), i+2*maxName)]
	end := argumentChars.skipEscaped(near, i)
	isLast := endsLine(near, end)
	isNetrc := isPassword && (string(twoBefore) == "login" || string(twoBefore) == "machine") &&
		(isLast || hasPrefixFold(text[end:], " login ") || hasPrefixFold(text[end:], " machine "))
	isDirective := isLast &&
		(string(before) == "ENV" || isOneOf(text[n.start:n.end], directives) && startsLine(text, n.start))
	if isNetrc || isDirective {
		return s.argument(n.asVariable(), i)
	}
	return s.argument(n.atLeast(shortValue), i)
}

// directives take a password in the files of Redis and OpenLDAP.
var directives = strings.Fields("requirepass masterauth rootpw bindpw")

// identified reads SQL's IDENTIFIED BY 'value' and IDENTIFIED WITH plugin BY 'value', from the end of its first word.
func (s *scanner) identified(i int) (finding, bool) {
	text := s.text
	isUpper := text[i-2] == 'D'
	followsUser := byteAt(text, i-len("' identified ")) == '\''
	if hasPrefixFold(text[i:], "with ") {
		i += len("with ")
		i += len(quoteAt(text, i))
		if s.loose && byteAt(text, i-1) == '"' {
			return finding{}, true
		}
		i = wordChars.skip(text, i)
		i = blanks.skip(text, i+len(quoteAt(text, i)))
	}
	if !hasPrefixFold(text[i:], "by ") || i < s.judged {
		return finding{}, false
	}
	i = blanks.skip(text, i+len("by "))
	switch {
	case s.loose:
		return finding{}, isUpper || quoteAt(text, i) != nil
	case isUpper && quoteAt(text, i) == nil: // Oracle needs no quotes
		return s.argument(name{kind: password}, i)
	case !isUpper && !followsUser && !looksSecret(firstWord(text[i+len(quoteAt(text, i)):]), shortValue):
		return finding{}, false // prose
	}
	return s.sqlString(i)
}

func (s *scanner) sqlString(i int) (finding, bool) {
	if quoteAt(s.text, i) == nil {
		return finding{}, false
	}
	return s.argument(name{kind: password}, i)
}
