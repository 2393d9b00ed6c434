package api

import (
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

// Parameters that several routes share. They are exported because huma passes over embedded types that are not.

// TimeRange is read into from and to before a handler runs. A bound that was not given is the zero time.
type TimeRange struct {
	From  string `query:"from" doc:"Earliest time: RFC 3339, or a date in UTC." example:"2027-01-01T00:00:00Z"`
	To    string `query:"to" doc:"Time before which to stop: RFC 3339, or a date in UTC."`
	Range string `query:"range" enum:"1h,24h,7d,30d" doc:"In place of from: this long ago. It keeps a saved view current."`

	from, to time.Time
}

const day = 24 * time.Hour

var ranges = map[string]time.Duration{"1h": time.Hour, "24h": day, "7d": 7 * day, "30d": 30 * day}

func (r *TimeRange) Resolve(huma.Context) (problems []error) {
	read := func(name, text string) time.Time {
		if text == "" {
			return time.Time{}
		}
		// An offset's plus sign arrives as a space unless the caller encodes it.
		for _, layout := range []string{time.RFC3339Nano, time.DateOnly} {
			if t, err := time.Parse(layout, strings.Replace(text, " ", "+", 1)); err == nil {
				return withinNanoseconds(t)
			}
		}
		problems = append(problems, badParameter(name, text, "expected a time like 2027-01-31T09:00:00Z, or a date"))
		return time.Time{}
	}
	r.from, r.to = read("from", r.From), read("to", r.To)
	if !r.to.IsZero() && r.to.Before(r.from) {
		problems = append(problems, badParameter("to", r.To, "expected a time that is not before from"))
	}
	if r.Range != "" {
		r.from = time.Now().Add(-ranges[r.Range])
	}
	return problems
}

// withinNanoseconds moves a time such as the year 9999 to the edge of what Unix nanoseconds can hold.
func withinNanoseconds(t time.Time) time.Time {
	first, last := time.Unix(0, 0), time.Unix(0, 1<<63-1)
	switch {
	case t.Before(first):
		t = first
	case t.After(last):
		t = last
	}
	return t.UTC()
}

func badParameter(name string, value any, message string) error {
	return &huma.ErrorDetail{Location: "query." + name, Value: value, Message: message}
}

// SessionPath names a session.
type SessionPath struct {
	ID string `path:"id" maxLength:"4096" doc:"The runtime's own id, or the readable name."`
}
