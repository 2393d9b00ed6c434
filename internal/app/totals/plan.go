package totals

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/engine/store"
)

// Plan divides the sessions of a time range between the totals and the tables that they are made from.
// The totals give those that lie wholly within the range's whole hours. The zero Plan uses no totals.
type Plan struct {
	view
	sound []batch
	stale []uint64
	// The range touches some hours, and covers hours and days.
	touched, hours, days span
}

// span is in Unix seconds. to is exclusive.
type span struct{ from, to int64 }

// spanOf takes a zero time for no bound. It widens the range to whole seconds.
func spanOf(from, to time.Time) span {
	s := span{math.MinInt64 / 2, math.MaxInt64 / 2}
	if !from.IsZero() {
		s.from = from.Unix()
	}
	if !to.IsZero() {
		s.to = to.Add(time.Second - 1).Unix()
	}
	return s
}

func floor(seconds, period int64) int64 { return seconds - (seconds%period+period)%period }

// whole gives the periods that lie within the range.
func whole(from, to time.Time, period int64) span {
	s := spanOf(from, to)
	if from.Nanosecond() > 0 {
		s.from++
	}
	if to.Nanosecond() > 0 {
		s.to--
	}
	return span{floor(s.from+period-1, period), floor(s.to, period)}
}

func (s span) holds(b batch) bool { return b.First >= s.from && b.Last < s.to }

func (s span) meets(b batch) bool { return b.Last >= s.from && b.First < s.to }

// holding and meeting are the same as conditions on a row's session.
func (s span) holding() store.Condition {
	return store.Where("(first_hour >= ? AND last_hour < ?)", s.from, s.to)
}

func (s span) meeting() store.Condition {
	return store.Where("(last_hour >= ? AND first_hour < ?)", s.from, s.to)
}

// Read calls read with a plan for a range, in which a zero time is no bound. If the plan stops being true meanwhile, it
// calls read again, which must then start afresh.
func Read(ctx context.Context, s *store.Store, workspace string, from, to time.Time, read func(Plan) error) error {
	const attempts = 2
	p, err := plan(ctx, s, workspace, from, to)
	for range attempts {
		if err != nil || !p.UsesTotals() {
			break
		}
		if err := read(p); err != nil {
			return err
		}
		used := p
		p, err = plan(ctx, s, workspace, from, to)
		if err == nil && p.Token == used.Token && slices.Equal(p.stale, used.stale) {
			return nil
		}
	}
	if err != nil {
		return err
	}
	return read(Plan{})
}

func plan(ctx context.Context, s *store.Store, workspace string, from, to time.Time) (Plan, error) {
	v, err := look(ctx, s, workspace)
	if err != nil || !v.holds() || len(v.Batches) == 0 {
		return Plan{}, err
	}
	p := Plan{view: v, touched: spanOf(from, to), hours: whole(from, to, hour), days: whole(from, to, day)}
	p.touched.from = floor(p.touched.from, hour)
	p.stale, err = v.stale(ctx, s)
	p.sound = without(v.Batches, p.stale)
	return p, err
}

func without(batches []batch, ids []uint64) []batch {
	return slices.DeleteFunc(slices.Clone(batches), func(b batch) bool { return slices.Contains(ids, b.ID) })
}

// UsesTotals is false if all is to be read from units and calls.
func (p Plan) UsesTotals() bool { return p.Token != "" }

// Rest is a condition on unit_key, for the sessions that the totals do not give. Some may lie outside the range.
func (p Plan) Rest() store.Condition {
	if !p.UsesTotals() {
		return store.Where("true")
	}
	atEnds := p.batches(func(b batch) bool { return p.touched.meets(b) && !p.hours.holds(b) })
	return store.Format("unit_key IN (%s)", p.unsettled(store.Format("(%s AND (%s OR %s AND NOT %s))",
		among(append(atEnds, p.stale...)), among(p.stale), p.touched.meeting(), p.hours.holding())))
}

// Rows is a condition on a table of totals. Unless byHour, a row's time may be just its day.
func (p Plan) Rows(byHour bool) store.Condition {
	days := p.days
	if byHour {
		days = span{math.MaxInt64, math.MinInt64}
	}
	hourly := p.batches(func(b batch) bool { return p.hours.meets(b) && !days.holds(b) })
	return store.Format("%s AND (daily AND %s AND %s OR NOT daily AND %s AND %s AND NOT %s)", p.own(),
		among(p.batches(days.meets)), days.holding(), among(hourly), p.hours.holding(), days.holding())
}

func (p Plan) batches(wanted func(batch) bool) (ids []uint64) {
	for _, b := range p.sound {
		if wanted(b) {
			ids = append(ids, b.ID)
		}
	}
	return ids
}
