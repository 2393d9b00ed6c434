package parse

import (
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"
)

// Image is an attachment whose bytes the telemetry has, in a format that cannot hold a script or an address.
type Image struct {
	ID        string `json:"id"`
	Mark      string `json:"mark" doc:"What stands for it in the text."`
	MediaType string `json:"media_type" enum:"image/png,image/jpeg,image/gif,image/webp"`
	// Base64 is in either alphabet.
	Base64 string `json:"-"`
}

// AppendImage adds the image that some base64 or a data: URL holds, if it does, whatever it is called.
func AppendImage(to []Image, mark, encoded string) []Image {
	if strings.HasPrefix(encoded, "data:") {
		_, encoded, _ = strings.Cut(encoded, ";base64,")
	}
	mediaType := imageType(encoded)
	if mediaType == "" {
		return to
	}
	return append(to, Image{fmt.Sprintf("%016x", xxh3.HashString(encoded)), mark, mediaType, encoded})
}

// imageType goes by how each format's signature reads in base64.
func imageType(encoded string) string {
	switch {
	case len(encoded) < 32:
		return ""
	case strings.HasPrefix(encoded, "iVBORw0KGg"):
		return "image/png"
	case strings.HasPrefix(encoded, "/9j/"), strings.HasPrefix(encoded, "_9j_"):
		return "image/jpeg"
	case strings.HasPrefix(encoded, "R0lGOD"):
		return "image/gif"
	case strings.HasPrefix(encoded, "UklGR") && encoded[12:16] == "RUJQ":
		return "image/webp"
	}
	return ""
}
