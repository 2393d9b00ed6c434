package mask

var (
	elementChars = allBut("<\"\\")
	tagChars     = allBut("<>\\")
)

// element reads <name>value</name>.
func (s *scanner) element(n name) (finding, bool) {
	text := s.text
	opens := charBefore(text, n.start)
	if opens != '<' && opens != ':' {
		return finding{}, false
	}
	i := n.end
	if byteAt(text, i) == ' ' && opens == '<' && n.min == anyValue { // its attributes
		near := text[:min(len(text), i+maxGap)]
		for i = tagChars.skip(near, i); quoteAt(near, i) != nil; {
			i = tagChars.skip(near, i+len(quoteAt(near, i)))
		}
	}
	return s.content(n.asSetting(), i)
}

// content reads the text of the element whose tag ends at i.
func (s *scanner) content(n name, i int) (finding, bool) {
	text := s.text
	char, start := charAt(text, i)
	if char != '>' || text[i-1] == '/' {
		return finding{}, false
	}
	if n.min == anyValue {
		start = spaces.skipEscaped(text, start)
	}
	if char, next := charAt(text, start); char == '<' && hasPrefixFold(text[next:], "![cdata[") && n.min == anyValue {
		start = next + len("![cdata[")
		end := cdataChars.skipEscaped(text, start)
		s.judged = end
		if !hasPrefixFold(text[end:], "]]") || markLen(text[start:]) > 0 {
			return finding{}, false
		}
		return s.value(n.kind, start, end)
	}
	if !n.admits(text[start:]) || start < s.widened {
		return finding{}, false
	}
	end := elementChars.skipEscaped(text, start)
	s.widened = end
	char, next := charAt(text, spaces.skipEscaped(text, end))
	if slash, _ := charAt(text, next); char != '<' || slash != '/' { // else it is a placeholder in prose
		return finding{}, false
	}
	return s.value(n.kind, start, max(start, blanks.skipBack(text, end)))
}

var cdataChars = allBut("]\"\\")
