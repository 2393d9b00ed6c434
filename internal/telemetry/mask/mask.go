// Package mask replaces credentials in text with a mark that names their kind, such as [masked:github-token].
//
// Masking twice changes nothing, JSON stays valid at every depth of escaping, and time is linear in the text.
// A secret is known by its form, by its name or by its place in a command or manifest; one with none is not found.
package mask

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
)

// Config says what is masked.
type Config struct {
	Patterns  []string `name:"mask-pattern" sep:"none" placeholder:"REGEXP" help:"Also mask what this regular expression (RE2) matches. Repeat the flag for more, or join them with |."`
	NoBuiltin bool     `name:"no-mask-credentials" help:"Store API keys, tokens, private keys and passwords as they arrive, instead of masking them."`
}

// A Masker is safe for concurrent use.
type Masker struct {
	builtin bool
	custom  *regexp.Regexp // nil without patterns
}

// New checks the patterns. Its errors do not quote them, since a pattern may spell out a secret.
func New(cfg Config) (*Masker, error) {
	custom, err := compile(cfg.Patterns)
	if err != nil {
		return nil, fmt.Errorf("--mask-pattern %w", err)
	}
	return &Masker{builtin: !cfg.NoBuiltin, custom: custom}, nil
}

// MayHold reports whether Mask could change any value that b was made from. b may hold those values and
// their keys cut after double quotes, in any order and with any bytes between the pieces. It does not allocate.
func (m *Masker) MayHold(b []byte) bool {
	if m.custom != nil || !m.builtin {
		return m.custom != nil
	}
	s := scanner{text: b, loose: true}
	_, found := s.next()
	return found
}

// maxRounds bounds the work on a text in which each mark uncovers a further match.
const maxRounds = 8

// Text masks a text that belongs to no attribute.
func (m *Masker) Text(text string) string {
	masked, _ := m.Mask("", []byte(text))
	return string(masked)
}

// Mask is an event.Edit: it gives text with its secrets masked, and whether it had any. key is the
// attribute that holds the text. text is never modified, and is itself the result if it is clean.
func (m *Masker) Mask(key string, text []byte) ([]byte, bool) {
	// A mark puts a word boundary where there was none, so go on until nothing changes.
	for round := range maxRounds {
		masked, changed := m.maskOnce(key, text)
		if !changed {
			return text, round > 0
		}
		text = masked
	}
	return maskWhole(text, "secret"), true
}

// Keys names the texts of one event, in their order. It gives a value the name that the text before it holds: that of a
// flag in a list of arguments, or the field name of a map with the field value.
type Keys struct {
	key  string
	text []byte
}

// Next gives the key to mask a text under. It borrows both until the next call.
func (k *Keys) Next(key string, text []byte) string {
	before := *k
	*k = Keys{key, text}
	isArgument := key == before.key && byteAt(before.text, 0) == '-' && byteAt(text, 0) != '-'
	isPair := key == "value" && (before.key == "name" || before.key == "key")
	if (isArgument || isPair) && len(before.text) <= maxName && dotted.skip(before.text, 0) == len(before.text) {
		return string(before.text)
	}
	return key
}

func (m *Masker) maskOnce(key string, text []byte) ([]byte, bool) {
	changed := false
	if m.builtin {
		text, changed = maskCredentials(key, text, nil)
	}
	if m.custom != nil {
		if masked, found := maskCustom(m.custom, text, 0, nil); found {
			return masked, true
		}
	}
	return text, changed
}

func maskCredentials(key string, text []byte, choice Choice) ([]byte, bool) {
	if n, isSecret := nameOfKey([]byte(key)); isSecret && n.asVariable().admits(bytes.TrimLeft(text, `["`)) {
		if f, ok := secretIn(text, 0, len(text), n.kind); ok && f.start == 0 && !isMark(bytes.Trim(text, `"`)) {
			return maskWhole(text, choice.kind(text, f.kind)), true
		} else if ok && f.start > 0 {
			return appendMark(bytes.Clone(text[:f.start]), choice.kind(text[f.start:], f.kind)), true
		}
	}
	out := splice{text: text, choice: choice}
	s := scanner{text: text}
	for _, f := range s.all() {
		out.mark(f)
	}
	return out.result()
}

func maskWhole(text []byte, kind string) []byte {
	if isJSON(text) {
		return append(appendMark([]byte{'"'}, kind), '"')
	}
	return appendMark(nil, kind)
}

// isJSON leaves out bare numbers and words, which are more likely plain text.
func isJSON(text []byte) bool {
	trimmed := bytes.TrimSpace(text)
	if len(trimmed) < 2 {
		return false
	}
	first, last := trimmed[0], trimmed[len(trimmed)-1]
	return (first == '{' && last == '}' || first == '[' && last == ']' || first == '"' && last == '"') && json.Valid(text)
}
