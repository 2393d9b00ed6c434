package pricing

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/synapsee/synapsee/internal/run/resolve"
)

func load(t *testing.T, text string) (*Table, error) {
	path := filepath.Join(t.TempDir(), "prices.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(Config{File: path})
}

func TestLookup(t *testing.T) {
	table, err := load(t, "\uFEFFModel, Input, Output\r\nGPT-4o, 7, 8\r\n,,\r\nlocal/llama,0,0\r\n")
	if err != nil {
		t.Fatal(err)
	}
	const unknown = -1
	for model, want := range map[string]float64{
		"claude-sonnet-4-5-20250929": 3, "anthropic/claude-sonnet-4.5": 3, "claude-sonnet-4-5@20250929": 3, "claude-sonnet-4-5[1m]": 3,
		"global.anthropic.claude-sonnet-4-5-20250929-v1:0": 3, "models/gemini-2.5-flash": 0.3, "openai:gpt-5-mini-2025-08-07": 0.25,
		"gpt-4o-2024-05-13": 7, "gpt-4o-mini": 0.15, "local/llama": 0,
		"gpt-5-turbo": unknown, "claude-sonnet-4-5-1": unknown, "ft:gpt-4o:acme::x": unknown, "gemini-2.5": unknown, "llama": unknown, "": unknown,
	} {
		if price, known := table.Lookup(model, "", 0); known != (want != unknown) || known && price.Input != want {
			t.Errorf("%q: got %v, %v; want an input price of %v", model, price, known, want)
		}
	}
}

func TestThePriceFollowsWhatTheTelemetryStates(t *testing.T) {
	table, err := load(t, "model,input,output,service_tier\nmy-deployment,7,7\ngpt-4.1,9,9\no3,8,8\no3,4,4,flex\n")
	if err != nil {
		t.Fatal(err)
	}
	const unknown, long = -1, 272_000
	const profile = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
	type terms = resolve.Terms
	for _, c := range []struct {
		asked string
		terms terms
		band  int64
		input float64
	}{
		{"gpt-3.5-turbo", terms{AnsweredBy: "gpt-4o-2024-08-06"}, 0, 2.5},
		{"gpt-4o", terms{AnsweredBy: "gpt-4o-2024-05-13"}, 0, 5},
		{"gpt-4o", terms{AnsweredBy: "llama-of-a-fallback"}, 0, unknown},
		{"gpt-5", terms{AnsweredBy: "gpt-5-turbo"}, 0, unknown},
		{"gemini-2.5-pro", terms{AnsweredBy: "models/gemini-2.5-pro-preview-12-31"}, 0, 1.25},
		{"a-deployment", terms{AnsweredBy: "gpt-35-turbo", Provider: "az.ai.openai"}, 0, 0.5},
		{"my-deployment", terms{AnsweredBy: "gpt-4o"}, 0, 7},
		{"gpt-4.1", terms{AnsweredBy: "gpt-4.1-2025-04-14"}, 0, 9},
		{"gpt-4.1", terms{AnsweredBy: "gpt-4o"}, 0, 2.5},

		{profile, terms{AnsweredBy: "claude-sonnet-4-5-20250929"}, 0, 3.3},
		{"bedrock/converse/" + profile, terms{}, 200_000, 6.6},
		{"arn:aws:bedrock:us-east-1:1:inference-profile/" + profile, terms{}, 0, 3.3},
		{"eu.anthropic.claude-sonnet-4-20250514-v1:0", terms{}, 0, 3},
		{"us.amazon.nova-pro-v1:0", terms{}, 0, 0.8},
		{"azure/eu/gpt-5-2025-08-07", terms{AnsweredBy: "gpt-5-2025-08-07"}, 0, 1.375},
		{"claude-opus-4-6", terms{Regional: true}, 0, 5.5},
		{"claude-sonnet-4-5@20250929", terms{Provider: "gcp.vertex_ai", Regional: true}, 0, 3.3},
		{"gpt-4o", terms{Regional: true}, 0, 2.5},

		{"gpt-5", terms{ServiceTier: "priority"}, 0, 2.5},
		{"gpt-5", terms{ServiceTier: "batch"}, 0, 0.625},
		{"gpt-5", terms{ServiceTier: "unheard-of"}, 0, unknown},
		{"gpt-5.4", terms{ServiceTier: "flex"}, long, 2.5},
		{"gpt-5.4", terms{ServiceTier: "priority"}, long, unknown},
		{"gpt-5.4", terms{Summed: true}, long, 2.5},
		{"claude-opus-5", terms{ServiceTier: "fast"}, 0, 10},
		{"claude-opus-5", terms{ServiceTier: "priority"}, 0, 5},
		{"gpt-4.1", terms{ServiceTier: "priority"}, 0, 9},
		{"o3", terms{ServiceTier: "flex"}, 0, 4},

		{"openai/gpt-oss-120b", terms{Provider: "api.groq.com"}, 0, 0.33},
		{"groq:openai/gpt-oss-120b", terms{}, 0, 0.33},
		{"openai/gpt-oss-120b", terms{}, 0, unknown},
		{"deepseek-ai/DeepSeek-R1", terms{}, 0, unknown},
		{"ollama_chat/mistral-small-latest", terms{}, 0, unknown},
		{"deepseek-chat", terms{Provider: "ollama"}, 0, unknown},
		{"mistral-large-2411", terms{Provider: "mistral_ai"}, 0, 2},
		{"ft:gpt-4o-mini-2024-07-18:acme::x", terms{}, 0, 0.3},
		{"text-embedding-3-large", terms{}, 0, 0.13},
		{"amazon.titan-embed-text-v2:0", terms{}, 0, 0.02},
		{"claude-3-5-sonnet-latest", terms{}, 0, 3},
		{"claude-3-haiku-20240307", terms{}, 0, 0.25},
		{"gemini-2.0-flash-001", terms{}, 0, 0.1},
		{"gemini-1.5-pro-002", terms{}, 128_000, 2.5},
	} {
		price, known := table.Lookup(c.asked, c.terms.Rate(), c.band)
		if known != (c.input != unknown) || known && math.Abs(price.Input-c.input) > 1e-9 {
			t.Errorf("%s, %+v: got %v, %v; want an input price of %v", c.asked, c.terms, price.Input, known, c.input)
		}
	}
}

func TestFilesAsSpreadsheetsSaveThem(t *testing.T) {
	want, err := parse([]byte("model,input,output,cache_read,cache_write,above\nm,1.25,10,,1.875\nm,2.5,20,0.125,,200000\n"))
	if err != nil {
		t.Fatal(err)
	}
	const tabs = "model\tinput\toutput\tcache_read\tcache_write\tabove\r\nm\t1.25\t10\t\t1.875\r\nm\t2.5\t20\t0.125\t\t200k\r\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(tabs)
	for name, text := range map[string]string{
		"tabs":             tabs,
		"wide digits":      strings.ReplaceAll(tabs, "1.25", "１．２５"),
		"UTF-16":           wide,
		"old line endings": strings.ReplaceAll(tabs, "\n", ""),
		"semicolons and decimal commas": "sep=;\nPrices, 2027;;\n;;\nModel;Input;Output;Cache read;Cache write;Above\n" +
			"m;1,25;10;;1,875;\nm;2,5;20,00 $;0,125;;200.000\n",
		"another order, and more columns": ",Notes,above,cacheWrite,OUTPUT,model,cache-read,input,,\n" +
			"1,\"a, \"\"b\"\"\nc\",,1.875,$10.00,m,,$1.25,,,\n2,,\"200,000\",,20,m,1.25E-01,2.5\n3,a note alone\n",
	} {
		got, err := parse([]byte(text))
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(line{})); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		`{"gpt-5": 1}`: "first line",
		"model,input per 1K,output per 1K\na,1,2":    "first line",
		"model,input,output\na,1\n":                  "line 2: output",
		"model,input,output\na,€1,2\n":               `input is "€1"`,
		"model,input,output\na,NaN,2\n":              `input is "NaN"`,
		"model,input,output\na,1,2\nA,1,3":           "line 3",
		"model,input,output\na,1,5,2\n":              "line 2 has more cells",
		"model,input,output,,\na,1,5,2,5\n":          "line 2 has more cells",
		"model;input;output\na;1,250;2\n":            "write 1,2500 or 1250",
		"model;input;output\na;1.250;2,5\n":          "write 1.2500 or 1250",
		"model,input,output,input\na,1,2,3":          "two columns",
		"model,input,output,cached_input\na,1,2,3":   "column 4",
		"model,input,output,service_tier\na,1,2,flx": "service_tier",
		"model,input,output\na\u200b,1,2":            `model is "a\u200b"`,
		"model,input,output,above\na,1,2,150000":     "above",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", text, err, cause)
		}
	}
}

