package mask

import "bytes"

const authorization = "authorization"

// assignment reads what follows a secret's name: "name": "value", name = 'value', NAME=value or name: value.
func (s *scanner) assignment(r *rule, name, i int) (finding, bool) {
	if s.loose {
		return finding{}, true
	}
	if name < s.judged {
		return finding{}, false
	}
	text := s.text
	nameQuote := quoteAt(text, i)
	if i += len(nameQuote); len(nameQuote) > 0 && byteAt(text, i) == ']' {
		i++
	}
	operator := blanks.skip(text, i)
	if !oneOf(byteAt(text, operator), ":=") {
		return finding{}, false
	}
	value := operator + 1
	if pair := string(text[operator:min(operator+2, len(text))]); pair == ":=" || pair == "=>" {
		value++
	}
	value = blanks.skip(text, value)

	if quote := quoteAt(text, value); len(quote) > 0 {
		return s.quotedValue(r.kind, value+len(quote), quote, bytes.Equal(quote, nameQuote))
	}
	if len(nameQuote) > 0 {
		end := digitChars.skip(text, value)
		isNumber := text[operator] == ':' && end-value >= 4 && !dotted[byteAt(text, end)]
		return finding{start: value, end: end, kind: r.kind, quote: nameQuote}, isNumber
	}
	return s.bareValue(r.kind, name, operator, value)
}

// quoteAt gives the quote at i with the backslashes that escape it: none, one, three or seven, by its depth.
func quoteAt(text []byte, i int) []byte {
	j := backslashes.skip(text, i)
	if n := j - i; byteAt(text, j) == '\'' || byteAt(text, j) == '"' && n&(n+1) == 0 {
		return text[i : j+1]
	}
	return nil
}

func (s *scanner) quotedValue(kind string, start int, quote []byte, surelyOpens bool) (finding, bool) {
	// In "Enter your password: ", the quote ends a string.
	if !surelyOpens && oneOf(byteAt(s.text, start), " \t\r\n\\,:;.+)]}") && !isRandom(s.text[start:]) {
		return finding{}, false
	}
	return s.value(kind, start, endOfString(s.text, start, quote))
}

// isRandom reports whether text starts like a base64 secret, which may begin with + or /.
func isRandom(text []byte) bool {
	const enough = 24
	head := text[:min(enough, len(text))]
	return base64Chars.skip(head, 0) == enough && digitChars.any(head) && upperChars.any(head)
}

// endOfString finds the closing quote or, in a string cut short, the end of the line or of the string around it.
func endOfString(text []byte, i int, quote []byte) int {
	depth := len(quote) // the backslashes that one takes inside this string, halved
	for ; i < len(text); i++ {
		run := i
		if i = backslashes.skip(text, i); i == len(text) {
			return run
		}
		switch char, n := text[i], (i-run)%(2*depth); {
		case char == '\n' || char == '\r':
			return run
		case quote[depth-1] == '\'':
			if char == '"' || char == '\'' && i-run <= depth-1 {
				return run
			}
		case char == '"' && n == depth-1:
			return i - n
		case char == '"' && n != 2*depth-1:
			return run
		}
	}
	return len(text)
}

var (
	bareChars  = classOf(digits + upper + lower + "-._~%!$*+=:@^|#?/")
	identifier = classOf(digits + upper + lower + "_.")
	lowerChars = classOf(lower)
	upperChars = classOf(upper)
	indent     = classOf(" \t-")
)

// bareValue tells a value without quotes from code, such as password=args.password and password: str.
func (s *scanner) bareValue(kind string, name, operator, start int) (finding, bool) {
	text := s.text
	word := start + schemeLen(text[start:])
	end := bareChars.skipEscaped(text, word)
	value := text[word:end]
	s.judged = end
	if len(value) == 0 || oneOf(value[0], "=:*/") && !isRandom(value) || oneOf(byteAt(text, end), "([{<") {
		return finding{}, false
	}
	isCode := identifier.skip(value, 0) == len(value) && bytes.IndexByte(value, '.') >= 0
	isWord := !digitChars.any(value) && !bytes.ContainsAny(bytes.TrimRight(value, "!?"), "!$@#%^+~")
	tight := start == operator+1 && text[operator] == '='
	isEnv := tight && !lowerChars.any(text[name:operator]) && text[operator-1] != ' '
	isYAML := text[operator] == ':' && startsLine(text, name) && endsLine(text, end)
	isField := tight && oneOf(byteAt(text, dotted.skipBack(text, name)-1), "?&;") // of a query or a connection string
	if isCode && !digitChars.any(value) || isWord && !isEnv && !isYAML && !isField || len(value) < 4 && !isEnv {
		return finding{}, false
	}
	return s.value(kind, start, end)
}

func startsLine(text []byte, name int) bool {
	start := dotted.skipBack(text, name)
	if byteAt(text, start-1) == '\\' { // the n of an escaped line break
		return true
	}
	i := indent.skipBack(text, start)
	return i == 0 || oneOf(text[i-1], "\n\"") || text[i-1] == 'n' && byteAt(text, i-2) == '\\'
}

func endsLine(text []byte, i int) bool {
	i = blanks.skip(text, i)
	return i == len(text) || oneOf(text[i], "\r\n\\\"#")
}

func (s *scanner) value(kind string, start, end int) (finding, bool) {
	s.judged = end
	value := s.text[start:end]
	if bytes.HasPrefix(value, pemDashes) { // it may run over several lines
		return finding{}, false
	}
	if kind == authorization && schemeLen(value) == 0 && (!digitChars.any(value) || len(value) < 16 || blanks.any(value)) {
		return finding{}, false // the everyday word
	}
	return secretIn(s.text, start, end, kind)
}

// secretIn gives the secret part of a value that its name shows to be one.
func secretIn(text []byte, start, end int, kind string) (finding, bool) {
	start += schemeLen(text[start:end])
	value := text[start:end]
	if isPlaceholder(value) {
		return finding{}, false
	}
	return finding{start: start, end: end, kind: kindOfValue(value, kind)}, true
}

func schemeLen(value []byte) int {
	for _, scheme := range [...]string{"bearer ", "basic ", "token "} {
		if hasPrefixFold(value, scheme) {
			return len(scheme)
		}
	}
	return 0
}

// notSecrets stand where a secret would, in types, schemas and forms.
var notSecrets = [...]string{
	"true", "false", "null", "none", "nil", "undefined", "yes", "no", "required", "optional",
	"str", "string", "secretstr", "bytes", "text", "bool", "boolean", "password", "redacted",
}

var (
	fillers       = classOf("*.xX ")
	variableChars = classOf(upper + digits + "_")
)

// isPlaceholder knows marks, ****, <your key>, ${KEY}, $KEY, {key}, %s and the like.
func isPlaceholder(value []byte) bool {
	if fillers.skip(value, 0) == len(value) || isMark(value) {
		return true
	}
	first, last := value[0], value[len(value)-1]
	if first == '<' && last == '>' || string(value) == "%s" ||
		first == '{' && last == '}' && bytes.IndexByte(value, '"') < 0 ||
		first == '$' && (oneOf(byteAt(value, 1), "{(") || variableChars.skip(value, 1) == len(value)) {
		return true
	}
	for _, word := range notSecrets {
		if len(value) == len(word) && hasPrefixFold(value, word) {
			return true
		}
	}
	return false
}
