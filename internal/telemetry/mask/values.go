package mask

import "bytes"

// quoteAt gives the quote at i with the backslashes that escape it: none, one, three or seven, by its depth.
// Some encoders write a quote as \u0027 or \u0022.
func quoteAt(text []byte, i int) []byte {
	j := backslashes.skip(text, i)
	if n := j - i; byteAt(text, j) == '\'' || byteAt(text, j) == '"' && n&(n+1) == 0 {
		return text[i : j+1]
	}
	if j > i && (hasPrefixFold(text[j:], "u0027") || hasPrefixFold(text[j:], "u0022")) {
		return text[i : j+len("u0027")]
	}
	return nil
}

func (s *scanner) quotedValue(n name, start int, quote []byte, surelyOpens bool) (finding, bool) {
	// In "Enter your password: ", the quote ends a string.
	if !surelyOpens && oneOf(byteAt(s.text, start), " \t\r\n\\,:;.+)]}") && !isRandom(s.text[start:]) {
		return finding{}, false
	}
	if !n.admits(s.text[start:]) {
		return finding{}, false
	}
	return s.value(n.kind, start, endOfString(s.text, start, quote))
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
		i = backslashes.skip(text, i)
		if i == len(text) {
			return run
		}
		switch char, n := text[i], (i-run)%(2*depth); {
		case char == '\n' || char == '\r':
			return run
		case digitChars[quote[depth-1]]:
			if char == '"' || bytes.HasPrefix(text[run:], quote) {
				return run
			}
		case quote[depth-1] == '\'':
			if char == '\'' && i == run && byteAt(text, i+1) == '\'' && alnum[byteAt(text, i+2)] { // SQL's escape
				i++
			} else if char == '"' || char == '\'' && i-run <= depth-1 {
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

func (s *scanner) value(kind string, start, end int) (finding, bool) {
	s.judged = end
	value := s.text[start:end]
	if kind != "secret" && isPath(value) && bytes.Count(value, []byte("/")) > 1 {
		return finding{}, false
	}
	if bytes.HasPrefix(value, pemDashes) { // it may run over several lines
		return finding{}, false
	}
	isWords := !digitChars.any(value) || len(value) < longValue || blanks.any(value)
	if kind == authorization && schemeLen(value) == 0 && isWords {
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

var schemes = []string{"bearer ", "basic ", "token ", "apikey ", "api-key ", "bot ", "ssws ", "negotiate ", "ntlm "}

func schemeLen(value []byte) int {
	for _, scheme := range schemes {
		if hasPrefixFold(value, scheme) {
			return len(scheme)
		}
	}
	return 0
}

// notSecrets stand where a secret would, in types, schemas and forms.
var notSecrets = []string{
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
		first == '%' && (byteAt(value, 1) == '(' || last == '%' && variableChars.skip(value, 1) == len(value)-1) ||
		first == '{' && last == '}' && bytes.IndexByte(value, '"') < 0 ||
		first == '$' && (oneOf(byteAt(value, 1), "{(") || variableChars.skip(value, 1) == len(value) ||
			namesSecret(value[1:]) && wordChars.skip(value, 1) == len(value)) {
		return true
	}
	return isOneOf(value, notSecrets)
}
