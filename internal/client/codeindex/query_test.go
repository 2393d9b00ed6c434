package codeindex

import (
	"math/rand/v2"
	"strings"
	"testing"
)

var shop = map[string]string{
	"pay/charge.go": `package pay

import ("errors"; "strings")

type Card[T any] struct{}

// Charge takes money from the card.
func (c *Card[T]) Charge(cents int) error {
	if err := c.check(cents); err != nil {
		return err
	}
	return nil
}

func (c *Card[T]) check(cents int) error {
	strings.Join(nil, "")
	return errors.New("card was declined")
}

func Join() {}
`,
	"main.go": `package main

import p "example.com/shop/pay"

func main() {
	defer func() { recover() }()
	new(p.Card[int]).Charge(1)
	p.Join()
}
`,
	"desk/billing.py": `import json

SYSTEM_PROMPT = """You are the billing agent.
Always greet the customer."""

class Ledger:
    def post(self, amount):
        raise ValueError("ledger is closed")

    def reverse(self, amount):
        return self.post(-amount)

@tool
def issue_refund(order):
    """Sends the money back, retrying once."""
    json.dumps(order)
    return Ledger().reverse(order.total)

def dumps(): pass
`,
	"desk/agent.py": `from desk.billing import SYSTEM_PROMPT, issue_refund as refund
from . import billing

agent = create_agent(tools=[billing.issue_refund], prompt=SYSTEM_PROMPT)

def handle(order):
    try:
        refund(order)
    except ValueError:
        billing.issue_refund(order)
`,
	"web/api.ts": `export interface Order { total(): number }
export async function loadOrder<T>(id: string): Promise<Order> {
  const raw = <T>cache.get(id);
  throw new Error("no such order");
}
`,
	"web/page.tsx": `import { loadOrder } from "./api";
const Total = ({ n }: { n: number }) => <b>{n}</b>;
export default function Page() {
  loadOrder<string>("1").catch(report);
  return <Total n={1} />;
}
`,
	"web/old.js": `const { loadOrder: load } = require("./api.js");
function Cart() {}
Cart.prototype.fill = function () { load("2"); };
exports.empty = () => new Cart();
class Box { open = () => {}; close() {} }
`,
	"prompts/triage.md": "# Triage\n\nNever promise a delivery date.\n",
}

func TestSearch(t *testing.T) {
	s := snapshotOf(t, shop)
	finds(t, s, "charge", "function", "pay/charge.go:8 method Card.Charge")
	finds(t, s, "Card", "type", "pay/charge.go:5 type Card")
	finds(t, s, "Order", "type", "web/api.ts:1 type Order")
	finds(t, s, "Ledger.post", "symbol", "desk/billing.py:7 method Ledger.post")
	finds(t, s, "issueRefund", "function", "desk/billing.py:14 function issue_refund")
	finds(t, s, "prompt", "constant", "desk/billing.py:3 constant SYSTEM_PROMPT")
	finds(t, s, "fill", "method", "web/old.js:3 method Cart.fill")
	finds(t, s, "Box.open", "method", "web/old.js:5 method Box.open")
	finds(t, s, "issue_refund", "call", "desk/agent.py:8 call handle", "desk/agent.py:10 call handle")
	finds(t, s, "Total", "call", "web/page.tsx:5 call Page")
	finds(t, s, "strings.Join", "call", "pay/charge.go:16 call Card.check")
	finds(t, s, "./api", "import", "web/old.js:1 import", "web/page.tsx:1 import")
	finds(t, s, "ValueError", "error", "desk/agent.py:9 catches handle", "desk/billing.py:8 raises Ledger.post")
	finds(t, s, "DELIVERY date", "", "prompts/triage.md:3 text")
	finds(t, s, "triage", "file", "prompts/triage.md:1 file")
	for _, bad := range [][2]string{{" ", ""}, {"x", "colour"}} {
		if _, err := s.Search(bad[0], bad[1]); err == nil {
			t.Errorf("Search%q gave no error", bad)
		}
	}
}

func top(t *testing.T, s *Snapshot, q Question) Match {
	t.Helper()
	matches, err := s.Context(q)
	must(t, err)
	if len(matches) == 0 {
		t.Fatalf("nothing for %q", q.Query)
	}
	return matches[0]
}

