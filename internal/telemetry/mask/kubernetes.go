package mask

import "bytes"

var (
	kindLabel    = []byte("kind")
	versionLabel = []byte("apiVersion")
	documentEnd  = []byte("---")
)

// kubernetesSecret masks every value of the Secret whose kind ends at i. Its data may stand before or after that.
func (s *scanner) kubernetesSecret(kind, i int) {
	text := s.text
	if kind < s.manifest || !startsManifest(text, kind) {
		return
	}
	start := kind
	for start > s.manifest && !startsManifest(text, start-1) {
		start--
	}
	// The API writes apiVersion right after kind.
	end := i
	for end < len(text) && (!startsManifest(text, end) || text[end] == 'a' && end-i < 40) {
		end++
	}
	s.manifest = i
	text = text[:end]
	for at := start; ; {
		n := bytes.Index(text[at:], []byte("ata"))
		if n < 0 {
			return
		}
		at += n + len("ata")
		label := wordStart(text, at-1)
		colon := at + len(quoteAt(text, at))
		if word := string(text[label:at]); byteAt(text, colon) != ':' || word != "data" && word != "stringData" {
			continue
		}
		if open := spaces.skipEscaped(text, colon+1); byteAt(text, open) == '{' {
			at = s.flowValues(text, open+1, name{kind: "secret", env: true})
		} else {
			at = s.blockValues(text, label, colon+1)
		}
		s.manifest = max(s.manifest, at)
	}
}

// startsManifest reports whether a word stands at i that a manifest has only once, or the line between two.
func startsManifest(text []byte, i int) bool {
	for _, label := range [...][]byte{kindLabel, versionLabel} {
		if end := i + len(label); text[i] == label[0] && bytes.HasPrefix(text[i:], label) {
			return byteAt(text, end+len(quoteAt(text, end))) == ':'
		}
	}
	return text[i] == '-' && bytes.HasPrefix(text[i:], documentEnd) && byteAt(text, i-1) != '-' &&
		lineBreakEnd(text, i+len(documentEnd)) >= 0 && startsLine(text, i)
}

var flowJoints = classOf(" \t\r\n,")

// flowValues masks the values of {"a": "b", c: d}, and gives where it stopped.
func (s *scanner) flowValues(text []byte, i int, n name) int {
	for {
		key := flowJoints.skipEscaped(text, i)
		key += len(quoteAt(text, key))
		field := scanner{text: text, paired: len(text)} // so that it opens no map within
		n.start, n.end = key, dotted.skip(text, key)
		f, found := field.assignment(n, true)
		if n.end == key || field.judged <= i {
			return i
		}
		if found {
			s.also = append(s.also, f)
		}
		i = field.judged + len(quoteAt(text, field.judged))
	}
}

var lineChars = allBut("\"\\")

// blockValues masks the values in the lines of YAML that are indented below a label, and gives where it stopped.
func (s *scanner) blockValues(text []byte, label, i int) int {
	outer, entries := label-lineStart(text, label), 0
	for {
		line := lineBreakEnd(text, blanks.skip(text, i))
		if line < 0 {
			return i
		}
		start := indentEnd(text, line)
		if lineBreakEnd(text, start) >= 0 {
			i = start
			continue
		}
		if start-line <= outer {
			return i
		}
		if entries == 0 || start-line <= entries { // else the line goes on with the value above
			entries = start - line
			if colon := dotted.skip(text, start); byteAt(text, colon) == ':' {
				start = blanks.skip(text, colon+1)
			}
		}
		// Quotes stay, since any of them may end a JSON string around the manifest.
		for i = start; ; {
			i += len(quoteAt(text, i))
			from := i
			i = lineChars.skipEscaped(text, from)
			if value := text[from:i]; alnum.any(value) && value[0] != '#' && !isPlaceholder(bytes.Trim(value, "'")) {
				s.also = append(s.also, finding{start: from, end: i, kind: "secret"})
			}
			quote := quoteAt(text, i)
			if quote == nil || len(quote) <= backslashesBefore(text, line-1) {
				break
			}
		}
	}
}
