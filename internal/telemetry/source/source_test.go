package source

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

func fromFlags(args ...string) (*Set, error) {
	var cfg Config
	if _, err := kong.Must(&cfg).Parse(args); err != nil {
		return nil, err
	}
	return NewSet(cfg)
}

func TestFlagsConfigureTopics(t *testing.T) {
	set, err := fromFlags("--source", "billing,workspace=acme,encoding=otlp_json", "--source", "a;otlp,encoding=otlp_json")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []Topic{
		{"billing.logs", Source{"billing", "acme", JSON}, otlp.Logs},
		{"a.metrics", Source{Name: "a"}, otlp.Metrics},
		{"otlp_spans", Source{Name: "otlp", Encoding: JSON}, otlp.Traces},
		{"claude-code.spans", Source{Name: "claude-code"}, otlp.Traces},
	} {
		if got, _ := set.Lookup(want.Name); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	if got := len(set.TopicNames()); got != 27 {
		t.Errorf("got %d topics, want 27", got)
	}
}

func TestBadFlagsNameTheCause(t *testing.T) {
	for flag, want := range map[string]string{
		"a.b": "invalid source name", "api": "invalid source name", "a;a": "configured twice",
		"a,workspace=x/y": "invalid workspace", "a,encoding=avro": "unknown encoding", "a,b": "unknown option",
	} {
		if _, err := fromFlags("--source", flag); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", flag, err, want)
		}
	}
}

func TestHeadersOverrideTheConfiguration(t *testing.T) {
	configured := Topic{Source: Source{Workspace: "acme", Encoding: JSON}}
	sent := Envelope{Workspace: "other", Encoding: Proto, Refused: 3, Reason: "why"}
	for _, c := range []struct {
		topic   Topic
		headers []kgo.RecordHeader
		want    Envelope
	}{
		{Topic{}, nil, Envelope{Workspace: "default", Encoding: Proto}},
		{configured, nil, Envelope{Workspace: "acme", Encoding: JSON}},
		{configured, sent.Headers(), sent},
	} {
		got, err := c.topic.Envelope(c.headers)
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("error %v, (-want +got):\n%s", err, diff)
		}
	}
	for _, key := range []string{HeaderWorkspace, HeaderEncoding, HeaderRefused} {
		if _, err := configured.Envelope([]kgo.RecordHeader{{Key: key, Value: []byte("-1")}}); err == nil {
			t.Errorf("a bad %s was accepted", key)
		}
	}
}
