package compare

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// ErrNoRuns says that a side of a comparison has no analysed run.
var ErrNoRuns = errors.New("nothing to compare")

// maxRuns is how many of a group's latest runs are read.
const maxRuns = 1000

// Comparer compares what one workspace has stored.
type Comparer struct {
	Store     *store.Store
	Sessions  *sessions.Reader
	Prices    *pricing.Table
	Workspace string
}

// Records compares two records. A session's id or name stands for its latest record.
func (c Comparer) Records(ctx context.Context, before, after string) (apitypes.Comparison, error) {
	b, err := c.one(ctx, before)
	if err != nil {
		return apitypes.Comparison{}, err
	}
	a, err := c.one(ctx, after)
	if err != nil {
		return apitypes.Comparison{}, err
	}
	pair := []Run{b, a}
	err = c.readFindings(ctx, pair[1:], pair[:1])
	return Pair(pair[0], pair[1]), err
}

func (c Comparer) one(ctx context.Context, id string) (Run, error) {
	found, err := c.load(ctx, store.Where("workspace = ? AND id = ?", c.Workspace, id))
	if err == nil && len(found) == 0 {
		var w *sessions.Whole
		if w, err = c.Sessions.Find(ctx, c.Workspace, id); errors.Is(err, sessions.ErrNotFound) {
			return Run{}, fmt.Errorf("%w: the workspace %s has no record or session %.200q", ErrNoRuns, c.Workspace, id)
		} else if err == nil {
			found, err = c.load(ctx, store.Where(`workspace = ? AND (session, id) IN (
				SELECT session, id FROM records WHERE workspace = ? AND session IN ? AND trace_id = '' ORDER BY created DESC LIMIT 1)`,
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
func (c Comparer) Groups(ctx context.Context, before, after findings.RunFilter) (apitypes.Comparison, error) {
	var sides [2][]Run
	for i, filter := range []findings.RunFilter{before, after} {
		var err error
		if sides[i], err = c.load(ctx, findings.Runs(c.Workspace, filter)); err != nil {
			return apitypes.Comparison{}, err
		}
		if len(sides[i]) == 0 {
			return apitypes.Comparison{}, fmt.Errorf("%w: no analysed run is in the group %s", ErrNoRuns, []string{"before", "after"}[i])
		}
	}
	if err := c.readFindings(ctx, sides[1], sides[0]); err != nil {
		return apitypes.Comparison{}, err
	}
	result := Groups(sides[0], sides[1])
	if max(len(sides[0]), len(sides[1])) == maxRuns {
		result.Caveats = append(result.Caveats, fmt.Sprintf("Only the latest %d runs of a group were read.", maxRuns))
	}
	return result, nil
}

// load gives runs whose findings have only what counting them takes.
func (c Comparer) load(ctx context.Context, where store.Condition) (found []Run, err error) {
	err = c.Store.Each(ctx, `SELECT id, session, trace_id, build, agents, checked, outcome, input_tokens, output_tokens, goal, model_calls, cost_usd, models,
			findings.fingerprint, trims FROM records WHERE `+where.SQL+` ORDER BY started DESC, id LIMIT ?`, append(where.Args, maxRuns), func(rows driver.Rows) error {
		var r Run
		var fingerprints []string
		var trims map[string]int64
		err := rows.Scan(&r.RecordID, &r.SessionID, &r.TraceID, &r.Build, &r.Agents, &r.Checked, (*string)(&r.Outcome), &r.InputTokens, &r.OutputTokens,
			&r.Goal, &r.ModelCalls, &r.CostUSD, &r.Models, &fingerprints, &trims)
		r.Findings = page.Map(fingerprints, func(fingerprint string) record.Finding {
			return record.Finding{Fingerprint: fingerprint, Trim: &record.Trim{TokensSaved: trims[fingerprint]}}
		})
		found = append(found, r)
		return err
	})
	if err != nil {
		return nil, err
	}
	return found, c.price(ctx, found)
}

// readFindings makes whole the findings that a comparison shows: those of the first run with each fingerprint.
func (c Comparer) readFindings(ctx context.Context, after, before []Run) error {
	seen, shown := map[string]bool{}, map[string][]*Run{}
	var sessions []string
	for _, side := range [][]Run{after, before} {
		for i, r := range side {
			for _, f := range r.Findings {
				if !seen[f.Fingerprint] {
					seen[f.Fingerprint], shown[r.RecordID], sessions = true, append(shown[r.RecordID], &side[i]), append(sessions, r.SessionID)
				}
			}
		}
	}
	if len(shown) == 0 {
		return nil
	}
	return c.Store.Each(ctx, "SELECT id, JSONExtractRaw(body, 'findings') FROM records PREWHERE workspace = ? AND session IN ? AND id IN ?",
		[]any{c.Workspace, sessions, slices.Collect(maps.Keys(shown))}, func(rows driver.Rows) error {
			var id, encoded string
			var findings []record.Finding
			err := rows.Scan(&id, &encoded)
			if err == nil {
				err = json.Unmarshal([]byte(encoded), &findings)
			}
			for _, r := range shown[id] {
				r.Findings = findings
			}
			return err
		})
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
