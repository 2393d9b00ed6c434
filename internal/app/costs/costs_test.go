package costs_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/app/costs"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/stacktest"
	"github.com/synapsee/synapsee/internal/testkit/storetest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func randomCall(r *rand.Rand, models []string) *resolve.ModelCall {
	call := &resolve.ModelCall{Model: models[r.IntN(len(models))]}
	call.SpanID, call.Failed = event.SpanID(r.Uint64()), r.IntN(5) == 0
	call.Rate = resolve.Terms{ServiceTier: []string{"", "", "batch", "priority"}[r.IntN(4)], Regional: r.IntN(4) == 0}.Rate()
	if r.IntN(6) > 0 {
		t := resolve.Tokens{CacheRead: r.Int64N(9000), CacheWrite: r.Int64N(9000), Output: r.Int64N(900), Reasoning: r.Int64N(90)}
		t.Fresh = max(0, resolve.PromptBands[r.IntN(len(resolve.PromptBands))]+r.Int64N(2)-t.Input())
		call.Tokens, call.Special = t, resolve.SpecialTokens{
			CacheWriteHour: t.CacheWrite / 2, AudioFresh: t.Fresh / 3, AudioCacheRead: t.CacheRead / 4, AudioOutput: t.Output / 5,
		}
	}
	if r.IntN(6) == 0 {
		call.CostUSD = new(r.Float64())
	}
	return call
}

func TestSQLPricesAsGoDoes(t *testing.T) {
	file := filepath.Join(t.TempDir(), "prices.csv")
	must.Succeed(os.WriteFile(file, []byte("model,input,output\nours,0.0375,7\ngpt-5,9,11\n"), 0o600))
	table, s, r := must.Get(pricing.Load(pricing.Config{File: file})), storetest.Open(t), rand.New(rand.NewPCG(1, 2))
	book := costs.NewBook(s, table)
	wantOfUnit := map[string]pricing.Cost{}

	// The first round has no price at all, and each later one brings models that the book has not met.
	for round, models := range [][]string{
		{"unheard-of", ""},
		{"ours", "gpt-5", "unheard-of"},
		{"claude-sonnet-4-5-20250929", "gemini-2.5-pro", "gpt-4o-audio-preview", "us.anthropic.claude-opus-4-6-v1"},
	} {
		var summaries []store.UnitSummary
		for i := range 100 {
			unit := &resolve.Resolved{Unit: fmt.Sprint(round, "/", i)}
			unit.Summary.Tools = []resolve.ToolUse{{Tool: "gpt-5", Tally: resolve.Tally{Count: 1}}}
			for range r.IntN(4) {
				call := randomCall(r, models)
				unit.Summary.Models = append(unit.Summary.Models, call.Use())
			}
			var bill pricing.Bill
			bill.AddAll(table, &unit.Summary)
			wantOfUnit[unit.Unit] = bill.Cost()
			summaries = append(summaries, store.UnitSummary{UnitID: store.UnitID{Workspace: "w", Unit: unit.Unit}, Summary: unit.Summary})
		}
		must.Succeed(s.InsertSummaries(t.Context(), summaries))

		read := 0
		cost, in, out := must.Get(book.Prices(t.Context(), "w")).OfUnit()
		query := store.Format("SELECT unit, %s, %s, %s FROM units", cost, in, out)
		must.Succeed(s.Each(t.Context(), query.SQL, query.Args, func(rows driver.Rows) error {
			var unit string
			var nanoUSD, priced, unpriced int64
			err := rows.Scan(&unit, &nanoUSD, &priced, &unpriced)
			want, known := wantOfUnit[unit], priced > 0 || unpriced == 0
			if unpriced != want.Unpriced || known != (want.USD != nil) || known && math.Abs(float64(nanoUSD)-*want.USD*1e9) > 3 {
				t.Errorf("unit %s: %d nano-dollars, %d priced, %d unpriced; want %+v", unit, nanoUSD, priced, unpriced, want)
			}
			read++
			return err
		}))
		if read != len(wantOfUnit) {
			t.Fatalf("read %d rows", read)
		}
	}
}
