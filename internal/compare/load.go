package compare

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/analysis/record"
	"github.com/synapsee/synapsee/internal/event"
	"github.com/synapsee/synapsee/internal/page"
	"github.com/synapsee/synapsee/internal/pricing"
	"github.com/synapsee/synapsee/internal/records"
	"github.com/synapsee/synapsee/internal/session"
	"github.com/synapsee/synapsee/internal/store"
)

// ErrNoRuns says that a side of a comparison has no analysed run.
var ErrNoRuns = errors.New("nothing to compare")

// maxRuns is how many of a group's latest runs are read.
const maxRuns = 1000

// Comparer compares what one workspace has stored.
type Comparer struct {
	Store     *store.Store
	Sessions  *session.Reader
	Prices    *pricing.Table
	Workspace string
}

// Records compares two records. A session's id or name stands for its latest record.
func (c Comparer) Records(ctx context.Context, before, after string) (Comparison, error) {
	b, err := c.one(ctx, before)
	if err != nil {
		return Comparison{}, err
	}
	a, err := c.one(ctx, after)
	return Pair(b, a), err
}

func (c Comparer) one(ctx context.Context, id string) (Run, error) {
	found, err := c.load(ctx, session.Where("workspace = ? AND id = ?", c.Workspace, id))
	if err == nil && len(found) == 0 {
		var w *session.Whole
		if w, err = c.Sessions.Find(ctx, c.Workspace, id); errors.Is(err, session.ErrNotFound) {
			return Run{}, fmt.Errorf("%w: the workspace %s has no record or session %.200q", ErrNoRuns, c.Workspace, id)
		} else if err == nil {
			found, err = c.load(ctx, session.Where(`workspace = ? AND id = (SELECT argMax(id, created) FROM records WHERE workspace = ? AND session IN ? AND trace_id = '')`,
				c.Workspace, c.Workspace, append(w.Predecessors(), w.Session)))
		}
	}
	if err != nil {
		return Run{}, err
	}
	if len(found) == 0 {
		return Run{}, fmt.Errorf("%w: the session %.200q is not analysed yet: analyse it first", ErrNoRuns, id)
	}
	return found[0], nil
}

// Groups compares the runs that two filters select.
func (c Comparer) Groups(ctx context.Context, before, after records.RunFilter) (Comparison, error) {
	var sides [2][]Run
	for i, filter := range []records.RunFilter{before, after} {
		var err error
		if sides[i], err = c.load(ctx, records.Runs(c.Workspace, filter)); err != nil {
			return Comparison{}, err
		}
		if len(sides[i]) == 0 {
			return Comparison{}, fmt.Errorf("%w: no analysed run is in the group %s", ErrNoRuns, []string{"before", "after"}[i])
		}
	}
	result := Groups(sides[0], sides[1])
	if max(len(sides[0]), len(sides[1])) == maxRuns {
		result.Caveats = append(result.Caveats, fmt.Sprintf("Only the latest %d runs of a group were read.", maxRuns))
	}
	return result, nil
}

func (c Comparer) load(ctx context.Context, where session.Condition) (found []Run, err error) {
	err = c.Store.Each(ctx, `SELECT id, session, trace_id, build, agents, checked, outcome, input_tokens, output_tokens,
			JSONExtractString(body, 'reconstruction', 'goal'), JSONExtractInt(body, 'reconstruction', 'model_calls'),
			JSONExtract(body, 'reconstruction', 'cost_usd', 'Nullable(Float64)'), JSONExtract(body, 'provenance', 'models', 'Array(String)'), JSONExtractRaw(body, 'findings')
		FROM records PREWHERE workspace = ? AND (session, id) IN (SELECT DISTINCT session, id FROM records WHERE `+where.SQL+` ORDER BY started DESC, id LIMIT ?)
		ORDER BY started DESC, id LIMIT 1 BY id`, slices.Concat([]any{c.Workspace}, where.Args, []any{maxRuns}), func(rows driver.Rows) error {
		var r Run
		var outcome, findings string
		err := rows.Scan(&r.RecordID, &r.SessionID, &r.TraceID, &r.Build, &r.Agents, &r.Checked, &outcome, &r.InputTokens, &r.OutputTokens,
			&r.Goal, &r.ModelCalls, &r.CostUSD, &r.Models, &findings)
		if r.Outcome = record.Status(outcome); err == nil {
			err = json.Unmarshal([]byte(findings), &r.Findings)
		}
		found = append(found, r)
		return err
	})
	if err != nil {
		return nil, err
	}
	return found, c.price(ctx, found)
}

// price takes a run's cost from its units, if they still are what was analysed. Otherwise the runtime's own figure stays.
func (c Comparer) price(ctx context.Context, found []Run) error {
	units, err := c.Store.SessionUnits(ctx, c.Workspace, page.Map(found, func(r Run) string { return r.SessionID })...)
	bySession := map[string][]store.UnitSummary{}
	for _, unit := range units {
		bySession[unit.Session] = append(bySession[unit.Session], unit)
	}
	for i, r := range found {
		var bill pricing.Bill
		for _, unit := range bySession[r.SessionID] {
			if r.TraceID == "" || slices.ContainsFunc(unit.Traces, func(id event.TraceID) bool { return id.String() == r.TraceID }) {
				for m := range unit.Models {
					bill.Add(c.Prices, &unit.Models[m])
				}
			}
		}
		if spend := bill.Spend(); spend.Unpriced == 0 && spend.InputTokens == r.InputTokens && spend.OutputTokens == r.OutputTokens && spend.ModelCalls > 0 {
			found[i].CostUSD = spend.USD
		}
	}
	return err
}
