package gateway

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// maxNoticed bounds the destinations with refusals between two flushes. Those of any more show only in the metrics.
const maxNoticed = 256

// notices tells the decoder, through records without a value, of requests from which nothing was taken.
// The first for a destination goes at once. Those that follow are summed by reason until the next flush, so that
// a flood of bad requests costs Kafka a few records a second.
type notices struct {
	mu      sync.Mutex
	pending map[destination]reasons
}

// reasons counts refused events by reason. Past maxReasons, further ones are counted together.
type reasons map[string]int

const (
	maxReasons   = 8
	otherReasons = "various reasons, too many at once to list"
)

func newNotices() *notices { return &notices{pending: map[destination]reasons{}} }

// hold keeps a refusal for the next flush, unless it is the first for its destination and should be sent now.
func (n *notices) hold(to destination, refused int, reason string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if held, ok := n.pending[to]; ok {
		if _, listed := held[reason]; !listed && len(held) >= maxReasons {
			reason = otherReasons
		}
		held[reason] += refused
		return true
	}
	if len(n.pending) >= maxNoticed {
		return true
	}
	n.pending[to] = reasons{}
	return false
}

func (n *notices) take() (records []*kgo.Record) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for to, held := range n.pending {
		for reason, refused := range held {
			records = append(records, to.record(nil, refused, reason))
		}
	}
	clear(n.pending)
	return records
}

func (g *Gateway) notify(to destination, refused int, reason string) {
	if !g.notices.hold(to, refused, reason) {
		g.sendNotices(to.record(nil, refused, reason))
	}
}

func (g *Gateway) flushNotices() { g.sendNotices(g.notices.take()...) }

// sendNotices does not retry: the senders have had their answer, and no telemetry is at stake.
func (g *Gateway) sendNotices(records ...*kgo.Record) {
	if len(records) > 0 {
		g.produce(records, g.memory.lease())
	}
}
