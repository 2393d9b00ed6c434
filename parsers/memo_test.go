package parsers_test

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/proto/pb"
)

func TestMemoChangesNoRecordedContent(t *testing.T) {
	plain, remembering := parsers.NewChain(parsers.Config{}, parsers.Builtin()), parsers.NewChain(parsers.Config{}, parsers.WithMemo(new(parse.Memo)))
	for _, c := range parsertest.All(t) {
		for _, request := range c.Requests(t) {
			for e := range event.InRequest(event.Kind(request.Signal), "", request.Body) {
				var f pb.Facts
				want, got := parsers.Content(plain.Parse(e, &f), e, &f), parsers.Content(remembering.Parse(e, &f), e, &f)
				if !reflect.DeepEqual(want, got) {
					t.Fatalf("%s, %s: %s", c.Name, e.Name, cmp.Diff(want, got))
				}
			}
			clear(request.Body) // the memo must not have borrowed it
		}
	}
}

// Lists are drawn from few items, so that they share beginnings and ends, and half of them are cut short.
func TestMemoChangesNoList(t *testing.T) {
	items := []string{
		`{"t":"a"}`, `{"t":"a" }`, `{"t":"a","n":[{"t":"}"}]}`, `{"t":"\\"}`, `{"t":"\"}]"}`, `{"t":"{\"é\":\"\\u00e9\"}"}`, `{}`, `"text"`, `null`, `[{"t":"b"}]`,
		`{"t":"` + strings.Repeat("long ", 100) + `"}`,
	}
	formats := []*parse.MessageFormat{
		{Append: func(to []parse.Message, item gjson.Result) []parse.Message {
			return append(to, parse.Said(parse.RoleUser, item.Get("t").Str)...)
		}},
		{Append: func(to []parse.Message, item gjson.Result) []parse.Message {
			return append(to, parse.Message{Text: item.Raw})
		}},
	}
	random, memo := rand.New(rand.NewPCG(1, 2)), new(parse.Memo)
	for range 20_000 {
		var chosen []string
		for range random.IntN(5) {
			chosen = append(chosen, items[random.IntN(len(items))])
		}
		list := "[" + strings.Join(chosen, []string{",", ",\n  "}[random.IntN(2)]) + "]"
		list = list[:min(len(list), random.IntN(2*len(list)))]
		format := formats[random.IntN(len(formats))]
		read := func(m *parse.Memo) parse.Content {
			c := parse.Content{Input: m.AppendMessages(nil, gjson.Parse(list), format)}
			c.MakeReadable()
			return c
		}
		if want, got := read(nil), read(memo); !reflect.DeepEqual(want, got) {
			t.Fatalf("%s: %s", list, cmp.Diff(want, got))
		}
	}
}
