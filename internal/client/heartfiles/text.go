package heartfiles

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// TextOf reads a text file as editors save it: UTF-8, or UTF-16 with a byte order mark.
func TextOf(name string, content []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return "", fmt.Errorf("%s is not text in UTF-8 or UTF-16", name)
	}
	return string(text), nil
}
