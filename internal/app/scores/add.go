package scores

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/engine/tombstone"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/mask"
)

// The limits of a score. Lengths are in characters.
const (
	maxName, maxText, maxComment = 100, 200, 4000
	// maxMagnitude keeps sums and squares finite.
	maxMagnitude = 1e100
)

// Privacy says what becomes of a score's words.
type Privacy struct {
	Masker *mask.Masker
	// DropContent stores no comment, label or text.
	DropContent bool
}

// Add stores all of some scores, or none if one is invalid. They can be read once it returns.
func (t Table) Add(ctx context.Context, items []apitypes.NewScore, privacy Privacy) (apitypes.ScoresAdded, error) {
	rows := make([]store.Score, len(items))
	now := time.Now().UnixNano()
	for i, item := range items {
		row, err := t.rowOf(item, privacy.Masker)
		if err != nil {
			return apitypes.ScoresAdded{}, invalid("items[%d]: %w", i, err)
		}
		// Of two in one request, the second is the later.
		row.Received, row.Time = now, now+int64(i)
		rows[i] = row
	}
	return t.put(ctx, rows, privacy.DropContent)
}

func (t Table) rowOf(item apitypes.NewScore, masker *mask.Masker) (row store.Score, err error) {
	masked := func(text string) string {
		if text == "" {
			return ""
		}
		return masker.Text(text)
	}
	row = store.Score{
		ID: masked(item.ID), Source: item.Source, Author: t.Author, Name: masked(strings.TrimSpace(item.Name)),
		Comment: masked(item.Comment), Session: event.Clip(masker.Alias(item.SessionID)),
	}
	if row.Source == "" {
		row.Source = apitypes.ScoreFromAPI
	}
	if row.Name == "" || strings.ContainsFunc(row.Name, notInName) || strings.HasSuffix(row.Name, "!") {
		return row, errors.New("a name must not be blank, end with !, or hold <, >, = or a control character")
	}
	if err := errors.Join(setValue(&row, item.Value), setPlace(&row, item.TraceID, item.SpanID)); err != nil {
		return row, err
	}
	row.Text = masked(row.Text)
	row.Key = keyOf(t.Sender, item.ID)
	if item.ID == "" {
		// The key outlasts the words, so it must not be made of any that masking takes out.
		row.Key = keyOf(t.Sender, row.Session, row.TraceID, row.SpanID, row.Name, row.Kind,
			strconv.FormatFloat(row.Number, 'g', -1, 64), row.Text, row.Comment)
	}
	return row, nil
}

func notInName(c rune) bool { return c == '<' || c == '>' || c == '=' || unicode.IsControl(c) }

func setValue(row *store.Score, value any) error {
	switch value := value.(type) {
	case bool:
		row.Kind = store.BooleanScore
		row.Number, _ = Number(value)
	case float64:
		if math.IsNaN(value) || math.Abs(value) > maxMagnitude {
			return fmt.Errorf("a number must lie within ±%g", maxMagnitude)
		}
		row.Kind, row.Number = store.NumberScore, value+0 // which turns -0 into 0
	case string:
		row.Kind, row.Text = store.TextScore, strings.TrimSpace(value)
		if row.Text == "" || utf8.RuneCountInString(row.Text) > maxText {
			return fmt.Errorf("a text must have 1 to %d characters; a longer one can be the comment", maxText)
		}
	default:
		return errors.New("the value must be a number, a boolean or a text")
	}
	return nil
}

func setPlace(row *store.Score, traceID, spanID string) error {
	var trace event.TraceID
	var span event.SpanID
	switch {
	case traceID == "" && row.Session == "":
		return errors.New("give session_id or trace_id")
	case traceID != "" && (trace.UnmarshalText([]byte(traceID)) != nil || trace.IsZero()):
		return errors.New("trace_id must be 32 hex digits, not all 0")
	case spanID != "" && (span.UnmarshalText([]byte(spanID)) != nil || span == 0):
		return errors.New("span_id must be 16 hex digits, not all 0")
	}
	row.TraceID, row.SpanID = strings.ToLower(traceID), strings.ToLower(spanID)
	return nil
}

// put stores rows that lack only their workspace and anchor.
func (t Table) put(ctx context.Context, rows []store.Score, dropContent bool) (added apitypes.ScoresAdded, err error) {
	sent := len(rows)
	if dropContent {
		rows = slices.DeleteFunc(rows, func(row store.Score) bool { return row.Kind == store.TextScore })
	}
	for i := range rows {
		rows[i].Workspace = t.Workspace
		if dropContent {
			rows[i].Text, rows[i].Comment = "", ""
		}
	}
	present, err := t.anchor(ctx, rows)
	if err != nil {
		return added, err
	}
	rows = slices.DeleteFunc(rows, func(row store.Score) bool { return row.Deleted })
	deleted := tombstone.Filter{Store: t.Store}
	if rows, err = deleted.Scores(ctx, t.Workspace, rows, present); err != nil {
		return added, err
	}
	for i := range rows {
		if !present(&rows[i]) {
			added.Waiting++
		}
	}
	added.Stored, added.Dropped = len(rows), sent-len(rows)
	return added, t.Store.InsertScores(ctx, rows)
}

// Delete removes the caller's score with some id, or else anyone's with that key, and gives it.
func (t Table) Delete(ctx context.Context, idOrKey string) (apitypes.Score, error) {
	keys := []uint64{keyOf(t.Sender, idOrKey)}
	key, err := strconv.ParseUint(idOrKey, 16, 64)
	if err == nil {
		keys = append(keys, key)
	}
	var found *store.Score
	clauses := store.Where("ORDER BY key = ? DESC LIMIT 1", keys[0])
	err = t.Store.EachScore(ctx, t.where(store.Where("key IN ?", keys)), clauses, func(row *store.Score) { found = row })
	if err != nil {
		return apitypes.Score{}, err
	}
	if found == nil {
		return apitypes.Score{}, fmt.Errorf("%w in the workspace %s: %.200q", ErrNotFound, t.Workspace, idOrKey)
	}
	// It keeps its place, so that deleting the session finds the earlier versions by it.
	gone := *found
	gone.Deleted, gone.Time, gone.Text, gone.Comment = true, max(time.Now().UnixNano(), found.Time), "", ""
	return t.show(found), t.Store.InsertScores(ctx, []store.Score{gone})
}
