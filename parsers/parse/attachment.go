package parse

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// attach leaves a mark for an image, a recording or a file. A document that comes as text is shown after its mark.
func (m *Message) attach(b block) {
	// The details stand in the block, or one or two levels down.
	var address, name, mediaType, inline string
	inner := Field(b.body, "image_url", "input_audio", "file", "image", "content")
	for _, holder := range []gjson.Result{b.body, inner, b.body.Get("source"), inner.Get("source")} {
		if !holder.IsObject() {
			continue
		}
		address = cmp.Or(address, Field(holder, "uri", "url", "file_url", "fileUri", "file_uri", "s3Location.uri",
			"file_id", "path").Str)
		name = cmp.Or(name, Field(holder, "filename", "name", "title", "displayName", "display_name").Str)
		mediaType = cmp.Or(mediaType, Field(holder, "mime_type", "mimeType", "media_type", "mediaType", "format").Str)
		inline = cmp.Or(inline, Field(holder, "data", "bytes", "base64", "file_data").Str)
	}
	for _, value := range []string{inner.Str, b.body.Get("data").Str} {
		if address == "" && (strings.HasPrefix(value, "data:") || strings.HasPrefix(value, "http")) {
			address = value
		}
	}
	kind := b.body.Get("modality").Str + " " + b.typeName
	mark := Mark(kind, mediaType, cmp.Or(name, address))
	m.Text, m.Images = JoinLines(m.Text, mark), AppendImage(m.Images, mark, cmp.Or(inline, inner.Str, address))

	switch source := b.body.Get("source"); {
	case source.Get("type").Str == "text":
		m.Text = JoinLines(m.Text, source.Get("data").Str)
	case source.Get("content").IsArray() || source.Get("text").Exists():
		m.Text = JoinLines(m.Text, ResultText(Field(source, "content", "text")))
	default:
		m.Opaque = true
	}
}

// Mark stands in a message's text for an attachment, as in "[image: gs://bucket/a.png]". It never holds the bytes.
// kind is the runtime's word for it, and any of the three may be empty.
func Mark(kind, mediaType, address string) string {
	if inline, is := strings.CutPrefix(address, "data:"); is {
		address = ""
		if end := strings.IndexAny(inline, ";,"); end >= 0 {
			mediaType = cmp.Or(mediaType, inline[:end])
		}
	}
	what := "file"
	for _, medium := range []string{"image", "audio", "video"} {
		if strings.Contains(kind, medium) || strings.HasPrefix(mediaType, medium) {
			what = medium
		}
	}
	if detail := cmp.Or(address, mediaType); detail != "" {
		return "[" + what + ": " + event.Clip(detail) + "]"
	}
	return "[" + what + "]"
}
