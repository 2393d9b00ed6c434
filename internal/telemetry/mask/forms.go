package mask

import (
	"bytes"
	"strings"
)

func (s *scanner) prefixedKey(r *rule, start int) (finding, bool) {
	if !s.loose && !startsWord(s.text, start) {
		return finding{}, false
	}
	body := start + len(r.literal)
	end := r.chars.skip(s.text, body)
	if end-body < r.min || r.exact && !s.loose && end-body > r.min {
		return finding{}, false
	}
	return finding{start: start, end: withoutFullStop(s.text, end), kind: r.kind}, true
}

func withoutFullStop(text []byte, end int) int {
	if text[end-1] == '.' {
		return end - 1
	}
	return end
}

// labelledKey asks for a digit, which words and placeholders such as YOUR_TOKEN_GOES_HERE lack.
func (s *scanner) labelledKey(r *rule, start int) (finding, bool) {
	const digitWithin = 256
	near := s.text[:min(start+digitWithin, len(s.text))]
	if head := near[start:r.chars.skipEscaped(near, start)]; len(head) < r.min || !digitChars.any(head) {
		return finding{}, false
	}
	end := withoutFullStop(s.text, r.chars.skipEscaped(s.text, start))
	return finding{start: start, end: end, kind: kindOfValue(s.text[start:end], r.kind)}, true
}

// jwt starts from the dot between the header and the claims, both of which are encoded JSON objects.
func (s *scanner) jwt(dot int) (finding, bool) {
	const minPart = 10
	text := s.text
	end := base64URL.skip(text, dot+1)
	for start := base64URL.skipBack(text, dot); start+minPart <= dot && dot+minPart < end; start++ {
		if string(text[start:start+3]) == "eyJ" && (s.loose || startsWord(text, start)) {
			if byteAt(text, end) == '.' {
				end = withoutFullStop(text, base64URL.skip(text, end+1))
			}
			return finding{start: start, end: end, kind: "jwt"}, true
		}
	}
	return finding{}, false
}

// basicAuth takes only what decodes to user:password, as any word is base64.
func (s *scanner) basicAuth(start int) (finding, bool) {
	end := base64Chars.skipEscaped(s.text, start)
	bits, held, decoded := 0, 0, 0
	for _, b := range s.text[start:end] {
		value := strings.IndexByte(upper+lower+digits+"+/", b)
		if value < 0 {
			break
		}
		bits, held = bits<<6&0xffff|value, held+6
		if held < 8 {
			continue
		}
		held -= 8
		char := byte(bits >> held)
		if char == ':' && decoded >= 2 {
			return finding{start: start, end: end, kind: "basic-auth"}, end-start >= 8
		}
		decoded++
		if char < ' ' || char > '~' {
			break
		}
	}
	return finding{}, false
}

var (
	pemDashes = []byte("-----")
	pemLabel  = classOf(upper + digits + " ")
	spaces    = classOf(" \t\r\n")
)

// pemKey masks from BEGIN to END or, in a key that was cut short, to the last line that is left.
func (s *scanner) pemKey(start, label int) (finding, bool) {
	const (
		minLine = 20  // of base64: shorter runs are words
		maxGap  = 100 // between lines: headers, line numbers or indentation
	)
	text := s.text
	i := pemLabel.skip(text, label)
	if !bytes.Contains(text[label:i], []byte("PRIVATE KEY")) || !bytes.HasPrefix(text[i:], pemDashes) {
		return finding{}, false
	}
	if s.loose {
		return finding{}, true
	}
	i += len(pemDashes)
	end := 0
	for last := i; i < len(text) && text[i] != '"' && i-last <= maxGap; {
		if bytes.HasPrefix(text[i:], pemDashes) {
			closing := pemLabel.skip(text, i+len(pemDashes))
			if end > 0 && bytes.HasPrefix(text[i:], []byte("-----END ")) && bytes.HasPrefix(text[closing:], pemDashes) {
				return finding{start: start, end: closing + len(pemDashes), kind: "private-key"}, true
			}
			break
		}
		run := base64Chars.skipEscaped(text, i)
		if run-i >= minLine {
			end, last = run, run
		}
		i = max(run, backslashes.skip(text, i), i+1)
	}
	if end == 0 {
		return finding{}, false
	}
	// What is left of the line at which the text was cut.
	line := spaces.skipEscaped(text, end)
	if rest := base64Chars.skipEscaped(text, line); rest > line && !spaces[byteAt(text, rest)] {
		end = rest
	}
	return finding{start: start, end: end, kind: "private-key"}, true
}

