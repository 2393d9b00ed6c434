package kafka

import (
	"math/bits"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/twmb/franz-go/pkg/kgo"
)

// inflated lends the memory that fetched batches are decompressed into. That is most of all that a
// consumer allocates, and so sets how often the garbage collector runs.
type inflated [bits.UintSize * classesPerDoubling]sync.Pool

const (
	classesPerDoubling = 4
	smallest           = 4 << 10
	// A larger batch is rare, and too costly to keep room for.
	largest = 4 << 20
)

var buffers inflated

// classOf rounds a size up to one of few.
func classOf(size int) (class, rounded int) {
	size = max(size, smallest)
	shift := bits.Len(uint(size-1)) - 3
	steps := (size-1)>>shift + 1
	return shift*classesPerDoubling + steps - 5, steps << shift
}

func (p *inflated) GetDecompressBytes(compressed []byte, codec kgo.CompressionCodecType) []byte {
	size, err := s2.DecodedLen(compressed)
	if codec != kgo.CodecSnappy || err != nil || size > largest {
		return nil
	}
	class, rounded := classOf(size)
	if buffer, lent := p[class].Get().(*[]byte); lent {
		return *buffer
	}
	return make([]byte, rounded)
}

func (p *inflated) PutDecompressBytes(buffer []byte) {
	if class, rounded := classOf(cap(buffer)); rounded == cap(buffer) && rounded <= largest {
		p[class].Put(&buffer)
	}
}
