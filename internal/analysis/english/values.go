package english

import (
	"iter"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// HasDigit tells whether a text has an ASCII digit.
func HasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

// Digits gives a text's ASCII digits alone.
func Digits(text string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, text)
}

// Western writes the digits and full-width letters of every script in ASCII.
func Western(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < utf8.RuneSelf:
			return r
		case '！' <= r && r <= '～':
			return r - '！' + '!'
		case unicode.IsDigit(r):
			zero := r // Unicode lays each script's digits out in a row from zero
			for unicode.IsDigit(zero - 1) {
				zero--
			}
			return '0' + (r-zero)%10
		}
		return r
	}, text)
}

// Codes yields each run of ASCII letters and digits that has a digit.
func Codes(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 0; i < len(text); i++ {
			if !isDigit(text[i]) {
				continue
			}
			start := i
			for start > 0 && isLetter(text[start-1]) && (start < 2 || text[start-2] != '\\') {
				start--
			}
			for i < len(text) && (isDigit(text[i]) || isLetter(text[i])) {
				i++
			}
			if !yield(text[start:i]) {
				return
			}
		}
	}
}

// Number is a number as it is written in a text.
type Number struct {
	Start, End int
	// Cents is a hundred times its value. Other is the same if a point and a comma swap their meanings.
	Cents, Other int64
}

// Numbers yields each number, with the points and commas inside it.
func Numbers(text string) iter.Seq[Number] {
	return func(yield func(Number) bool) {
		for i := 0; i < len(text); i++ {
			if !isDigit(text[i]) {
				continue
			}
			start := i
			for i < len(text) && (isDigit(text[i]) ||
				(text[i] == '.' || text[i] == ',') && i+1 < len(text) && isDigit(text[i+1])) {
				i++
			}
			if !yield(Number{start, i, cents(text[start:i], '.'), cents(text[start:i], ',')}) {
				return
			}
		}
	}
}

// cents is -1 for what is too long to be an amount.
func cents(number string, decimal byte) int64 {
	whole, fraction := number, ""
	if at := strings.LastIndexByte(number, decimal); at >= 0 && strings.IndexByte(number, decimal) == at {
		whole, fraction = number[:at], number[at:]
	}
	if len(whole) > 15 {
		return -1
	}
	var n int64
	for i := range len(whole) {
		if isDigit(whole[i]) {
			n = n*10 + int64(whole[i]-'0')
		}
	}
	if fraction == "" {
		return n * 100
	}
	part, _ := strconv.ParseFloat("."+Head(fraction[1:], 8), 64) // 0 if it has a separator
	return n*100 + int64(math.Round(part*100))
}

var (
	currencySigns = []string{"$", "€", "£", "¥", "₹", "₩", "₽", "USD", "EUR", "GBP", "CHF", "JPY", "CAD", "AUD", "INR"}
	currencyWords = []string{"dollar", "euro", "pound", "franc", "rupee", "yen"}
)

// Amounts gives the numbers that have a currency beside them.
func Amounts(text string) (amounts []Number) {
	for n := range Numbers(text) {
		before, after := strings.TrimSuffix(text[:n.Start], " "), strings.TrimPrefix(text[n.End:], " ")
		marked := false
		for _, sign := range currencySigns {
			marked = marked || strings.HasSuffix(before, sign) ||
				strings.HasPrefix(after, sign) && !HasDigit(Head(after, len(sign)+1))
		}
		for _, word := range currencyWords {
			marked = marked || strings.HasPrefix(after, word)
		}
		if marked && n.Cents > 0 {
			amounts = append(amounts, n)
		}
	}
	return amounts
}

// Tokens yields the pieces of a text that could be ids or addresses: ASCII, with no space, and with a digit or an @.
func Tokens(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for token := range strings.FieldsFuncSeq(text, func(r rune) bool {
			return r >= utf8.RuneSelf || !isDigit(byte(r)) && !isLetter(byte(r)) && !strings.ContainsRune("-_#@.+/:", r)
		}) {
			token = strings.Trim(token, "-_.+/:")
			if (HasDigit(token) || IsEmail(token)) && !yield(token) {
				return
			}
		}
	}
}

// IsEmail tells whether a token looks like an email address.
func IsEmail(token string) bool {
	local, domain, _ := strings.Cut(token, "@")
	return local != "" && strings.Contains(domain, ".") && isLetter(domain[len(domain)-1]) &&
		!strings.ContainsAny(token, " /:")
}

// IsID tells whether a token looks like a reference, such as INV-204, #88123 or K7Q2ZD, rather than a date, a time or a
// measure.
func IsID(token string) bool {
	digits := len(Digits(token))
	if len(token) < 4 || len(token) > 48 || digits == 0 || strings.ContainsAny(token, " ./:@+\n") {
		return false
	}
	switch bare := strings.Trim(token, "0123456789-"); {
	case bare == "":
		return digits >= 5 && !strings.Contains(token, "-") || digits >= 9
	case token[0] == '#':
		return digits >= 3
	case isDigit(token[0]):
		return len(token) >= 6 && (HasDigit(bare) || len(bare) > 3) && strings.ToUpper(token) == token &&
			strings.Count(token, "-") != 2
	}
	return digits >= 3 || digits == 2 && strings.ToUpper(token) == token &&
		(len(token) >= 6 || strings.Contains(token, "-"))
}
