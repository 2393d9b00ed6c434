package mask

import (
	"bytes"
	"strings"
)

var (
	bareChars   = classOf(digits + upper + lower + "-._~%!$*+=:@^|#?/")
	identifier  = classOf(digits + upper + lower + "_.")
	cookieChars = allBut(" \"'\\;,`")
)

// A place is how a value without quotes stands to its name.
type place struct {
	// colon says that the sign is one, and tight that it is = with no blanks around it.
	colon, tight bool
	inData       bool
}

// bareValue tells a value without quotes from code, such as password=args.password and password: str.
func (s *scanner) bareValue(n name, start int, p place) (finding, bool) {
	text := s.text
	if length := markLen(text[start:]); length > 0 {
		s.judged = start + length
		return finding{}, false
	}
	if !n.admits(text[start:]) {
		return finding{}, false
	}
	if n.kind == cookie && (p.colon || p.tight && n.env) {
		return s.value(cookie, start, cookiesEnd(text, start))
	}
	word := start + schemeLen(text[start:])
	end := bareChars.skipEscaped(text, word)
	isEnv := p.tight && n.env
	ownLine := p.inData || startsLine(text, n.start)
	before := charBefore(text, n.start)
	isField := p.tight && oneOf(before, "?&;") // of a query or a connection string
	s.judged = end
	if isField && byteAt(text, word) == '{' { // ODBC's quotes
		end = bracedChars.skipEscaped(text, word+1)
		s.judged = end
		if byteAt(text, end) != '}' || identifier.skip(text, word+1) == end && !digitChars.any(text[word:end]) {
			return finding{}, false
		}
		return s.value(n.kind, word+1, end)
	}
	if end > word && !isField && (isEnv || ownLine) && word >= s.widened {
		// A file's value may hold any sign. Code ends in a bracket or a comma, and a list of fields has more of =.
		s.widened = secretChars.skipEscaped(text, end)
		rest := text[end:s.widened]
		if len(rest) > 1 && !oneOf(rest[len(rest)-1], ")]},;:([{") && !bytes.ContainsAny(rest, "=.") &&
			endsLine(text, s.widened) && (isEnv || looksSecret(text[word:end], 2) || !bytes.ContainsAny(rest, "([{")) {
			end = s.widened
		}
	}
	if n.kind == password && n.min == anyValue && end > word {
		if phrase := phraseEnd(text, word); before == ';' && byteAt(text, phrase) == ';' ||
			p.colon && ownLine && endsLine(text, phrase) && isPassphrase(text[word:phrase]) {
			end = max(end, phrase)
		}
	}
	value := text[word:end]
	if len(value) == 0 || oneOf(value[0], "=:*/|") && !isRandom(value) || oneOf(byteAt(text, end), "([{<") {
		return finding{}, false
	}
	isCode := identifier.skip(value, 0) == len(value) && bytes.IndexByte(value, '.') >= 0 && !digitChars.any(value)
	isWord := !digitChars.any(value) && !bytes.ContainsAny(bytes.TrimRight(value, "!?"), "!$@#%^+~&")
	isSetting := ownLine && endsLine(text, end) &&
		(p.colon || !namesSecret(value) && (p.tight || len(value) >= shortValue && bytes.IndexByte(value, '_') < 0))
	// As in libpq's user=ann password=secret, but not f(user=user, password=secret).
	isArgument := oneOf(byteAt(text, end), ",)") || hasSuffixFold(text[:n.start], ", ")
	isListed := p.tight && !namesSecret(value) && !isArgument
	isData := isEnv || isField || isSetting || isListed || p.inData || word > start
	if isCode && !p.inData || isWord && !isData || len(value) < 4 && !isEnv && !p.inData {
		return finding{}, false
	}
	return s.value(n.kind, start, end)
}

var phraseChars = allBut("\"'\\;#=([{}<|,.")

// phraseEnd gives the end of a short value that may hold blanks.
func phraseEnd(text []byte, i int) int {
	return max(i, blanks.skipBack(text, phraseChars.skipEscaped(text[:min(len(text), i+maxName)], i)))
}

// isPassphrase tells several words from a sentence that describes a parameter.
func isPassphrase(phrase []byte) bool {
	for word := range bytes.SplitSeq(phrase, []byte(" ")) {
		if isOneOf(word, flagWords) || isOneOf(word, notSecrets) || isOneOf(word, []string{"a", "an", "user"}) {
			return false
		}
	}
	return true
}

var bracedChars = allBut("\"\\{}")

var secretEndings = strings.Fields("password passwd pass pwd pw passphrase key token secret")

// namesSecret tells a word such as raw_password, which is a variable and not what it holds.
func namesSecret(word []byte) bool {
	for _, ending := range secretEndings {
		if hasSuffixFold(word, ending) && (ending != "secret" || len(word) > len(ending) || upperChars[word[0]]) {
			return len(word) == len(ending) || !lowerChars[word[len(word)-len(ending)-1]] ||
				upperChars[word[len(word)-len(ending)]]
		}
	}
	return false
}

var cookieAttributes = strings.Fields("path domain expires max-age samesite")

// cookiesEnd gives the end of a=b; c=d, short of the attributes that Set-Cookie adds.
func cookiesEnd(text []byte, i int) int {
	for {
		end := cookieChars.skipEscaped(text, i)
		i = blanks.skip(text, end+1)
		if byteAt(text, end) != ';' {
			return end
		}
		name := dotted.skip(text, i)
		if char, _ := charAt(text, name); char != '=' || isOneOf(text[i:name], cookieAttributes) {
			return end
		}
	}
}
