package bundle_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/proto/pb"
)

// hostileText does not compress, and has a random mix of all that makes the packer write words twice.
func hostileText(random *rand.Rand, size int) string {
	const base64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	odd := []func() string{
		func() string { return `\u00e9` },
		func() string { return `\n` },
		func() string { return "\x00" },
		func() string { return `"` },
		func() string { return "Ⱥ" }, // longer in lower case
		func() string { return fmt.Sprintf(`\u%04x`, 0x4e00+random.IntN(20000)) },
		func() string { return string(rune(0x4e00 + random.IntN(20000))) },
	}
	random.Shuffle(len(odd), func(i, j int) { odd[i], odd[j] = odd[j], odd[i] })
	odd = odd[:1+random.IntN(len(odd))]
	rarity := 1 << random.IntN(14)
	var text strings.Builder
	for text.Len() < size {
		if random.IntN(rarity) == 0 {
			text.WriteString(odd[random.IntN(len(odd))]())
		} else {
			text.WriteByte(base64[random.IntN(len(base64))])
		}
	}
	return text.String()
}

// The sizes are a thousandth of the largest event and of the largest Kafka record.
func TestAnyTextFitsAndComesBackWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 1))
	builder := bundle.Builder{MaxPacked: 36 << 10}
	for round := range 200 {
		text := hostileText(random, 16<<10+random.IntN(16<<10))
		request := eventtest.From{Service: "s"}.Spans(eventtest.Span(1, 1, 0, "big", 0, 1, "text", text))
		var sent []byte
		for e := range event.InRequest(event.Span, "t", request.Body) {
			sent = e.OTLP
			builder.Add("w", 1, e)
		}
		builder.Flush(func(b *pb.Bundle) {
			if size := b.SizeVT(); size > builder.MaxPacked {
				t.Fatalf("round %d: %d bytes of text pack to %d", round, len(text), size)
			}
			events, err := bundle.Events(b)
			if err != nil || len(events) != 1 || !bytes.Equal(events[0].OTLP, sent) {
				t.Fatalf("round %d: the event does not come back: %v", round, err)
			}
		})
	}
}

func TestAShrunkBundleKeepsItsWordsWhileThereIsRoom(t *testing.T) {
	builder := bundle.Builder{MaxPacked: 36 << 10}
	text := strings.Repeat("filler ", 4000) + `caf\u00e9 one\ntwo last`
	request := eventtest.From{Service: "s"}.Spans(eventtest.Span(1, 1, 0, "big", 0, 1, "text", text))
	for e := range event.InRequest(event.Span, "t", request.Body) {
		builder.Add("w", 1, e)
	}
	builder.Flush(func(b *pb.Bundle) {
		for _, word := range []string{"café", "two\n", " last"} {
			if !bytes.Contains(b.Text, []byte(word)) {
				t.Errorf("the text lacks %q", word)
			}
		}
	})
}
