package mask

import "bytes"

// maxIndent bounds how far back a line's start is looked for.
const maxIndent = 96

// lineBreakEnd gives the end of the line break at i, escaped or not, or -1.
func lineBreakEnd(text []byte, i int) int {
	char, next := charAt(text, i)
	if char == '\r' {
		char, next = charAt(text, next)
	}
	if char != '\n' {
		return -1
	}
	return next
}

// lineStart gives the start of the line, or of the string, that holds i.
func lineStart(text []byte, i int) int {
	for floor := max(0, i-maxIndent); i > floor; i-- {
		if before := text[i-1]; before == '\n' || before == '"' || before == 'n' && byteAt(text, i-2) == '\\' {
			break
		}
	}
	return i
}

var arrow = []byte("→")

// indentEnd skips a line's indentation, with the number or the sign that a file viewer or a diff puts before it.
func indentEnd(text []byte, i int) int {
	if oneOf(byteAt(text, i), "+>") {
		i++
	}
	i = blanks.skipEscaped(text, i)
	number := digitChars.skip(text, i)
	char, next := charAt(text, number)
	switch {
	case number == i:
		return i
	case bytes.HasPrefix(text[number:], arrow):
		return blanks.skipEscaped(text, number+len(arrow))
	case oneOf(char, "\t:|\x80"):
		return blanks.skipEscaped(text, next)
	}
	return i
}

var listMarks = classOf(" \t-#<")

// startsLine reports whether only indentation, a list's dash or a comment's sign stands before i.
func startsLine(text []byte, i int) bool {
	return listMarks.skip(text[:i], indentEnd(text[:i], lineStart(text, i))) == i
}

func endsLine(text []byte, i int) bool {
	i = blanks.skip(text, i)
	return i == len(text) || oneOf(text[i], "\r\n\\\"#")
}

func backslashesBefore(text []byte, i int) int { return i - backslashes.skipBack(text, i) }

// wordBefore gives the word that blanks or line breaks part from i, and its start.
func wordBefore(text []byte, i int) ([]byte, int) {
	floor := max(0, i-2*maxName)
	for i > floor {
		if spaces[text[i-1]] {
			i--
		} else if oneOf(text[i-1], "nrt") && byteAt(text, i-2) == '\\' {
			i = floor + backslashes.skipBack(text[floor:], i-1-floor)
		} else {
			break
		}
	}
	start := floor + argumentChars.skipBack(text[floor:], i-floor)
	if start < i && byteAt(text, start-1) == '\\' {
		_, end := escapeAt(text, start-1)
		start = min(max(start, end), i)
	}
	return text[start:i], start
}
