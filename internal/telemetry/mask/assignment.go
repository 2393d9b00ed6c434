package mask

import (
	"bytes"
	"strings"
)

// named reads what follows the word of a secret's name, which starts at i. end and known are nameEnd's.
func (s *scanner) named(r *rule, i, end int, known bool) (finding, bool) {
	text := s.text
	n, ok := s.readName(r, i, end, known)
	if !ok || i < s.judged || n.min > anyValue && oneOf(byteAt(text, end), ")]") {
		return finding{}, false
	}
	if s.loose {
		return finding{}, s.mayHaveValue(n) || string(text[i:end]) == "Secret" // a manifest's kind
	}
	if string(text[n.start:n.end]) == "Secret" && hasSuffixFold(text[:kindEnd(text, i)], "kind") {
		s.kubernetesSecret(kindEnd(text, i)-len("kind"), n.end)
		return finding{}, false
	}
	if n.isBareKey() && quoteAt(text, n.end) != nil {
		return finding{}, false
	}
	if f, found := s.assignment(n, false); found {
		return f, true
	}
	if f, found := s.element(n); found {
		return f, true
	}
	if f, found := s.call(n); found {
		return f, true
	}
	s.pair(n)
	return s.spaced(n)
}

// kindEnd gives the end of the label whose value starts at i.
func kindEnd(text []byte, i int) int {
	from := max(0, i-maxName)
	return from + labelJoints.skipBack(text[from:], i-from)
}

// mayHaveValue is the loose check of a name. One everyday word needs a sign that a value follows.
func (s *scanner) mayHaveValue(n name) bool {
	text := s.text
	if !n.alone || n.flag || n.min == anyValue || !lowerChars.any(text[max(n.start, n.end-3):n.end]) {
		return true
	}
	if quoteAt(text, n.end) != nil {
		return !n.isBareKey()
	}
	char, next := charAt(text, n.end)
	if char < ' ' && !oneOf(char, "\x00\t\r\n") { // the end of an attribute's key
		return !n.isBareKey()
	}
	if char == '=' && n.kind == password {
		return true
	}
	if char != '>' {
		next = operatorEnd(text, blanks.skipEscaped(text, n.end))
	}
	if next < 0 {
		return false
	}
	next = blanks.skipEscaped(text, next)
	// Only the value's length counts, since what follows it may be another piece.
	value := text[next:]
	return quoteAt(text, stringStart(text, next)) != nil || oneOf(byteAt(text, next), "|>({`") || n.kind == cookie ||
		schemeLen(value) > 0 || len(firstWord(value)) >= n.min
}

// operatorEnd gives the end of the sign of an assignment at i, or -1.
func operatorEnd(text []byte, i int) int {
	char, next := charAt(text, i)
	second, end := charAt(text, next)
	switch {
	case second == '=' && (char == ':' || char == '?'), char == '=' && second == '>':
		return end
	case char == ':' || char == '=':
		return next
	}
	return -1
}

// stringStart skips the letter that Python and SQL may put before a quote.
func stringStart(text []byte, i int) int {
	if oneOf(byteAt(text, i), "bruNE@") && byteAt(text, i+1) == '\'' ||
		oneOf(byteAt(text, i), "br@") && quoteAt(text, i+1) != nil && !endsValue(text, i+1+len(quoteAt(text, i+1))) {
		return i + 1
	}
	return i
}

var typeNames = strings.Fields("str string secretstr")

