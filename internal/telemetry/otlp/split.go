package otlp

// Split cuts a request that passed Check into requests of about target bytes, between events and in order.
// A part is larger only if one event is, or if its resource and scope take over half of target.
// A body that fits is returned as it is.
func Split(signal Signal, clean []byte, target int) [][]byte {
	if len(clean) <= target {
		return [][]byte{clean}
	}
	return repack(signal, clean, target)
}

// repack copies the acceptable events of a well-formed request into new requests.
func repack(signal Signal, body []byte, target int) [][]byte {
	p := &packer{target: target, left: len(body)}
	w := walker{packer: p}
	_ = w.request(signal, body) // the caller has seen it succeed
	p.flush()
	return p.parts
}

// packer builds requests from events, giving each the resource, scope and metric that it came with.
// A nil packer does nothing.
type packer struct {
	target  int
	left    int // at least the size of the events to come
	parts   [][]byte
	part    builder
	path    []level // the holders around the event at hand, outermost first
	handles []int   // of the holders in path that are open in part
}

type level struct {
	field *field
	body  []byte
}

func (p *packer) enter(f *field, body []byte) {
	if p != nil {
		p.path = append(p.path, level{f, body})
	}
}

func (p *packer) leave() {
	if p != nil {
		p.path = p.path[:len(p.path)-1]
		p.closeTo(len(p.path))
	}
}

func (p *packer) add(f *field, event []byte, context int) {
	if p == nil {
		return
	}
	needed := len(event)
	if len(p.handles) == 0 {
		needed += context
	}
	// Twice the context keeps the output in proportion to the input, however large a resource is.
	if p.part.size()+needed > max(p.target, 2*context) {
		p.flush()
	}
	if p.part.buf == nil {
		const framing = 1 << 10
		p.part.buf = make([]byte, 0, max(min(p.target, p.left), context+len(event))+framing)
	}
	for _, l := range p.path[len(p.handles):] {
		p.open(l)
	}
	p.part.buf = AppendBytes(p.part.buf, f.number, event)
	p.left -= len(event)
}

// open starts a holder with all that it has besides its children.
func (p *packer) open(l level) {
	p.handles = append(p.handles, p.part.open(l.field.number))
	for own := range l.field.message.ownFields(l.body) {
		p.part.buf = append(p.part.buf, own...)
	}
}

func (p *packer) closeTo(depth int) {
	for last := len(p.handles) - 1; last >= depth; last-- {
		p.part.close(p.handles[last])
		p.handles = p.handles[:last]
	}
}

func (p *packer) flush() {
	if p.part.size() > 0 {
		p.closeTo(0)
		p.parts = append(p.parts, p.part.finish())
	}
}
