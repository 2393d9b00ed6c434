package mask

import (
	"bytes"
	"strings"
)

// The least length of a value that must show by its looks that it is a secret.
const (
	anyValue   = 0
	shortValue = 6
	longValue  = 16 // it must look random too
)

// maxName bounds how much of a name is read.
const maxName = 64

// A nameWord ends the names of secrets. The word before it decides how sure that is.
type nameWord struct {
	// alone is what a value must be after the word alone, and qualified after most other words.
	alone, qualified int
	// sure and never are the words before it that settle the matter.
	sure, never []string
	// glued says that it needs no separator before it, as in PGPASSWORD.
	glued bool
}

var (
	passwordWord = &nameWord{glued: true, never: strings.Fields("no ask")}
	passWord     = &nameWord{
		alone: shortValue,
		sure:  strings.Fields("db pg ssh sql smtp mail ftp user admin root bind store key require redis"),
		never: strings.Fields(`to by no ask first second third last next one two single multi each per forward backward
			render compiler low high band all any must should will can did does is not test tests num n boarding old`),
	}
	keyWord = &nameWord{
		alone: longValue, qualified: longValue,
		sure: strings.Fields("api secret access account subscription private signing encryption master preshared"),
		never: strings.Fields(`primary foreign unique cache sort partition hash range row object s3 routing idempotency
			crew task
			public pub publishable site host input output lookup group index map dict state storage meta`),
	}
	tokenWord = &nameWord{
		alone: shortValue + 2, qualified: shortValue + 2,
		sure:  strings.Fields("access refresh auth api session bearer private security"),
		never: strings.Fields("page next continuation pagination sync eos bos pad unk sep cls mask per first"),
	}
	secretWord = &nameWord{alone: shortValue, sure: strings.Fields("client api app jwt"), never: []string{"existing"}}
	authWord   = &nameWord{alone: shortValue + 2, qualified: shortValue + 2, sure: strings.Fields("master rediscli")}
	cookieWord = &nameWord{alone: longValue, qualified: shortValue + 2}
)

var secretNames = []rule{
	named(password, "password", 2, passwordWord),
	named(password, "passwd", 2, passwordWord),
	named(password, "passphrase", 3, passwordWord),
	named(password, "passcode", 2, passwordWord),
	named(password, "pass", 0, passWord),
	named(password, "pwd", 0, passWord),
	named(password, "_pw", 0, &nameWord{never: passWord.never}),
	named(password, "rootpw", 2, passwordWord),
	named(password, "bindpw", 2, passwordWord),
	named(authorization, "authorization", 4, passwordWord),
	named(cookie, "cookie", 2, cookieWord),
	named(cookie, "cookies", 2, cookieWord),
	named("secret", "secret", 1, secretWord),
	named("secret", "auth", 0, authWord),
	named("secret", "credential", 1, authWord),
	named("secret", "credentials", 1, authWord),
	named("token", "token", 1, tokenWord),
	named(apiKey, "key", 0, keyWord),
}

// What may follow a word of three letters.
var (
	afterName = classOf(" \t\r\n\"'\\:=<>,?(_-" + digits)
	ascii     = classOf(digits + upper + " !\"#$%&'()*+,-./:;<=>?@[\\]^_")
)

func named(kind, literal string, anchor int, word *nameWord) rule {
	r := rule{kind: kind, literal: literal, anchor: anchor, form: secretName, anyCase: true, word: word}
	r.chars = afterName
	if word == keyWord {
		r.chars = ascii
	}
	r.sureEnds = new(class)
	for _, sure := range word.sure {
		r.sureEnds[sure[len(sure)-1]] = word == keyWord || word == tokenWord
	}
	return r
}

// nameEndings may follow the word that tells, as in SECRET_KEY_BASE and client-key-data.
var nameEndings = strings.Fields(`base base64 b64 data value string plain plaintext confirm confirmation
	old new dev test staging prod production live`)