func TestTies(t *testing.T) {
	s := snapshotOf(t, shop)
	ask := func(query string) Match { return top(t, s, Question{Query: query, Debug: true}) }

	m := ask("Charge")
	same(t, "callers", brief(m.Callers), "main.go:7 call main?")
	same(t, "callees", brief(m.Callees), "pay/charge.go:15 method Card.check")
	same(t, "errors", brief(m.Errors), "pay/charge.go:10 raises Card.Charge", "pay/charge.go:17 raises Card.check", "main.go:6 catches main")
	if !strings.HasPrefix(m.Source, "// Charge takes") || m.First != 7 || m.Last != 13 {
		t.Errorf("lines %d-%d: %s", m.First, m.Last, m.Source)
	}
	same(t, "callers of Join, without the library's", brief(ask("Join").Callers), "main.go:8 call main")

	m = ask("issue_refund")
	same(t, "callers", brief(m.Callers), "desk/agent.py:8 call handle", "desk/agent.py:10 call handle")
	same(t, "callees", brief(m.Callees), "desk/billing.py:6 type Ledger", "desk/billing.py:10 method Ledger.reverse?")
	same(t, "uses", brief(m.Uses), "desk/agent.py:4 use agent")
	same(t, "errors", brief(m.Errors), "desk/agent.py:9 catches handle")
	same(t, "callers of dumps, without the library's", brief(ask("dumps").Callers))

	m = ask("loadOrder")
	same(t, "callers", brief(m.Callers), "web/old.js:3 call Cart.fill", "web/page.tsx:4 call Page")
	same(t, "errors", brief(m.Errors), "web/api.ts:4 raises loadOrder", "web/page.tsx:4 catches Page")
	same(t, "errors unasked", brief(top(t, s, Question{Query: "loadOrder"}).Errors))
}

func TestPlainWords(t *testing.T) {
	s := snapshotOf(t, shop)
	for query, want := range map[string]string{
		"make refunds retry twice":              "desk/billing.py issue_refund",
		"card was declined":                     "pay/charge.go Card.check",
		"shorten the system prompt":             "desk/billing.py SYSTEM_PROMPT",
		"why does `loadOrder` hang on refunds?": "web/api.ts loadOrder",
		"stop promising delivery dates":         "prompts/triage.md ",
	} {
		m := top(t, s, Question{Query: query, Plain: true})
		same(t, query, []string{m.Path + " " + m.Name}, want)
	}
}

func TestSurvivesSyntaxErrors(t *testing.T) {
	s := snapshotOf(t, map[string]string{
		"a.go": "package a\nfunc broken() {\n\tif x {\nfunc after() { go call() }\n",
		"b.py": "def broken(:\n    x = [(1,\ndef after():\n    call()\n",
		"c.ts": "function broken( {\n  if (x) { [\nexport function after() { call() }\n",
	})
	finds(t, s, "after", "function", "a.go:4 function after", "b.py:3 function after", "c.ts:3 function after")
	finds(t, s, "call", "call", "a.go:4 call after", "b.py:4 call after", "c.ts:3 call after")
}

// Whatever an edit leaves half done, each definition is found on the line that has its name.
func TestDamagedFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	files := map[string]string{"deep.py": "x = " + strings.Repeat("[", 20_000), "deep.ts": strings.Repeat("f(\n", 20_000), "deep.go": "var x = " + strings.Repeat("(", 20_000)}
	for _, name := range []string{"pay/charge.go", "desk/billing.py", "web/api.ts", "web/page.tsx", "web/old.js"} {
		for i := range 60 {
			text := shop[name]
			from := random.IntN(len(text))
			files[strings.Repeat("x", i)+name] = text[:from] + text[from+random.IntN(len(text)-from+1):]
		}
	}
	s := snapshotOf(t, files)
	for name, symbols := range s.byName {
		for _, sym := range symbols {
			var m Match
			if s.detail(&m, sym, name, true); !strings.Contains(m.Source, name) {
				t.Errorf("%s: %q is not in %q", sym.file.path, name, m.Source)
			}
		}
	}
	if len(s.byName) < 15 {
		t.Errorf("only %d names are left", len(s.byName))
	}
}
