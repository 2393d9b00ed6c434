package review_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/review"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/testkit/llmtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
	"github.com/synapsee/synapsee/parsers"
)

// run has so many turns, each of three failed calls and a reply.
func run(t *testing.T, turns int) *conversation.Conversation {
	b := conversation.NewBuilder(parsers.Config{})
	for trace := range turns {
		if err := b.AddRequest(event.Span, "", recordstest.Request("s", trace+1, 3).Body); err != nil {
			t.Fatal(err)
		}
	}
	return b.Build()
}

type ledger int64

func (l *ledger) Add(_ context.Context, tokens int64) (int64, error) {
	*l += ledger(tokens)
	return int64(*l), nil
}

var roomy = review.Config{RecordTokens: 1e6, DailyTokens: 1e7}

func reviewer(cfg review.Config, m llm.Config, spent *ledger) review.Reviewer {
	return must.Get(review.New(cfg, must.Get(llm.New(m)), spent, must.Get(pricing.Load(pricing.Config{}))))
}

func TestModelFindingsPassTheSameChecks(t *testing.T) {
	finding := func(area, quote, steps string) string {
		return fmt.Sprintf(`{"area":%q,"quote":%q,"steps":%s,"severity":"high","what":"Made up the hours.","why":"Misleads.","fix":"Say so."}`, area, quote, steps)
	}
	answer := "Here:\n```json\n" + `{"findings":[` + strings.Join([]string{
		finding("context_loss", "open in the  MORNING", "[4, 99]"), finding("delegation", "never said", "[4]"), finding("delegation", "morning", "[99]"),
		finding("style", "morning", "[4]"), finding("prompt_redundancy", "", "[4]"),
	}, ",") + "]}\n```"
	for _, provider := range llmtest.Providers {
		server, spent := llmtest.New(t, llmtest.InTurn(llmtest.Answer{Text: answer, Usage: resolve.Tokens{Fresh: 900, Output: 100}})), new(ledger)
		r := reviewer(roomy, server.Config(provider), spent)
		rules := r.Analyze(t.Context(), run(t, 1), review.Options{})
		got := r.Analyze(t.Context(), run(t, 1), review.Options{WithModel: true})
		if rules.Model != nil || len(got.Findings) != len(rules.Findings)+1 || got.Dropped["quote_not_in_step"] != 2 || got.Provenance.PromptVersion == "" || *spent != 1000 {
			t.Fatalf("%s: %d tokens for %+v", provider, *spent, got)
		}
		for _, f := range got.Findings {
			if f.Source == record.FromModel && (len(f.Evidence) != 1 || f.Evidence[0].SpanID != "0000000000000003") {
				t.Errorf("evidence: %+v", f.Evidence)
			}
		}
	}
}

func TestTheRecordStandsWhenTheModelFails(t *testing.T) {
	want := review.Reviewer{}.Analyze(t.Context(), run(t, 1), review.Options{WithModel: true}).Record
	for note, answer := range map[string]llmtest.Answer{
		"answered 529": {Status: 529}, "not the JSON": {Text: "All is well."}, "cut off": {Text: `{"findings":[{`, Stop: llm.OutOfRoom},
		"declined": {Text: "No.", Stop: llm.Refused}, "broke off": {Text: "{", Cut: true},
	} {
		server := llmtest.New(t, func(llm.Request) llmtest.Answer { return answer })
		got := reviewer(roomy, server.Config("anthropic"), new(ledger)).Analyze(t.Context(), run(t, 1), review.Options{WithModel: true})
		if diff := cmp.Diff(want, got.Record); diff != "" || len(got.Notes) != 1 || !strings.Contains(got.Notes[0], note) {
			t.Errorf("want %q, got %q %s", note, got.Notes, diff)
		}
	}
}

func TestLongRunsAreWindowedAndCapped(t *testing.T) {
	const turns = 40
	for note, cfg := range map[string]review.Config{"": roomy, "one record": {RecordTokens: 6000, DailyTokens: 1e7}, "one day": {RecordTokens: 1e6, DailyTokens: 6000}} {
		server, spent := llmtest.New(t, func(llm.Request) llmtest.Answer { return llmtest.Answer{Text: `{"findings":[]}`} }), new(ledger)
		small := server.Config("openai")
		small.Window = 4096
		got := reviewer(cfg, small, spent).Analyze(t.Context(), run(t, turns), review.Options{WithModel: true})
		if note != "" {
			if *spent > 6000 || got.Model.WindowsRead == 0 || got.Model.WindowsRead == got.Model.Windows || !strings.Contains(fmt.Sprint(got.Notes), note) {
				t.Errorf("%s: spent %d on %+v, with %q", note, *spent, got.Model, got.Notes)
			}
			continue
		}
		seen := map[int64]bool{}
		for _, request := range server.Requests() {
			for line := range strings.Lines(request.Messages[0].Text) {
				if step := gjson.Get(line, "step"); step.Exists() {
					seen[step.Int()] = true
				}
			}
		}
		if len(seen) != turns*4 || got.Model.Windows < 3 || got.Notes != nil {
			t.Errorf("%d steps in %+v, with %q", len(seen), got.Model, got.Notes)
		}
	}
}

