package mask

import "bytes"

// maxGap bounds what may stand between the name and the value of a pair.
const maxGap = 160

// pair reads a record that gives a secret's name in one field and its value in another, in either order: a variable
// of Kubernetes or ECS, an XML property, a Terraform variable.
func (s *scanner) pair(n name) {
	text := s.text
	label, isLabelled := labelBefore(text, n.start)
	if !isLabelled || n.start < s.paired || n.alone && n.min > anyValue && !n.env && quoteAt(text, n.end) == nil {
		return
	}
	floor := s.paired
	s.paired = n.end
	n = n.asVariable()
	if quote := quoteAt(text, n.end); quote != nil { // <entry key="name">value</entry>
		if f, found := s.content(n, n.end+len(quote)); found {
			s.also = append(s.also, f)
			return
		}
	}
	near := text[:min(len(text), n.end+maxGap)]
	for i := n.end; i < len(near); i++ {
		end := valueLabelEnd(text, i)
		if end < 0 {
			continue
		}
		gap := text[n.end:i]
		if hasPrefixFold(text[label:], "variable") {
			_, gap, _ = bytes.Cut(gap, []byte("{"))
		}
		if !oneRecord(gap) {
			break
		}
		field := scanner{text: text, paired: len(text)}
		f, found := field.fieldValue(n, end)
		s.paired = max(s.paired, field.judged)
		if found {
			s.also = append(s.also, f)
		}
		if field.judged > 0 {
			return
		}
	}
	const maxTries = 3 // the value may itself hold the word
	for i, tries := label-1, 0; i >= floor && tries < maxTries; i-- {
		if end := valueLabelEnd(text[:label], i); end >= 0 {
			tries++
			field := scanner{text: text[:label], paired: len(text)}
			f, found := field.fieldValue(n, end)
			if found && label-f.end <= maxGap && oneRecord(text[f.end:label]) {
				s.also = append(s.also, f)
				return
			}
		}
	}
}

var labelJoints = classOf(" \t:=>\"'\\/")

// labelBefore finds the word that says that a name follows at i, as in name: or key=".
func labelBefore(text []byte, i int) (start int, found bool) {
	from := max(0, i-2*maxName)
	before := text[from:i]
	if byteAt(text, i-1) == '/' { // a parameter's path
		before = before[:pathChars.skipBack(before, len(before))]
	}
	before = before[:labelJoints.skipBack(before, len(before))]
	for _, escape := range [...]string{`\u003e`, `\u003d`} {
		if hasSuffixFold(before, escape) {
			before = bytes.TrimRight(before[:len(before)-len(escape)], `\`)
		}
	}
	for _, word := range [...]string{"name", "key", "variable"} {
		if hasSuffixFold(before, word) {
			return from + len(before) - len(word), true
		}
	}
	return 0, false
}

var pathChars = classOf(digits + upper + lower + "_-./")

// valueLabelEnd gives the end of the word at i if that says that a value follows, and else -1.
func valueLabelEnd(text []byte, i int) int {
	if !oneOf(text[i]|0x20, "vds") {
		return -1
	}
	for _, word := range [...]string{"value", "default", "string", "secret-string"} {
		if end := i + len(word); hasPrefixFold(text[i:], word) && !wordChars[byteAt(text, end)] {
			return end
		}
	}
	return -1
}

// oneRecord reports whether the text between two fields leaves them in one object, list item or element.
func oneRecord(gap []byte) bool {
	for i := 0; i < len(gap); {
		char, next := charAt(gap, i)
		rest := gap[next:]
		switch {
		case char == '{' || char == '}', char == '-' && byteAt(rest, 0) == ' ', hasPrefixFold(gap[i:], "---"):
			return false
		case char == '/': // the end of an element that is neither field
			closes, _ := charAt(rest, 0)
			if closes == '>' || hasPrefixFold(rest, "prop") || hasPrefixFold(rest, "entry") {
				return false
			}
		case hasPrefixFold(gap[i:], "name") && byteAt(gap, i-1) != '/' && !wordChars[byteAt(gap, i+len("name"))]:
			return false
		}
		i = next
	}
	return true
}

// fieldValue reads the value after a pair's label, which ends at i.
func (s *scanner) fieldValue(n name, i int) (finding, bool) {
	n.start, n.end = wordStart(s.text, i-1), i
	n.flag = s.text[n.start] == '-'
	if f, found := s.element(n); found {
		return f, true
	}
	if f, found := s.assignment(n, true); found || !n.flag {
		return f, found
	}
	return s.argument(n, nextArgument(s.text, i))
}
