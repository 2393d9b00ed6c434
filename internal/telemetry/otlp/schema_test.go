package otlp

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Stored ids depend on which fields are taken apart, so a newer opentelemetry/proto must not add to them.
func TestFieldsThatAreTakenApart(t *testing.T) {
	want := map[string]string{
		"Span":                          " 5:text 9:KeyValue 11:Event 13:Link 15:Status",
		"Event":                         " 2:text 3:KeyValue",
		"Link":                          " 4:KeyValue",
		"Status":                        " 2:text",
		"LogRecord":                     " 5:AnyValue 6:KeyValue",
		"Metric":                        " 5:Gauge 7:Sum 9:Histogram 10:ExponentialHistogram 11:Summary 12:KeyValue",
		"Gauge":                         " 1:NumberDataPoint",
		"Sum":                           " 1:NumberDataPoint",
		"Histogram":                     " 1:HistogramDataPoint",
		"ExponentialHistogram":          " 1:ExponentialHistogramDataPoint",
		"Summary":                       " 1:SummaryDataPoint",
		"NumberDataPoint":               " 5:Exemplar 7:KeyValue",
		"HistogramDataPoint":            " 8:Exemplar 9:KeyValue",
		"ExponentialHistogramDataPoint": " 1:KeyValue 11:Exemplar",
		"SummaryDataPoint":              " 6:ValueAtQuantile 7:KeyValue",
		"ValueAtQuantile":               "",
		"Exemplar":                      " 7:KeyValue",
		"Resource":                      " 1:KeyValue",
		"InstrumentationScope":          " 3:KeyValue",
		"KeyValue":                      " 2:AnyValue",
		"AnyValue":                      " 1:text 5:ArrayValue 6:KeyValueList 7:text",
		"ArrayValue":                    " 1:AnyValue",
		"KeyValueList":                  " 1:KeyValue",
	}
	got := map[string]string{}
	var describe func(*Message)
	describe = func(m *Message) {
		if _, seen := got[m.name]; seen {
			return
		}
		got[m.name] = ""
		for number := range uint64(64) {
			if inner := m.Inner(number); inner != nil {
				got[m.name] += fmt.Sprintf(" %d:%s", number, inner.name)
				describe(inner)
			} else if m.IsText(number) {
				got[m.name] += fmt.Sprintf(" %d:text", number)
			}
		}
	}
	for _, m := range []*Message{Span, LogRecord, Metric, Resource, Scope} {
		describe(m)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("add a new message to opaqueMessages (-want +got):\n%s", diff)
	}
}