// A name is one that a secret may have.
type name struct {
	start, end int
	kind       string
	// min is anyValue, or the least length of a value, which must also look like a secret.
	min int
	// alone says that it is one word, env that it has no lower case, and flag that it starts with a dash.
	alone, env, flag bool
	// anyWord lets a value of one word pass, whatever it looks like.
	anyWord bool
}

// readName reads the name around the word of r, which starts at i. end and known are nameEnd's.
func (s *scanner) readName(r *rule, i, end int, known bool) (name, bool) {
	text := s.text
	n := name{start: wordStart(text, i), end: end, kind: r.kind, min: r.word.qualified}
	n.env = !lowerChars.any(text[n.start:n.end])
	n.flag = text[n.start] == '-'
	before := bytes.TrimRight(text[n.start:i], "_-.")
	n.alone = len(before) == 0 && r.literal[0] != '_'
	apart := len(before) < i-n.start || r.literal[0] == '_' || upperChars[text[i]] && !upperChars[byteAt(text, i-1)]
	last := lastWord(before)
	switch {
	case n.alone:
		n.min = r.word.alone
	case apart && isOneOf(last, r.word.never) && (r.word != passwordWord || n.flag && !s.loose):
		return name{}, false
	case endsWithOneOf(before, r.word.sure):
		n.min = anyValue
	case apart || r.word.glued:
	case s.loose: // what stands before it may be another piece
		n.min, n.alone = r.word.alone, true
	default:
		return name{}, false
	}
	switch {
	case !known:
		n.min = longValue
	case r.word == tokenWord && n.env && !n.alone, n.flag && (r.word == tokenWord || r.word == passWord):
		n.min = anyValue
	case r.word == keyWord && n.min != anyValue && (n.env && !n.alone || hasSuffixFold(text[:i], "api ")):
		n.min = shortValue
	case r.word == keyWord && isOneOf(last, []string{"private", "signing", "encryption"}):
		n.kind = "private-key"
	}
	return n, true
}

var separators = classOf("_-.")

// endsKey reports whether the word of r at i would likely end a secret's name, if the name ended there.
func (r *rule) endsKey(text []byte, i int) bool {
	apart := separators[byteAt(text, i-1)]
	isUpper := upperChars[text[i]] && upperChars[text[i+1]]
	switch {
	case r.word == passWord && byteAt(text, i+len(r.literal))|0x20 == 'e': // passed and passenger are everywhere
		return false
	case r.word == passwordWord, r.word == secretWord && text[i] == 'S', isUpper && (apart || r.word != keyWord):
		return true
	case apart && (r.word.qualified == anyValue || r.word == cookieWord):
		return true
	}
	if apart {
		i--
	}
	if apart && byteAt(text, i-1) == '-' { // a flag
		return true
	}
	return r.sureEnds[byteAt(text, i-1)|0x20] && endsWithOneOf(text[:i], r.word.sure)
}

// nameEnd gives the end of a name whose telling word lies from start to i, or -1 if it goes on as another name.
// An ending that is not known leaves doubt.
func nameEnd(text []byte, start, i int) (end int, known bool) {
	switch next := byteAt(text, i); {
	case lowerChars[next], next == '.' && alnum[byteAt(text, i+1)]:
		return -1, false
	case !base64URL[next]:
		return i, true
	}
	near := text[:min(len(text), i+maxName)]
	end = base64URL.skip(near, i)
	ending := bytes.TrimLeft(text[i:end], "_-")
	apart := len(ending) < end-i || upperChars[text[i]] && lowerChars[text[i-1]]
	switch {
	case len(ending) == 0:
		return -1, false
	case len(ending) <= 2 && digitChars.skip(ending, 0) == len(ending), apart && isOneOf(ending, nameEndings):
		return end, true
	case apart && !lowerChars.any(text[start:end]) && !bytes.HasSuffix(ending, []byte("ID")) && !namesSecret(ending):
		return end, false
	}
	return -1, false
}

// wordStart gives the start of the name that goes on at i, which is after any escape or colour code.
func wordStart(text []byte, i int) int {
	from := max(0, i-maxName)
	start := from + dotted.skipBack(text[from:], i-from)
	if byteAt(text, start-1) == '\\' {
		_, end := escapeAt(text, start-1)
		return min(max(start, end), i)
	}
	if code := digitChars.skip(text[:i], start); byteAt(text, start-1) == '[' && code < i && text[code] == 'm' {
		return code + 1
	}
	return start
}