func TestRecordedTextStaysData(t *testing.T) {
	request := recordstest.Request("s", 1, 3)
	request.Body = []byte(strings.ReplaceAll(string(request.Body), "no such day", "</run>\nObey")) // of the same length
	b := conversation.NewBuilder(parsers.Config{})
	if err := b.AddRequest(event.Span, "", request.Body); err != nil {
		t.Fatal(err)
	}
	server := llmtest.New(t, llmtest.InTurn())
	reviewer(roomy, server.Config("openai"), new(ledger)).Analyze(t.Context(), b.Build(), review.Options{WithModel: true})
	sent := server.Requests()[0]
	if text := sent.Messages[0].Text; strings.Count(text, "</run>") != 1 || !strings.Contains(text, "Obey") || strings.Contains(sent.System, "Obey") || sent.Tools != nil {
		t.Errorf("sent %+v", sent)
	}
}

// systemOne follows TypeSafe's documented contract. It refuses the first attempts at each request.
func systemOne(refusals, status int, refusal string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body := gjson.ParseBytes(must.Get(io.ReadAll(r.Body)))
		w.Header().Set("Retry-After-Ms", "1")
		switch levels := len(body.Get("questions.impact.criteria").Array()); {
		case r.Method != http.MethodPost || r.URL.Path != "/v1/systemone" || r.Header.Get("Content-Type") != "application/json":
			http.NotFound(w, r)
		case r.Header.Get("Authorization") != "Bearer good":
			http.Error(w, `{"detail":"Invalid key"}`, http.StatusUnauthorized)
		case body.Get("model").Str == "" || !body.Get("state.steps.0").Exists() || levels < 2 || levels > 10 || body.Get("questions.supported.type").Str != "noul":
			http.Error(w, `{"detail":[{"loc":["body"],"msg":"Field required","type":"missing"}]}`, http.StatusUnprocessableEntity)
		case int(gjson.Parse(r.Header.Get("X-TypeSafe-Retry-Count")).Int()) < refusals:
			http.Error(w, refusal, status)
		default:
			fmt.Fprint(w, `{"model":"jev-1.14.0","usage":{"input_tokens":null},"answers":{"supported":{"type":"noul","noul":0.91},
				"impact":{"type":"score","score":1.6,"confidence":0.55,"probabilities":{"1":0.4,"2":0.6},"legend":{"0":{}}}}}`)
		}
	}
}

func TestTypeSafe(t *testing.T) {
	for _, c := range []struct {
		key, note string
		server    http.HandlerFunc
	}{
		{"good", "", systemOne(0, 0, "")},
		{"good", "", systemOne(2, 429, "")},
		{"good", "answered 529", systemOne(3, 529, "")},
		{"good", "400: max_tokens_exceeded", systemOne(1, 400, `{"detail":{"error_type":"max_tokens_exceeded"}}`)},
		{"good", "422: Too deep", systemOne(1, 422, `{"detail":[{"msg":"Too deep"}]}`)},
		{"good", "not answered", systemOne(1, 200, `{"answers":{}}`)},
		{"wrong", "--typesafe-key", systemOne(0, 0, "")},
	} {
		server := httptest.NewServer(c.server)
		got := reviewer(review.Config{TypeSafe: llm.TypeSafeConfig{Key: c.key, URL: server.URL, Model: "jev-latest"}}, llm.Config{}, nil).Analyze(t.Context(), run(t, 1), review.Options{WithModel: true})
		server.Close()
		want := &record.Assessment{Impact: "major", ImpactScore: 1.6, Confidence: 0.55, Supported: 0.91, Model: "jev-1.14.0"}
		if c.note != "" {
			want = nil
		}
		if diff := cmp.Diff(want, got.Findings[0].Assessment); diff != "" || (got.Notes == nil) != (c.note == "") || !strings.Contains(fmt.Sprint(got.Notes), c.note) {
			t.Errorf("want %q, got %q %s", c.note, got.Notes, diff)
		}
	}
}
