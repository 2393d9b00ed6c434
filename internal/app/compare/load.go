package compare

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/internal/analysis"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/heart"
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
	// OutcomeScore, if set, takes the place of the workspace's setting.
	OutcomeScore string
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
	result := Pair(b.Run, a.Run)
	noteVersions(&result, []stored{b, a})
	c.requireScore(&result)
	if a.outgrown && result.Verdict != apitypes.Regressed {
		doubt(&result, "The later session has grown since it was analysed: analyse it again.")
	}
	return result, c.readFindings(ctx, &result, []stored{b, a})
}

// stored is a run with how its record stands to its session.
type stored struct {
	Run
	sessionEvents   int64
	analysisVersion string
	// hasSession says that the session is still stored, and outgrown that it has events which the record has not seen.
	hasSession, outgrown bool
}

func (c Comparer) one(ctx context.Context, id string) (stored, error) {
	found, err := c.load(ctx, store.Where("workspace = ? AND id = ?", c.Workspace, id))
	if err != nil {
		return stored{}, err
	}
	if len(found) > 0 {
		found[0].outgrown = false // this record was asked for, whatever came after it
		return found[0], nil
	}
	w, err := c.Sessions.Find(ctx, c.Workspace, id)
	if errors.Is(err, sessions.ErrNotFound) {
		return stored{}, fmt.Errorf("%w: the workspace %s has no record or session %.200q", ErrNoRuns, c.Workspace, id)
	}
	if err != nil {
		return stored{}, err
	}
	found, err = c.load(ctx, store.Where(`workspace = ? AND (session, id) IN (SELECT session, id FROM records
		WHERE workspace = ? AND session IN ? AND trace_id = '' ORDER BY created DESC LIMIT 1)`,
		c.Workspace, c.Workspace, append(w.Predecessors(), w.Session)))
	if err != nil {
		return stored{}, err
	}
	if len(found) == 0 {
		return stored{}, fmt.Errorf("%w: the session %.200q is not analysed yet: analyse it first", ErrNoRuns, id)
	}
	return found[0], nil
}

// A group is the runs that a filter selects.
type group struct {
	runs []stored
	// unanalysed are its sessions that have no record. They are not looked for if there are runs enough.
	unanalysed []string
}

func (c Comparer) group(ctx context.Context, filter findings.RunFilter) (g group, err error) {
	if filter.Service == "" {
		filter.ExceptService = heart.Service
	}
	g.runs, err = c.load(ctx, findings.Runs(c.Workspace, filter))
	if err == nil && len(g.runs) < maxRuns {
		g.unanalysed, err = findings.Unanalysed(ctx, c.Store, c.Workspace, filter, maxRuns-len(g.runs))
	}
	return g, err
}

// unseen is the share of its sessions of which no record has seen the end.
func (g group) unseen() share {
	s := share{len(g.unanalysed), len(g.unanalysed) + len(g.runs)}
	for _, r := range g.runs {
		if r.outgrown {
			s.hits++
		}
	}
	return s
}

func (c Comparer) groups(ctx context.Context, earlier, later findings.RunFilter) (before, after group, err error) {
	loading, ctx := errgroup.WithContext(ctx)
	loading.Go(func() (err error) {
		before, err = c.group(ctx, earlier)
		return err
	})
	loading.Go(func() (err error) {
		after, err = c.group(ctx, later)
		return err
	})
	err = loading.Wait()
	return before, after, err
}

// Stale gives the sessions of two groups that today's analysis has not seen to their end.
func (c Comparer) Stale(ctx context.Context, earlier, later findings.RunFilter) ([]string, error) {
	before, after, err := c.groups(ctx, earlier, later)
	stale := slices.Concat(after.unanalysed, before.unanalysed)
	for _, r := range slices.Concat(after.runs, before.runs) {
		if r.hasSession && (r.outgrown || r.analysisVersion != analysis.Version) {
			stale = append(stale, r.SessionID)
		}
	}
	slices.Sort(stale)
	return slices.Compact(stale), err
}

// Groups compares the runs that two filters select.
func (c Comparer) Groups(ctx context.Context, earlier, later findings.RunFilter) (apitypes.Comparison, error) {
	before, after, err := c.groups(ctx, earlier, later)
	switch {
	case err != nil:
		return apitypes.Comparison{}, err
	case len(before.runs) == 0:
		return apitypes.Comparison{}, fmt.Errorf("%w: no analysed run is in the group before", ErrNoRuns)
	case len(after.runs) == 0:
		return apitypes.Comparison{}, fmt.Errorf("%w: no analysed run is in the group after", ErrNoRuns)
	}
	run := func(s stored) Run { return s.Run }
	result := compare(page.Map(before.runs, run), page.Map(after.runs, run),
		options{acrossServices: earlier.Service != later.Service})
	if max(len(before.runs), len(after.runs)) == maxRuns {
		result.Caveats = append(result.Caveats, fmt.Sprintf("Only the latest %d runs of a group were read.", maxRuns))
	}
	all := slices.Concat(before.runs, after.runs)
	noteVersions(&result, all)
	c.requireScore(&result)
	unseen := after.unseen()
	told := fmt.Sprintf("Of %d later sessions, %d are not analysed to their end.", unseen.runs, unseen.hits)
	if unseen.rate() > slip && result.Verdict != apitypes.Regressed {
		doubt(&result, told+" Analyse them, or wait until they have gone quiet.")
	} else if unseen.hits > 0 {
		result.Caveats = append(result.Caveats, told)
	}
	return result, c.readFindings(ctx, &result, all)
}

