package parsers_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"

	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/proto/pb"
)

// FuzzParseAndResolve damages a recording as edits say. Whatever comes of it, nothing may panic or hang,
// every event counts once, and the result does not depend on order, batching or repeats.
func FuzzParseAndResolve(f *testing.F) {
	var cases [][]*event.Event
	for i, c := range parsertest.All(f) {
		cases = append(cases, parsertest.Events(c.Requests(f)...))
		f.Add(uint8(i), []byte{byte(i), 1, 5, 2, byte(i + 3), 7, 2, 0, 1, 2, 4, 3}, `{"goto":["a"],"x":"\u00e9"}`)
	}
	f.Fuzz(func(t *testing.T, which uint8, edits []byte, text string) {
		chain := parsers.NewChain(parsers.Config{}, parsers.Builtin())
		var facts []*pb.Facts
		distinct := map[[2]any]bool{}
		for _, e := range damage(cases[int(which)%len(cases)], edits[:min(len(edits), 256)], text) {
			chain.Failed = func(parser string, why error) { t.Fatalf("%s on %q: %v", parser, e.Name, why) }
			out := &pb.Facts{}
			if p := chain.Parse(e, out); p != nil {
				content := p.Content(e)
				content.MakeReadable()
			}
			// A session's unit and a trace's never meet.
			if len(facts) > 0 && out.Context.SessionIsUnit != facts[0].Context.SessionIsUnit {
				continue
			}
			identity := [2]any{e.ID, e.TraceID}
			if e.Kind == event.Log { // its id is a hash of all of it
				identity[1] = nil
			}
			facts, distinct[identity] = append(facts, out), true
		}

		resolved := resolve.Explain("unit", &pb.UnitFacts{Facts: facts})
		var counted int64
		for _, share := range resolved.All() {
			counted += share.Summary.Events
		}
		if counted != int64(len(distinct)) {
			t.Fatalf("%d events from %d", counted, len(distinct))
		}
		unit := resolve.NewUnit("unit")
		slices.Reverse(facts)
		for batch := range slices.Chunk(facts, len(facts)/3+1) {
			unit.Add(&pb.UnitFacts{Facts: slices.Concat(batch, batch)})
			unit.Resolve()
		}
		if diff := cmp.Diff(resolved.Summary, unit.Resolve().Summary); diff != "" {
			t.Fatalf("at once against backwards in batches:\n%s", diff)
		}
	})
}

// damage applies edits of four bytes each: what to do, to which event, with which other event, and to which attribute.
func damage(recorded []*event.Event, edits []byte, text string) []*event.Event {
	events := slices.Clone(recorded)
	for ; len(edits) >= 4 && len(events) > 0; edits = edits[4:] {
		at, other, n := int(edits[1])%len(events), events[int(edits[2])%len(events)], int(edits[3])
		e := *events[at]
		events[at], e.Attrs = &e, append(slices.Clone(e.Attrs), event.Attr{Key: text})
		attr := &e.Attrs[n%len(e.Attrs)]
		switch edits[0] % 12 {
		case 0:
			events = slices.Delete(events, at, at+1)
		case 1:
			e.ParentID = other.ID
		case 2:
			e.ID = other.ID
		case 3:
			e.TraceID, e.ParentID = other.TraceID, other.ParentID
		case 4:
			e.Start, e.End = other.Start, other.End
		case 5:
			times := []int64{0, 1, math.MaxInt64, math.MinInt64, other.End}
			e.Start, e.End = times[n%len(times)], times[n/len(times)%len(times)]
		case 6:
			e.Name, e.Failed, e.Status = text, n%2 == 0, text
		case 7:
			e.Origin = other.Origin
		case 8:
			e.Name, e.Attrs = other.Name, other.Attrs
		case 9:
			attr.Value = other.Attrs.Get(attr.Key)
		case 10:
			attr.Value, _ = proto.Marshal(parsertest.AnyValue(strings.ToValidUTF8(text, "")))
		case 11:
			attr.Value, _ = proto.Marshal(parsertest.AnyValue(wrongValues[int(edits[2])%len(wrongValues)]))
		}
	}
	return events
}
