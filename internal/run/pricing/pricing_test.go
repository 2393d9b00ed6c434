package pricing

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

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
		"us.anthropic.claude-sonnet-4-5-20250929-v1:0": 3, "models/gemini-2.5-flash": 0.3, "openai:gpt-5-mini-2025-08-07": 0.25,
		"gpt-4o-2024-05-13": 7, "gpt-4o-mini": 0.15, "local/llama": 0,
		"gpt-5-turbo": unknown, "claude-sonnet-4-5-1": unknown, "ft:gpt-4o:acme::x": unknown, "gemini-2.5": unknown, "llama": unknown, "": unknown,
	} {
		if price, known := table.Lookup(model, 0); known != (want != unknown) || known && price.Input != want {
			t.Errorf("%q: got %v, %v; want an input price of %v", model, price, known, want)
		}
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		`{"gpt-5": 1}`:                     "first line",
		"model,input,output\na,1\n":        "line 2: output",
		"model,input,output\na,$1,2\n":     `input is "$1"`,
		"model,input,output\na,NaN,2\n":    `input is "NaN"`,
		"model,input,output\na,1,2\nA,1,2": "line 3",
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