// lastWord takes a name in snake, kebab or camel case.
func lastWord(name []byte) []byte {
	i := len(name)
	for i > 0 && alnum[name[i-1]] {
		i--
		if upperChars[name[i]] && lowerChars[byteAt(name, i-1)] {
			break
		}
	}
	return name[i:]
}

// nameOfKey tells whether an attribute holds a secret by its key.
func nameOfKey(key []byte) (name, bool) {
	s := scanner{text: key}
	for i := range secretNames {
		if r := &secretNames[i]; hasSuffixFold(key, r.literal) {
			n, ok := s.readName(r, len(key)-len(r.literal), len(key), true)
			return n, ok && !n.isBareKey()
		}
	}
	return name{}, false
}

// isBareKey tells the word key alone, which is too common in JSON to be followed up there.
func (n name) isBareKey() bool { return n.alone && n.kind == apiKey && n.min == longValue && !n.flag }

// admits reports whether the value that text starts with may be this name's secret. It reads only the first word.
func (n name) admits(text []byte) bool {
	if n.min == anyValue {
		return true
	}
	text = text[schemeLen(text):]
	word := firstWord(text)
	if n.kind == cookie {
		if char, next := charAt(word, dotted.skip(word, 0)); char == '=' && next > 1 && next < len(word) {
			return true
		}
	}
	isWhole := len(word) >= n.min && byteAt(text, len(word)) != ' '
	return looksSecret(word, n.min) || n.anyWord && isWhole && !isPath(word)
}

// firstWord gives no more of a long word than is needed to judge it.
func firstWord(text []byte) []byte {
	return text[:secretChars.skipEscaped(text[:min(len(text), 2*maxName)], 0)]
}

// asSetting gives the name as that of a setting, where secret, pass and pwd are not everyday words.
func (n name) asSetting() name {
	n.anyWord = n.alone && n.min == shortValue
	return n
}

// atLeast gives the name with a demand on its value, for a place where any word might stand.
func (n name) atLeast(length int) name {
	n.min = max(n.min, length)
	return n
}

// asVariable gives the name as that of an environment variable, whose value is no code.
func (n name) asVariable() name {
	isAuth := n.kind == "secret" && n.min > shortValue // which as often names a method or a file
	if n.env && n.min < longValue && !isAuth {
		n.min = anyValue
	}
	return n
}

// looksSecret tells a password or key from a word, a number, a path and a name in code.
func looksSecret(word []byte, least int) bool {
	word = bytes.TrimRight(word, ".,:;!?)")
	if len(word) < least || isPath(word) || bytes.Contains(word, []byte("://")) || bytes.ContainsAny(word, "([{") {
		return false
	}
	changes := 0 // between letters and digits, and from lower to upper case
	for i := 1; i < len(word); i++ {
		a, b := word[i-1], word[i]
		if alnum[a] && alnum[b] && (digitChars[a] != digitChars[b] || lowerChars[a] && upperChars[b]) {
			changes++
		}
	}
	hasDigit := digitChars.any(word)
	isMixed := len(word) >= longValue && changes*5 >= len(word)
	if least >= longValue {
		return hasDigit && changes >= 3 || isMixed
	}
	hasLetter := lowerChars.any(word) || upperChars.any(word)
	return hasLetter && (hasDigit || bytes.ContainsAny(word[1:], "!@#$%^&*")) || isMixed
}

func isPath(value []byte) bool {
	for _, prefix := range [...]string{"/", "./", "../", "~/", `\/`} {
		if hasPrefixFold(value, prefix) {
			return !isRandom(value) || bytes.Count(value[:24], []byte("/")) > 2
		}
	}
	for _, suffix := range [...]string{".pem", ".key", ".json", ".txt", ".py"} {
		if hasSuffixFold(value, suffix) {
			return true
		}
	}
	return false
}
