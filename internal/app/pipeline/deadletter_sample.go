package pipeline

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/synapsee/synapsee/internal/telemetry/mask"
)

const (
	sampleRunes = 300
	// maskedBytes reaches far past the sample, so that a secret that starts in it is seen whole.
	maskedBytes = 64 << 10
	// hexBytes tell gzip from protobuf, and end before any value of an OTLP request does.
	hexBytes = 8
)

// attribute matches a string attribute of OTLP JSON, even one that is cut short.
var attribute = regexp.MustCompile(
	`("key"\s*:\s*"([^"]*)"\s*,\s*"value"\s*:\s*\{\s*"string_?[vV]alue"\s*:\s*")((?:[^"\\]|\\.)*)`)

// sample shows no text of a binary record, whose broken structure would hide from the masker which texts are secrets.
func sample(masker *mask.Masker, value []byte) string {
	head := value[:min(len(value), maskedBytes)]
	if bytes.ContainsFunc(head, func(r rune) bool { return r < ' ' && r != '\n' && r != '\r' && r != '\t' }) {
		return fmt.Sprintf("% x", head[:min(len(head), hexBytes)])
	}
	head = attribute.ReplaceAllFunc(head, func(match []byte) []byte {
		parts := attribute.FindSubmatch(match)
		text, _ := masker.Mask(string(parts[2]), parts[3])
		return append(bytes.Clone(parts[1]), text...)
	})
	head, _ = masker.Mask("", head)
	return fmt.Sprintf("%.*s", sampleRunes, bytes.ToValidUTF8(head, []byte("\uFFFD")))
}
