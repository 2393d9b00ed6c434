package scores

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/evaluation"
	"github.com/synapsee/synapsee/parsers/imported"
	"github.com/synapsee/synapsee/proto/pb"
)

// Collector takes the scores out of bundles, which are masked already. It is not safe for concurrent use.
type Collector struct {
	Store *store.Store

	reader bundle.Reader
	rows   map[string][]store.Score
	count  int
}

// collectorBatch is how many scores wait in memory, however many a bundle unpacks to.
const collectorBatch = 5000

// Add costs next to nothing for a bundle without scores, and keeps nothing of any. Call Flush after the last.
func (c *Collector) Add(ctx context.Context, b *pb.Bundle) (err error) {
	if !evaluation.MayHold(b) {
		return nil
	}
	workspace := strings.Clone(b.Workspace)
	// A damaged bundle is the parser's to report.
	_ = c.reader.Each(b, func(e *event.Event) {
		if err == nil {
			err = c.addEvent(ctx, workspace, b.Received, e)
		}
	})
	return err
}

func (c *Collector) addEvent(ctx context.Context, workspace string, received int64, e *event.Event) error {
	found := evaluation.Read(e)
	if len(found) > 0 && e.Resource.Get(parsers.ContentDropped) != nil {
		found = evaluation.WithoutWords(found)
	}
	for i, s := range found {
		row, valid := telemetryRow(e, i, s, received)
		if !valid {
			continue
		}
		if c.rows == nil {
			c.rows = map[string][]store.Score{}
		}
		c.rows[workspace] = append(c.rows[workspace], row)
		c.count++
	}
	if c.count < collectorBatch {
		return nil
	}
	return c.Flush(ctx)
}

// Flush stores what was added, and starts afresh even if that fails. It is safe to add and store a bundle again.
func (c *Collector) Flush(ctx context.Context) error {
	rows := c.rows
	c.rows, c.count = nil, 0
	for workspace, rows := range rows {
		table := Table{Store: c.Store, Workspace: workspace}
		rows, err := table.withoutRepeatedImports(ctx, rows)
		if err != nil {
			return err
		}
		if _, err := table.put(ctx, rows, false); err != nil {
			return err
		}
	}
	return nil
}

// withoutRepeatedImports leaves out the scores that an earlier import stored. Their files have no times, so they would
// pass for later than any that was given since.
func (t Table) withoutRepeatedImports(ctx context.Context, rows []store.Score) ([]store.Score, error) {
	var keys []uint64
	for _, row := range rows {
		if row.ID == imported.ScoreID {
			keys = append(keys, row.Key)
		}
	}
	if len(keys) == 0 {
		return rows, nil
	}
	stored := map[uint64]float64{}
	err := t.Store.EachScore(ctx, t.where(store.Where("key IN ?", keys)), store.Condition{}, func(row *store.Score) {
		stored[row.Key] = row.Number
	})
	return slices.DeleteFunc(rows, func(row store.Score) bool {
		number, found := stored[row.Key]
		return found && row.Kind == store.BooleanScore && number == row.Number
	}), err
}

// telemetryRow cuts what the API would refuse, since nobody is there to be told.
func telemetryRow(e *event.Event, index int, s evaluation.Score, received int64) (row store.Score, valid bool) {
	spare := func(c rune) rune {
		if notInName(c) {
			return '_'
		}
		return c
	}
	row = store.Score{
		Source: apitypes.ScoreFromTelemetry, Received: received, Time: s.Time, Session: strings.Clone(s.Session),
		Name: strings.TrimRight(cut(strings.Map(spare, s.Name), maxName), "! "),
		Kind: store.TextScore, Text: cut(s.Label, maxText), Comment: cut(s.Explanation, maxComment),
	}
	// A clock that is far ahead would keep its score the latest for good.
	if s.Time <= 0 || s.Time > received+clockSlack {
		row.Time = received
	}
	if !s.TraceID.IsZero() {
		row.TraceID = s.TraceID.String()
	}
	if s.SpanID != 0 {
		row.SpanID = s.SpanID.String()
	}
	// Those of the API have two parts or eight, so none can be the same.
	switch {
	case s.LangfuseID != "":
		row.Source, row.ID = apitypes.ScoreFromLangfuse, strings.Clone(event.Clip(s.LangfuseID))
		row.Key = keyOf(row.ID)
	case s.Identifier != "":
		row.ID = strings.Clone(event.Clip(s.Identifier))
		place := row.TraceID + row.SpanID
		if place == "" {
			place = row.Session
		}
		row.Key = keyOf(place, row.Name, row.ID)
	default:
		row.Key = keyOf(e.TraceID.String(), e.ID.String(), strconv.Itoa(index), row.Name)
	}
	return row, row.Name != "" && (s.Value == nil || setValue(&row, s.Value) == nil)
}

// clockSlack allows for a bundle's receive time, which is that of its first event to the millisecond.
const clockSlack = 1e9

// cut gives a copy of at most so many characters.
func cut(text string, limit int) string {
	for at := range text {
		if limit == 0 {
			text = text[:at]
			break
		}
		limit--
	}
	return strings.Clone(text)
}