const authority = digits + upper + lower + "-._~%!$&()*+,;=:@^|#?"

var (
	authorityChars = classOf(authority)
	urlStart       = classOf(authority + `\`)
)

// urlPassword reads user:password@host. People leave @, # and ? unescaped in passwords, so it takes the last @.
func (s *scanner) urlPassword(start int) (finding, bool) {
	authority := s.text[start:authorityChars.skipEscaped(s.text, start)]
	colon, at := bytes.IndexByte(authority, ':'), bytes.LastIndexByte(authority, '@')
	if user := authority[:max(at, 0)]; colon < 0 || colon > at { // a token may stand for both
		isToken := len(user) >= 20 && base64URL.skip(user, 0) == len(user) && looksSecret(user, longValue)
		return finding{start: start, end: start + at, kind: kindOfValue(user, "token")}, isToken
	}
	if at <= colon+1 || bytes.ContainsAny(authority[:colon], "?#") {
		return finding{}, false
	}
	if port := digitChars.skip(authority, colon+1); port > colon+1 && oneOf(authority[port], "?#,;)") {
		return finding{}, false // host:port, and then an address
	}
	f := finding{start: start + colon + 1, end: start + at, kind: "password"}
	return f, s.loose || !isPlaceholder(s.text[f.start:f.end])
}

// dsnPassword reads back from the @ of user:password@tcp(host), as Go's MySQL driver has it.
func (s *scanner) dsnPassword(at int) (finding, bool) {
	if s.loose {
		return finding{}, true
	}
	from := max(0, at-2*maxName)
	start := from + secretChars.skipBack(s.text[from:], at-from)
	colon := start + bytes.IndexByte(s.text[start:at], ':')
	if colon <= start || hasPrefixFold(s.text[colon:], "://") || hasSuffixFold(s.text[:colon], "[masked") {
		return finding{}, false
	}
	return secretIn(s.text, colon+1, at, password)
}

// oraclePassword reads user/password@service.
func (s *scanner) oraclePassword(i int) (finding, bool) {
	text := s.text[:min(len(s.text), i+2*maxName)]
	user := wordChars.skip(text, i)
	slash, start := charAt(text, user)
	if user == i || slash != '/' {
		return finding{}, false
	}
	end := argumentChars.skipEscaped(text, start)
	if at := bytes.LastIndexByte(text[start:end], '@'); at >= 0 {
		end = start + at
	}
	return secretIn(text, start, end, password)
}

var pgpassChars = classOf(digits + upper + lower + "_-.*@")

// pgpass reads port:database:user:password, which end a line of PostgreSQL's password file.
func (s *scanner) pgpass(i int) (finding, bool) {
	text := s.text
	if i < s.judged {
		return finding{}, false
	}
	isDatabase := text[i] == '*' && digitChars[byteAt(text, i-2)] // after any port
	for field := range 3 {
		end := pgpassChars.skip(text, i)
		if end == i || byteAt(text, end) != ':' {
			if field == 2 && isDatabase {
				break
			}
			return finding{}, false
		}
		i = end + 1
	}
	if s.loose {
		return finding{}, true
	}
	return s.value(password, i, secretChars.skipEscaped(text, i))
}

// kindOfValue gives the provider's kind if the whole value is a known key, else fallback.
func kindOfValue(value []byte, fallback string) string {
	s := scanner{text: value}
	for i := range providerKeys {
		if r := &providerKeys[i]; startsWith(value, r) {
			if f, ok := s.prefixedKey(r, 0); ok && f.end == len(value) {
				return r.kind
			}
		}
	}
	if bytes.HasPrefix(value, []byte("eyJ")) && bytes.Contains(value, []byte(".eyJ")) {
		return "jwt"
	}
	return fallback
}