// assignment reads "name": "value", name = 'value', NAME=value or name: value. inData says that it is no code.
func (s *scanner) assignment(n name, inData bool) (finding, bool) {
	text := s.text
	nameQuote := quoteAt(text, n.end)
	i := n.end + len(nameQuote)
	if len(nameQuote) > 0 && byteAt(text, i) == ']' {
		i++
	}
	operator := blanks.skipEscaped(text, i)
	after := operatorEnd(text, operator)
	if after < 0 {
		return finding{}, false
	}
	value := blanks.skipEscaped(text, after)
	near := text[:min(len(text), value+maxName)]
	if end := alnum.skip(near, value); n.min == anyValue && isOneOf(text[value:end], typeNames) &&
		hasPrefixFold(text[end:], " = ") {
		value = end + len(" = ")
	}
	tight := operator == i && value == after && text[operator] != ':'
	if tight && n.kind == password && n.min == shortValue { // Pwd=, of a connection string
		n.min = anyValue
	}
	if tight || text[operator] == ':' && !n.alone {
		n = n.asVariable()
	}
	if nameQuote == nil || !hasSuffixFold(text[:n.end], "pass") { // in JSON that is mostly a test's result
		n = n.asSetting()
	}
	value = stringStart(text, value)
	if quote := quoteAt(text, value); quote != nil {
		if third := value + 2*len(quote); bytes.Equal(quoteAt(text, value+len(quote)), quote) &&
			bytes.Equal(quoteAt(text, third), quote) {
			value = third
		}
		return s.quotedValue(n, value+len(quote), quote, bytes.Equal(quote, nameQuote))
	}
	if f, found := s.enclosed(n, value); found {
		return f, true
	}
	if len(nameQuote) > 0 {
		end := digitChars.skip(text, value)
		isNumber := n.min == anyValue && text[operator] == ':' && end-value >= 4 && !dotted[byteAt(text, end)]
		return finding{start: value, end: end, kind: n.kind, quote: nameQuote}, isNumber
	}
	if n.alone && n.env && n.min > anyValue && n.kind == password { // PASS: starts a line of a test's report
		return finding{}, false
	}
	if char, next := charAt(text, value); text[operator] == ':' && (char == '|' || char == '>') { // a block of YAML
		if byteAt(text, next) == '-' {
			next++
		}
		if line := lineBreakEnd(text, next); line >= 0 {
			value = indentEnd(text, line)
		}
	}
	if n.flag && tight {
		return s.argument(n, value)
	}
	return s.bareValue(n, value, place{colon: text[operator] == ':', tight: tight, inData: inData})
}

// enclosed reads a value in backticks, the password of auth=("user", "password"), and a map of cookies.
func (s *scanner) enclosed(n name, i int) (finding, bool) {
	text := s.text
	near := text[:min(len(text), i+maxGap)]
	switch open := byteAt(text, i); {
	case open == '`':
		end := secretChars.skipEscaped(near, i+1)
		if byteAt(text, end) == '`' && n.admits(text[i+1:]) {
			return s.value(n.kind, i+1, end)
		}
	case open == '(' && hasSuffixFold(text[:n.end], "auth") && quoteAt(text, i+1) != nil:
		user := secretChars.skipEscaped(near, i+1+len(quoteAt(text, i+1)))
		if next := nextArgument(text, user); quoteAt(text, user) != nil && next > user {
			return s.argument(name{kind: password}, next)
		}
	case open == '{' && n.kind == cookie && i >= s.paired:
		s.paired = s.flowValues(text, i+1, name{kind: cookie, min: shortValue + 2})
	}
	return finding{}, false
}

// call reads setPassword("value") and setenv("NAME", "value").
func (s *scanner) call(n name) (finding, bool) {
	text := s.text
	i := n.end + 1
	if n.min > anyValue && !n.env {
		return finding{}, false
	}
	if quote := quoteAt(text, n.end); quote != nil {
		if byteAt(text, n.start-len(quote)-1) != '(' && !hasSuffixFold(text[:max(0, n.start-len(quote))], "( ") {
			return finding{}, false
		}
		i = nextArgument(text, n.end)
		if i == n.end || n.flag {
			return finding{}, false
		}
	} else if byteAt(text, n.end) != '(' {
		return finding{}, false
	}
	quote := quoteAt(text, i)
	if quote == nil {
		return finding{}, false
	}
	start := i + len(quote)
	near := text[:min(len(text), start+maxName)]
	word := text[start:wordChars.skip(near, start)]
	if namesSecret(bytes.TrimRight(word, digits)) {
		return finding{}, false // a list of fields
	}
	if !n.env || !lowerChars.any(word) {
		n = n.atLeast(shortValue)
	}
	return s.quotedValue(n, start, quote, false)
}
