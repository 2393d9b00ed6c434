package demo

import (
	"testing"
	"time"

	traces "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// runsOf gives the slots of the runs that a load sends, and checks that they lie in the two weeks up to now.
func runsOf(t *testing.T, last *slot, now time.Time) (sent []slot) {
	t.Helper()
	requests, err := madeUp(last, now)
	if err != nil {
		t.Fatal(err)
	}
	for _, request := range requests {
		var data traces.TracesData
		if err := proto.Unmarshal(request.Body, &data); err != nil {
			t.Fatal(err)
		}
		root := data.ResourceSpans[0].ScopeSpans[0].Spans[0]
		start, end := time.Unix(0, int64(root.StartTimeUnixNano)), time.Unix(0, int64(root.EndTimeUnixNano))
		if end.After(now) || now.Sub(start) > 15*24*time.Hour {
			t.Errorf("at %v a run lasts from %v to %v", now, start, end)
		}
		for _, a := range root.Attributes {
			if number, is := numberOf(a.Value.GetStringValue()); is {
				sent = append(sent, slot{number, start})
			}
		}
	}
	return sent
}

func TestALaterLoadAddsOnlyTheTimeSince(t *testing.T) {
	now := time.Date(2030, 3, 30, 12, 0, 0, 0, time.UTC)
	first := runsOf(t, nil, now)
	last := first[len(first)-1]
	if len(first) < 400 || now.Sub(last.start) > 5*time.Minute {
		t.Fatalf("the first load has %d runs, the last at %v", len(first), last.start)
	}
	if again := runsOf(t, &last, now.Add(10*time.Minute)); len(again) > 0 {
		t.Errorf("ten minutes later it sends %v", again)
	}
	for _, days := range []int{1, 400} {
		later := now.AddDate(0, 0, days)
		added := runsOf(t, &last, later)
		if len(added) == 0 || len(added) > min(days*slotsADay, slots) {
			t.Fatalf("%d days later it sends %d runs", days, len(added))
		}
		if added[0].number <= last.number || later.Sub(added[len(added)-1].start) > 3*time.Hour {
			t.Errorf("%d days later it sends the runs from %v to %v", days, added[0], added[len(added)-1])
		}
	}
}
