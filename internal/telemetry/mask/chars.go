package mask

import "strings"

const (
	digits = "0123456789"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lower  = "abcdefghijklmnopqrstuvwxyz"
)

type class [256]bool

var (
	digitChars  = classOf(digits)
	hexChars    = classOf(digits + "abcdefABCDEF")
	base32Chars = classOf(upper + "234567")
	alnum       = classOf(digits + upper + lower)
	wordChars   = classOf(digits + upper + lower + "_")
	base64URL   = classOf(digits + upper + lower + "_-")
	dotted      = classOf(digits + upper + lower + "_-.")
	base64Chars = classOf(digits + upper + lower + "+/=")
	token68     = classOf(digits + upper + lower + "_-.~+/=%")
	kindChars   = classOf(lower + "-")
	blanks      = classOf(" \t")
	backslashes = classOf(`\`)
	lowerChars  = classOf(lower)
	upperChars  = classOf(upper)
	// secretChars make one word of a file, and argumentChars one of a shell.
	secretChars   = allBut(" \"'`\\<")
	argumentChars = allBut(" \"'`\\<>;|&()")
)

func classOf(chars string) *class {
	var c class
	for i := range len(chars) {
		c[chars[i]] = true
	}
	return &c
}

// allBut gives the printable characters, and those beyond ASCII, that are not in chars.
func allBut(chars string) *class {
	var c class
	for b := ' '; b < 0xf8; b++ {
		c[b] = !oneOf(byte(b), chars)
	}
	return &c
}

// skip gives the end of the run of c that starts at i.
func (c *class) skip(text []byte, i int) int {
	for i < len(text) && c[text[i]] {
		i++
	}
	return i
}

// skipBack gives the start of the run of c that ends at i.
func (c *class) skipBack(text []byte, i int) int {
	for i > 0 && c[text[i-1]] {
		i--
	}
	return i
}

// skipEscaped is skip for a run in which a JSON encoder may have escaped characters, as in \/ and \u002B.
func (c *class) skipEscaped(text []byte, i int) int {
	for {
		i = c.skip(text, i)
		char, end := escapeAt(text, i)
		if end == i || !c[char] {
			return i
		}
		i = end
	}
}

func (c *class) any(text []byte) bool {
	for _, b := range text {
		if c[b] {
			return true
		}
	}
	return false
}

// escapeAt reads an escape of any depth at i, and gives i as its end if there is none.
// Characters past ASCII come back as 0x80.
func escapeAt(text []byte, i int) (char byte, end int) {
	j := backslashes.skip(text, i)
	if j == i || j == len(text) {
		return 0, i
	}
	if k := strings.IndexByte(`nrt/`, text[j]); k >= 0 {
		return "\n\r\t/"[k], j + 1
	}
	if text[j] != 'u' || hexChars.skip(text[:min(j+5, len(text))], j+1) != j+5 {
		return 0, i
	}
	code := 0
	for _, digit := range text[j+1 : j+5] {
		code = code<<4 | strings.IndexByte("0123456789abcdef", digit|0x20)
	}
	return byte(min(code, 0x80)), j + 5
}

// charAt gives the character at i, whether or not it is escaped, and its end. It gives 0 outside the text.
func charAt(text []byte, i int) (char byte, end int) {
	if byteAt(text, i) == '\\' {
		if char, end := escapeAt(text, i); end > i {
			return char, end
		}
	}
	return byteAt(text, i), min(i+1, len(text))
}

// charBefore is charAt for the character that ends at i.
func charBefore(text []byte, i int) byte {
	if start := i - len(`\u0000`); byteAt(text, start) == '\\' && text[start+1] == 'u' {
		char, _ := escapeAt(text, start)
		return char
	}
	return byteAt(text, i-1)
}

// startsWord reports whether a word can start at i: after no letter or digit but an escape's or a colour code's.
func startsWord(text []byte, i int) bool {
	before := byteAt(text, i-1)
	if before == '\\' {
		return !oneOf(text[i], "bfnrtu")
	}
	return !alnum[before] ||
		byteAt(text, i-2) == '\\' && before != 'u' ||
		byteAt(text, i-3) == '%' ||
		byteAt(text, i-4) == '\\' && text[i-3] == 'x' ||
		byteAt(text, i-6) == '\\' && text[i-5] == 'u' ||
		before == 'm' && byteAt(text, digitChars.skipBack(text, i-1)-1) == '['
}

// byteAt gives 0 outside the text.
func byteAt(text []byte, i int) byte {
	if uint(i) >= uint(len(text)) {
		return 0
	}
	return text[i]
}

func oneOf(b byte, chars string) bool { return strings.IndexByte(chars, b) >= 0 }

// hasPrefixFold takes a prefix in lower case.
func hasPrefixFold[T string | []byte](text T, prefix string) bool {
	if len(text) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		b := text[i]
		if 'A' <= b && b <= 'Z' {
			b |= 0x20
		}
		if b != prefix[i] {
			return false
		}
	}
	return true
}

func hasSuffixFold(text []byte, suffix string) bool {
	return len(text) >= len(suffix) && hasPrefixFold(text[len(text)-len(suffix):], suffix)
}

// isOneOf takes words in lower case.
func isOneOf(text []byte, words []string) bool {
	for _, word := range words {
		if len(text) == len(word) && hasPrefixFold(text, word) {
			return true
		}
	}
	return false
}

// endsWithOneOf takes words in lower case.
func endsWithOneOf(text []byte, words []string) bool {
	for _, word := range words {
		if hasSuffixFold(text, word) {
			return true
		}
	}
	return false
}