func TestBill(t *testing.T) {
	table, err := load(t, "model,input,output,cache_read,cache_write\nm,1,10,0.1,2\n")
	if err != nil {
		t.Fatal(err)
	}
	tokens, once := resolve.Tokens{Fresh: 1e6, CacheRead: 2e6, CacheWrite: 3e6, Output: 4e6, Reasoning: 5e6}, resolve.Tally{Count: 1}
	priced, unpriced := resolve.ModelUse{Model: "m", Tally: once, Tokens: tokens}, resolve.ModelUse{Model: "other", Tally: once, Tokens: tokens}
	for name, c := range map[string]struct {
		uses []resolve.ModelUse
		want Cost
	}{
		"by bucket":         {[]resolve.ModelUse{priced}, Cost{USD: new(97.2)}},
		"the runtime's own": {[]resolve.ModelUse{{Model: "m", Tally: once, Tokens: tokens, Costed: true, CostNanoUSD: 5e8}}, Cost{USD: new(0.5)}},
		"no price":          {[]resolve.ModelUse{unpriced}, Cost{Unpriced: 1}},
		"no token counts":   {[]resolve.ModelUse{{Model: "m", Tally: once}}, Cost{Unpriced: 1}},
		"in part":           {[]resolve.ModelUse{priced, unpriced}, Cost{USD: new(97.2), Unpriced: 1}},
		"a failure":         {[]resolve.ModelUse{{Model: "other", Tally: resolve.Tally{Count: 1, Failures: 1}}}, Cost{USD: new(0.0)}},
	} {
		var bill Bill
		for _, use := range c.uses {
			bill.Add(table, &use)
		}
		if diff := cmp.Diff(c.want, bill.Cost()); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}