// doubt makes a verdict inconclusive.
func doubt(c *apitypes.Comparison, reason string) {
	if c.Verdict != apitypes.Inconclusive {
		c.Verdict = apitypes.Inconclusive
		c.Reasons = nil
	}
	c.Reasons = append(c.Reasons, reason)
}

func noteVersions(c *apitypes.Comparison, all []stored) {
	old := 0
	for _, r := range all {
		if r.analysisVersion != analysis.Version {
			old++
		}
	}
	if old > 0 {
		c.Caveats = append(c.Caveats, fmt.Sprintf("Records by another version of the analysis: %d. "+
			"It may have missed a failure, so analyse their sessions again.", old))
	}
}

var runColumns = strings.Join([]string{
	"id, session, trace_id, service, build, goal, agents, models, outcome, crashed, tool_calls, tool_failures",
	"model_calls, input_tokens, output_tokens, busy_ms, cost_usd, session_events, analysis_version, trims",
	"toInt64(length(findings.fingerprint))",
	findings.Occurred("fingerprint", "area", "severity", "agent", "title", "rule"),
	findings.CoverageColumns,
}, ", ")

// load gives runs whose findings have only what weighing them takes.
func (c Comparer) load(ctx context.Context, where store.Condition) (found []stored, err error) {
	query := "SELECT " + runColumns + " FROM records WHERE " + where.SQL + " ORDER BY started DESC, id LIMIT ?"
	err = c.Store.Each(ctx, query, append(where.Args, maxRuns), func(rows driver.Rows) error {
		r, err := scanRun(rows)
		found = append(found, r)
		return err
	})
	if err != nil {
		return nil, err
	}
	return found, errors.Join(c.readSessions(ctx, found), c.readScores(ctx, found))
}

func scanRun(rows driver.Rows) (r stored, err error) {
	var trims map[string]int64
	var causes int64
	var fingerprints, areas, severities, agents, titles, rules []string
	err = rows.Scan(append([]any{
		&r.RecordID, &r.SessionID, &r.TraceID, &r.Service, &r.Build, &r.Goal, &r.Agents, &r.Models,
		(*string)(&r.Outcome), &r.Crashed, &r.ToolCalls, &r.ToolFailures,
		&r.ModelCalls, &r.InputTokens, &r.OutputTokens, &r.DurationMS, &r.CostUSD,
		&r.sessionEvents, &r.analysisVersion, &trims,
		&causes, &fingerprints, &areas, &severities, &agents, &titles, &rules,
	}, r.Coverage.Fields()...)...)
	if err != nil {
		return r, err
	}
	all := make([]record.Finding, len(fingerprints))
	for i, fingerprint := range fingerprints {
		all[i] = record.Finding{
			Fingerprint: fingerprint, Area: record.Area(areas[i]), Severity: record.Severity(severities[i]),
			Agent: agents[i], Title: titles[i], Rule: rules[i],
		}
		if trims[fingerprint] > 0 {
			all[i].Trim = &record.Trim{TokensSaved: trims[fingerprint]}
		}
	}
	r.Findings, r.Consequences = all[:causes], all[causes:]
	return r, nil
}

// readFindings makes whole the findings that a comparison shows.
func (c Comparer) readFindings(ctx context.Context, result *apitypes.Comparison, all []stored) error {
	shown := map[string][]*apitypes.ComparedFinding{}
	for _, group := range result.Findings() {
		for i, f := range group.Findings {
			shown[f.RecordID] = append(shown[f.RecordID], &group.Findings[i])
		}
	}
	var sessions, ids []string
	for _, r := range all {
		if shown[r.RecordID] != nil {
			sessions = append(sessions, r.SessionID)
			ids = append(ids, r.RecordID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	const query = `SELECT id, JSONExtractRaw(body, 'findings') FROM records
		PREWHERE workspace = ? AND session IN ? AND id IN ?`
	return c.Store.Each(ctx, query, []any{c.Workspace, sessions, ids}, func(rows driver.Rows) error {
		var id, encoded string
		if err := rows.Scan(&id, &encoded); err != nil {
			return err
		}
		var whole []record.Finding
		err := json.Unmarshal([]byte(encoded), &whole)
		for _, f := range whole {
			for _, place := range shown[id] {
				if place.Fingerprint == f.Fingerprint {
					place.Finding = f
				}
			}
		}
		return err
	})
}

// readSessions notes which sessions have grown, and takes a run's cost from its units if they still are what was
// analysed. Otherwise the runtime's own figure stays.
func (c Comparer) readSessions(ctx context.Context, found []stored) error {
	ids := page.Map(found, func(r stored) string { return r.SessionID })
	units, err := c.Store.SessionUnits(ctx, c.Workspace, ids...)
	bySession := map[string][]store.UnitSummary{}
	for _, unit := range units {
		bySession[unit.Session] = append(bySession[unit.Session], unit)
	}
	for i, r := range found {
		var bill pricing.Bill
		var events int64
		isItsTrace := func(id event.TraceID) bool { return id.String() == r.TraceID }
		for _, unit := range bySession[r.SessionID] {
			events += unit.Events
			if r.TraceID == "" || slices.ContainsFunc(unit.Traces, isItsTrace) {
				bill.AddAll(c.Prices, &unit.Summary)
			}
		}
		found[i].hasSession = events > 0
		found[i].outgrown = r.TraceID == "" && events > r.sessionEvents
		spend := bill.Spend()
		switch {
		case spend.ModelCalls == 0 || spend.InputTokens != r.InputTokens || spend.OutputTokens != r.OutputTokens:
		case spend.Unpriced > 0:
			found[i].CostUSD = nil // the runtime's figure is then of some calls only
		default:
			found[i].CostUSD = spend.USD
		}
	}
	return err
}
