package findings

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// row is a summary as the records table has it.
type row struct {
	apitypes.RecordSummary
	started                                         int64
	score                                           int8
	fingerprints, areas, severities, agents, titles []string
}

const summaryColumns = "id, session, trace_id, created, automatic, runtime, service, user, environment, build, " +
	"attributes, agents, " +
	"started, outcome, score, checked, input_tokens, output_tokens, " +
	"`findings.fingerprint`, `findings.area`, `findings.severity`, `findings.agent`, `findings.title`"

// fields points to the values of summaryColumns.
func (r *row) fields() []any {
	return []any{
		&r.ID, &r.SessionID, &r.TraceID, &r.CreatedAt, &r.Automatic, &r.Runtime, &r.Service, &r.User, &r.Environment,
		&r.Build, &r.Attributes, &r.Agents,
		&r.started, &r.Outcome, &r.score, &r.Checked, &r.InputTokens, &r.OutputTokens,
		&r.fingerprints, &r.areas, &r.severities, &r.agents, &r.titles,
	}
}

const noScore = -1

// ScoreSQL is the column score, less those that the first analysis gave to runs of which it checked too little.
var ScoreSQL = fmt.Sprintf("toInt8(if(length(checked) < %d, %d, score))", record.MinScoredAreas, noScore)

func scoreOf(stored int8) *int {
	if stored == noScore {
		return nil
	}
	return new(int(stored))
}

func rowOf(s apitypes.RecordSummary) *row {
	r := &row{RecordSummary: s, score: int8(*cmp.Or(s.Score, new(noScore)))}
	if !s.Start.IsZero() {
		r.started = s.Start.UnixNano()
	}
	for _, f := range s.Findings {
		r.fingerprints, r.areas, r.severities = append(r.fingerprints, f.Fingerprint), append(r.areas, f.Area),
			append(r.severities, f.Severity)
		r.agents, r.titles = append(r.agents, f.Agent), append(r.titles, f.Title)
	}
	return r
}

func (r *row) summary() apitypes.RecordSummary {
	s := r.RecordSummary
	s.Start, s.Findings = apitypes.Time(r.started), make([]apitypes.FindingSummary, len(r.areas))
	if len(s.Checked) >= record.MinScoredAreas {
		s.Score = scoreOf(r.score)
	}
	for i := range s.Findings {
		s.Findings[i] = apitypes.FindingSummary{
			Fingerprint: r.fingerprints[i], Area: r.areas[i], Severity: r.severities[i], Agent: r.agents[i],
			Title: r.titles[i],
		}
	}
	return s
}

// draft is a record that is not yet stored, with its evidence as JSON, if it has any.
type draft struct {
	*Record
	evidence []byte
}

// errUnencodable is for a record that holds what JSON cannot, such as a number that is not finite.
var errUnencodable = errors.New("the record cannot be encoded")

// save writes the drafts, all of one workspace, with one insert for each table.
func (s *Service) save(ctx context.Context, drafts ...draft) error {
	if len(drafts) == 0 {
		return nil
	}
	var bundles, rows [][]any
	now := time.Now().UTC().Truncate(time.Microsecond)
	for _, d := range drafts {
		d.CreatedAt = now
		if d.evidence != nil {
			bundles = append(bundles, []any{d.Workspace, d.SessionID, d.ID, now, d.evidence})
		}
	}
	lost := s.Store.InsertRows(ctx, "evidence (workspace, session, record, created, body)", bundles...)
	if lost != nil && !store.IsRefusal(lost) {
		return lost // records never change, so one must not go without its evidence for an outage
	}
	if lost != nil {
		s.Log.Error("evidence could not be saved", "records", len(bundles), "error", lost)
	}
	stored := make([]*Record, len(drafts))
	for i, d := range drafts {
		if lost != nil && d.evidence != nil {
			d.loseEvidence()
		}
		body, err := json.Marshal(d.Record)
		if err != nil {
			return fmt.Errorf("%w: %w", errUnencodable, err)
		}
		d.link()
		stored[i], rows = d.Record,
			append(rows, slices.Concat(rowOf(d.listed()).values(), d.compared(), d.checkValues(),
				[]any{d.Workspace, d.sessionEvents, body}))
	}
	if s.FollowUp != nil {
		if err := s.FollowUp(ctx, stored[0].Workspace, stored); err != nil {
			return fmt.Errorf("follow up new records: %w", err)
		}
	}
	into := "records (" + summaryColumns + ", " + comparedColumns + ", " + checkColumns +
		", workspace, session_events, body)"
	return s.Store.InsertRows(ctx, into, rows...)
}

func (r *row) values() []any {
	values := r.fields()
	for i, field := range values {
		values[i] = reflect.ValueOf(field).Elem().Interface()
	}
	return values
}

const evidenceLost = "The evidence could not be saved, so citations last only as long as the events. The server's " +
	"log has the cause."

func (r *Record) loseEvidence() {
	r.Evidence, r.Notes = apitypes.LostEvidence, append(r.Notes, evidenceLost)
}

// Get reads a record.
func (s *Service) Get(ctx context.Context, workspace, id string) (*Record, error) {
	r := &Record{Workspace: workspace}
	found, err := s.readBody(ctx, r, "records PREWHERE workspace = ? AND id = ?", workspace, id)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, fmt.Errorf("record %.200q in the workspace %s: %w", id, workspace, ErrNotFound)
	}
	r.link()
	if len(r.Summary().Checked) < record.MinScoredAreas { // see ScoreSQL
		r.Score = nil
	}
	return r, s.joinOutcome(ctx, r)
}

func (s *Service) readBody(ctx context.Context, into any, from string, args ...any) (found bool, err error) {
	err = s.Store.Each(ctx, "SELECT body FROM "+from+" LIMIT 1", args, func(rows driver.Rows) error {
		var body string
		if err := rows.Scan(&body); err != nil {
			return err
		}
		decoder := json.NewDecoder(strings.NewReader(body))
		decoder.UseNumber() // an attribute may be an integer that a float cannot hold
		found = true
		return decoder.Decode(into)
	})
	return found, err
}
