package conversation

import (
	"slices"
	"strings"

	"github.com/synapsee/synapsee/parsers/parse"
)

// Image is one whose bytes are left in the span that has them: see Span.Image.
type Image struct {
	parse.Image
	Span *Span
}

func imagesIn(span *Span, found []parse.Image) (images []Image) {
	for _, image := range found {
		image.Mark, image.Base64 = strings.Clone(image.Mark), ""
		images = append(images, Image{image, span})
	}
	return images
}

// Image finds an image of the span's content by its id.
func (s *Span) Image(id string) (parse.Image, bool) {
	content := s.Reported()
	images := slices.Clip(content.Images)
	for _, m := range slices.Concat(content.Input, content.Output) {
		images = append(images, m.Images...)
	}
	at := slices.IndexFunc(images, func(image parse.Image) bool { return image.ID == id })
	if at < 0 {
		return parse.Image{}, false
	}
	return images[at], true
}
