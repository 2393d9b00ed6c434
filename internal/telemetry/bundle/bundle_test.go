package bundle_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/internal/run/redact"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/mask"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	. "github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/proto/pb"
)

func newBuilder(t testing.TB) *bundle.Builder {
	masker, err := mask.New(mask.Config{})
	if err != nil {
		t.Fatal(err)
	}
	return &bundle.Builder{Masker: redact.New(masker, parsers.Config{})}
}

func add(b *bundle.Builder, requests []otlp.Request) (events int) {
	for _, r := range requests {
		for e := range event.InRequest(event.Kind(r.Signal), "topic", r.Body) {
			b.Add("default", 1, e)
			events++
		}
	}
	return events
}

func roundTrip(t *testing.T, requests ...otlp.Request) (bundles []*pb.Bundle, events []*event.Event) {
	b := newBuilder(t)
	add(b, requests)
	b.Flush(func(packed *pb.Bundle) {
		packed = packed.CloneVT()
		read, err := bundle.Events(packed)
		if err != nil || len(read) != int(packed.Events) {
			t.Fatalf("read %d of %d events: %v", len(read), packed.Events, err)
		}
		bundles, events = append(bundles, packed), append(events, read...)
	})
	return bundles, events
}

func describe(e *event.Event) string {
	return fmt.Sprintf("%s %x %x %x %s %s", e.ID, e.OTLP, e.Raw.Resource, e.Raw.Scope, e.Raw.ResourceSchemaUrl, e.Raw.ScopeSchemaUrl)
}

func TestEveryRecordedEventComesBackByteForByte(t *testing.T) {
	for _, c := range parsertest.All(t) {
		var want, got []string
		for _, r := range c.Requests(t) {
			for e := range event.InRequest(event.Kind(r.Signal), "topic", r.Body) {
				want = append(want, describe(e))
			}
		}
		_, events := roundTrip(t, c.Requests(t)...)
		for _, e := range events {
			got = append(got, describe(e))
		}
		slices.Sort(want)
		slices.Sort(got)
		if !slices.Equal(want, got) {
			t.Errorf("%s: its %d events came back as %d, or changed", c.Name, len(want), len(got))
		}
	}
}

func TestABundleNeverSpansTracesOrSessions(t *testing.T) {
	from := From{Service: "s"}
	bundles, _ := roundTrip(t,
		from.Spans(Span(1, 1, 0, "a", 0, 1), Span(2, 1, 0, "b", 0, 1), Span(1, 2, 1, "c", 0, 1)),
		from.Logs(Log(0, "x", "session.id", "one"), Log(0, "x", "session.id", "two"), Log(1, "x", "session.id", "one")))
	var got []string
	for _, b := range bundles {
		got = append(got, fmt.Sprint(len(b.TraceId), " ", b.Session, " ", b.Events))
	}
	if diff := cmp.Diff([]string{"16  2", "16  1", "0 one 2", "0 two 1"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestSecretsAreMaskedWhereverTheyStandAndIDsStay(t *testing.T) {
	secret := "ghp_" + strings.Repeat("aB3", 12)
	for place, request := range map[string]otlp.Request{
		"attribute": From{}.Logs(Log(0, "x", "input", `{"text":"use `+secret+`"}`)),
		"id":        From{}.Logs(Log(0, "x", "request_id", secret)),
		"session":   From{}.Logs(Log(0, "x", "session.id", secret)),
		"escaped":   From{}.Logs(Log(0, `{"text":"\u00e9\n`+secret+`"}`)),
		"resource":  From{Resource: []any{"process.command_args", []any{"--token", secret}}}.Logs(Log(0, "x")),
		"status":    From{}.Spans(Failed(Span(1, 1, 0, "s", 0, 1), secret)),
	} {
		bundles, events := roundTrip(t, request)
		stored, _ := bundles[0].MarshalVT()
		if bytes.Contains(stored, []byte(secret)) || !bytes.Contains(stored, []byte("[masked:")) {
			t.Errorf("%s: stored as %q", place, stored)
		}
		for e := range event.InRequest(event.Kind(request.Signal), "topic", request.Body) {
			if e.ID != events[0].ID {
				t.Errorf("%s: masking changed the id", place)
			}
		}
	}
}

func TestADamagedBundleIsAnError(t *testing.T) {
	bundles, _ := roundTrip(t, parsertest.Named(t, "adk/transfer").Requests(t)...)
	b := bundles[0]
	b.Refs = b.Refs[:len(b.Refs)/2]
	if _, err := bundle.Events(b); err == nil {
		t.Error("half a bundle was read without an error")
	}
}

// Whatever passes the gateway's check must come back, and no damage may make the reader panic.
func FuzzRoundTrip(f *testing.F) {
	for _, r := range parsertest.Named(f, "claudecode/errors").Requests(f) {
		f.Add(uint8(r.Signal), otlp.Split(r.Signal, r.Body, 1500)[0])
	}
	f.Add(uint8(otlp.Logs), From{}.Logs(Log(1, "\x00", "deep", []any{Attrs("k", 1.5), []byte{1}, true, -1})).Body)
	var builder bundle.Builder
	f.Fuzz(func(t *testing.T, signal uint8, body []byte) {
		signal = 1 + (signal+2)%3
		body, _, err := otlp.Check(otlp.Signal(signal), body)
		if err != nil {
			return
		}
		gist := func(e *event.Event) string {
			return fmt.Sprint(e.ID, e.TraceID, e.ParentID, e.Name, e.Start, e.End, e.Scope, e.Resource.Map(), e.Attrs.Map(), e.Body.Any())
		}
		var want, got []string
		for e := range event.InRequest(event.Kind(signal), "topic", body) {
			want = append(want, gist(e))
			builder.Add("default", 1, e)
		}
		builder.Flush(func(packed *pb.Bundle) {
			var r bundle.Reader
			if err := r.Each(packed, func(e *event.Event) { got = append(got, gist(e)) }); err != nil {
				t.Fatal(err)
			}
			damaged := packed.CloneVT()
			damaged.Refs = body[:min(len(body), 64)]
			_ = r.Each(damaged, func(*event.Event) {})
		})
		slices.Sort(want)
		slices.Sort(got)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}

var benchmarked = []string{"langgraph/supervisor-openinference", "adk/transfer", "claudecode/with-traces"}

func BenchmarkDecode(b *testing.B) {
	for _, name := range benchmarked {
		b.Run(name, func(b *testing.B) {
			requests, builder, events := parsertest.Named(b, name).Requests(b), newBuilder(b), 0
			b.ReportAllocs()
			for b.Loop() {
				events += add(builder, requests)
				builder.Flush(func(*pb.Bundle) {})
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(events), "ns/event")
		})
	}
}

func BenchmarkParse(b *testing.B) {
	for _, name := range benchmarked {
		b.Run(name, func(b *testing.B) {
			bundles, events := parsertest.Named(b, name).Bundles(b, "default"), 0
			gatherer := facts.Gatherer{Chain: parsers.NewChain(parsers.Config{}, parsers.Builtin())}
			b.ReportAllocs()
			for b.Loop() {
				for _, packed := range bundles {
					if err := gatherer.Add(packed); err != nil {
						b.Fatal(err)
					}
					events += int(packed.Events)
				}
				gatherer.Take()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(events), "ns/event")
		})
	}
}
