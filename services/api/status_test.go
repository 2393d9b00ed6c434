package api_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	logspb "go.opentelemetry.io/proto/otlp/logs/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

func (f fixture) addRequest(kind event.Kind, topic string, request proto.Message) {
	f.Helper()
	var builder bundle.Builder
	for e := range event.InRequest(kind, topic, must.Get(proto.Marshal(request))) {
		builder.Add(f.workspace, newYear.UnixNano(), e)
	}
	builder.Flush(func(b *pb.Bundle) { f.add(b.CloneVT()) })
}

func TestStatusAccountsForEachSource(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	trace, span, scope := []byte("0123456789abcdef"), []byte("01234567"), &commonpb.InstrumentationScope{Name: "shop"}
	logs := func(records ...*logspb.LogRecord) {
		f.addRequest(event.Log, "app.logs", &logspb.LogsData{ResourceLogs: []*logspb.ResourceLogs{{ScopeLogs: []*logspb.ScopeLogs{{Scope: scope, LogRecords: records}}}}})
	}
	boot := &logspb.LogRecord{EventName: "boot", TimeUnixNano: 1}
	logs(boot)
	logs(boot, &logspb.LogRecord{EventName: "boot", TimeUnixNano: 2}, &logspb.LogRecord{EventName: "slow", TraceId: trace, SpanId: span, SeverityNumber: 13})
	f.addRequest(event.Span, "app.spans", &tracepb.TracesData{ResourceSpans: []*tracepb.ResourceSpans{{ScopeSpans: []*tracepb.ScopeSpans{{Scope: scope, Spans: []*tracepb.Span{
		{TraceId: trace, SpanId: span, ParentSpanId: []byte("missing!"), Name: "GET /cart", Links: []*tracepb.Span_Link{{TraceId: trace, SpanId: span}}},
	}}}}}})
	f.load("adk/transfer")
	refusal := &pb.Refusal{Id: "1", Workspace: f.workspace, Topic: "app.spans", Events: 2, Reason: "no span id", Received: newYear.UnixNano()}
	if err := f.deps.Store.InsertRefusals(t.Context(), []*pb.Refusal{refusal, refusal}); err != nil {
		t.Fatal(err)
	}

	traceID, spanID := fmt.Sprintf("%x", trace), fmt.Sprintf("%x", span)
	want := []apitypes.Source{
		{Topic: "app.logs", Accepted: 3, Unparsed: 3, Samples: []apitypes.Sample{{Name: "boot", Scope: "shop"}, {Name: "slow", Scope: "shop", TraceID: traceID, SpanID: spanID}}},
		{Topic: "app.spans", Accepted: 1, Unparsed: 1, Refused: 2, Refusals: []apitypes.Refusal{{Reason: "no span id", Events: 2, Last: newYear}},
			Samples: []apitypes.Sample{{Name: "GET /cart", Scope: "shop", TraceID: traceID, SpanID: spanID}}},
		{Topic: "otlp", Accepted: 17, Claimed: []apitypes.Claim{{Parser: "adk", Events: 17}}},
	}
	status := get[apitypes.Status](f, "/status")
	for i, source := range status.Sources {
		if source.LastAccepted.IsZero() || source.LastAccepted.After(status.Time) {
			t.Errorf("at %v, %s last accepted events at %v", status.Time, source.Topic, source.LastAccepted)
		}
		status.Sources[i].LastAccepted = time.Time{}
	}
	want[1].LastRefused = want[1].Refusals[0].Last
	if diff := cmp.Diff(want, status.Sources, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(apitypes.Sample{}, "Declined"),
		cmpopts.SortSlices(func(a, b apitypes.Sample) bool { return a.Name < b.Name })); diff != "" {
		t.Fatal(diff)
	}
	if declined := status.Sources[1].Samples[0].Declined; status.Unparsed != 4 || len(declined) != len(parsers.Builtin()) {
		t.Errorf("%d unparsed; declined by %v", status.Unparsed, declined)
	}
	if limited := get[apitypes.Status](f.as(access.Usage), "/status"); len(limited.Sources[0].Samples) > 0 {
		t.Error("the usage role sees samples")
	}
	other := f.in(t, "other")
	if status := get[apitypes.Status](other, "/status"); status.Unparsed > 0 || len(status.Sources) > 0 {
		t.Errorf("another workspace has %+v", status)
	}
	for role, want := range map[access.Role]int{access.Admin: 1, access.Read: 0} {
		if got := get[page.List[apitypes.Workspace]](other.as(role), "/workspaces").Items; len(got) != want {
			t.Errorf("%s sees the workspaces %v", role, got)
		}
	}

	// What no parser knew still opens.
	detail := get[apitypes.SpanDetail](f, "/traces/"+traceID+"/spans/"+spanID)
	if len(detail.Links) != 1 || len(detail.LogRecords) != 1 || detail.LogRecords[0].Severity != "warn" {
		t.Errorf("got %+v", detail)
	}
	if parent := get[apitypes.SpanDetail](f, "/traces/"+traceID+"/spans/"+detail.ParentSpanID); !parent.Placeholder {
		t.Errorf("the missing parent is %+v", parent)
	}
}
