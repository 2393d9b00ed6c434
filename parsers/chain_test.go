package parsers_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

type scripted struct {
	name  string
	parse func(*pb.Facts) error
}

func (s scripted) Name() string                            { return s.name }
func (s scripted) Parse(_ *event.Event, f *pb.Facts) error { return s.parse(f) }
func (s scripted) Content(*event.Event) parse.Content      { panic("no content") }

func parseOne(chain *parsers.Chain, topic string, from eventtest.From, attrs ...any) (facts *pb.Facts, accepted parsers.Parser) {
	facts = &pb.Facts{}
	for e := range event.InRequest(event.Span, topic, from.Spans(eventtest.Span(1, 2, 3, "span", 10, 0, attrs...)).Body) {
		accepted = chain.Parse(e, facts)
		parsers.Content(accepted, e, facts)
	}
	return facts, accepted
}

func TestTheChainGoesByTopicThenPrefixThenTheList(t *testing.T) {
	decline := func(*pb.Facts) error { return parse.Declined("no") }
	for topic, want := range map[string][]string{
		"otlp_spans": {"a", "b", "b.spans", "c"},
		"c.spans":    {"c", "a", "b", "b.spans"},
		"b.spans":    {"b.spans", "b", "a", "c"},
	} {
		chain := parsers.NewChain(parsers.Config{}, []parsers.Parser{scripted{"a", decline}, scripted{"b", decline}, scripted{"b.spans", decline}, scripted{"c", decline}})
		var got []string
		chain.Refused = func(parser string, _ error) { got = append(got, parser) }
		facts, accepted := parseOne(chain, topic, eventtest.From{})
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", topic, diff)
		}
		if accepted != nil || facts.EventId != 2 || facts.ParentId != 3 || facts.Duration != 0 || facts.Context.Topic != topic {
			t.Errorf("an event that nobody accepts gave %v", facts)
		}
	}
}

func TestAParserThatFailsIsCountedAndLeavesNoTrace(t *testing.T) {
	chain := parsers.NewChain(parsers.Config{}, []parsers.Parser{
		scripted{"errs", func(f *pb.Facts) error { f.Noise = true; return errors.New("odd") }},
		scripted{"panics", func(f *pb.Facts) error { f.Context.Session = "wrong"; panic("odd") }},
		scripted{"works", func(*pb.Facts) error { return nil }},
		scripted{"too late", func(*pb.Facts) error { return nil }},
	})
	var failed []string
	chain.Failed = func(parser string, _ error) { failed = append(failed, parser) }
	facts, _ := parseOne(chain, "otlp_spans", eventtest.From{})
	if diff := cmp.Diff([]string{"errs", "panics"}, failed); diff != "" || facts.Noise || facts.Context.Session != "" || facts.Context.Parser != "works" {
		t.Errorf("got %v\n%s", facts, diff)
	}
}

func TestEventsCarryWhoAndWhere(t *testing.T) {
	from := eventtest.From{Service: "desk", Resource: []any{"service.version", "1.2", "deployment.environment.name", "prod", "team", "billing", "host.name", "h"}}
	facts, _ := parseOne(parsers.NewChain(parsers.Config{SessionAttributes: []string{"tenant"}}, nil), "t", from, "user.id", 7, "tenant", "north", "team", "other")
	c := facts.Context
	got := []string{c.Service, c.Build, c.Environment, c.User}
	for _, a := range c.Attributes {
		got = append(got, a.Key+"="+a.Value)
	}
	if diff := cmp.Diff([]string{"desk", "1.2", "prod", "7", "team=billing", "tenant=north"}, got); diff != "" {
		t.Error(diff)
	}
}
