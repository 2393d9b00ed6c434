package load

import (
	"bytes"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

var now = time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)

func generate(t testing.TB, options Options) ([]Request, Counts) {
	t.Helper()
	options.Now = now
	l, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Collect(l.Requests()), l.Total()
}

func TestRequestsAreOTLPAndAddUpToTheTotal(t *testing.T) {
	for _, name := range Names {
		requests, total := generate(t, Options{Name: name, Seed: 1, Events: 2000})
		events, finished := 0, Counts{}
		for _, r := range requests {
			_, report, err := otlp.Check(r.Signal, r.Body)
			if err != nil || report.Refused > 0 || report.Accepted != r.Events {
				t.Fatalf("%s: a request of %d events: %+v, %v", name, r.Events, report, err)
			}
			events += r.Events
			for _, s := range r.Finished {
				finished.Add(s.Counts)
			}
		}
		if events != total.All() || finished != total || events < 2000 || events > 2200 {
			t.Errorf("%s: %d events sent, sessions add up to %+v, total %+v", name, events, finished, total)
		}
	}
}

func TestTheSeedDecidesTheBytes(t *testing.T) {
	first, _ := generate(t, Options{Name: Mix, Seed: 1, Events: 1000})
	again, _ := generate(t, Options{Name: Mix, Seed: 1, Events: 1000})
	if !slices.EqualFunc(first, again, func(a, b Request) bool { return bytes.Equal(a.Body, b.Body) }) {
		t.Error("one seed gave two loads")
	}

	ids := regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f-]{27}|(?:call_|chatcmpl-|toolu_|req_)\w*\d\w*|thread-\w+-00\d`)
	seen := map[string]bool{}
	for _, r := range first {
		for _, id := range ids.FindAll(r.Body, -1) {
			seen[string(id)] = true
		}
	}
	other, _ := generate(t, Options{Name: Mix, Seed: 2, Events: 1000})
	for _, r := range other {
		for _, id := range ids.FindAll(r.Body, -1) {
			if seen[string(id)] {
				t.Fatalf("two seeds share the id %s", id)
			}
		}
	}
}

func TestJSONSaysTheSameAsProtobuf(t *testing.T) {
	binary, _ := generate(t, Options{Name: Mix, Seed: 3, Events: 600})
	text, _ := generate(t, Options{Name: Mix, Seed: 3, Events: 600, JSON: true})
	for i, r := range text {
		body, err := otlp.FromJSON(r.Signal, r.Body)
		got, want := newMessage(r.Signal), newMessage(r.Signal)
		if err != nil || proto.Unmarshal(body, got) != nil || proto.Unmarshal(binary[i].Body, want) != nil || !proto.Equal(got, want) {
			t.Fatalf("request %d differs (%v)", i, err)
		}
	}
}

func TestOneSession(t *testing.T) {
	requests, total := generate(t, Options{Name: ClaudeCode, Events: 3000, OneSession: true})
	last := requests[len(requests)-1]
	if diff := cmp.Diff([]Session{{last.Finished[0].ID, total}}, last.Finished); diff != "" || total.Sessions != 1 {
		t.Errorf("%d sessions\n%s", total.Sessions, diff)
	}
}

func BenchmarkRequests(b *testing.B) {
	l, err := New(Options{Name: Mix, Events: b.N})
	if err != nil {
		b.Fatal(err)
	}
	b.ResetTimer()
	for range l.Requests() {
	}
}
