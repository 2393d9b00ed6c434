package api

import (
	"fmt"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/apitypes"
)

// Parameters that several routes share. They are exported because huma passes over embedded types that are not.

// TimeRange is read into from and to before a handler runs. A bound that was not given is the zero time.
type TimeRange struct {
	From string `query:"from" doc:"Earliest time: RFC 3339, or a date in UTC." example:"2027-01-01T00:00:00Z"`
	To   string `query:"to" doc:"Time before which to stop: RFC 3339, or a date in UTC."`

	from, to time.Time
}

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

// Provenance narrows by who and where.
type Provenance struct {
	Runtime     string   `query:"runtime"`
	User        string   `query:"user"`
	Service     string   `query:"service"`
	Environment string   `query:"environment"`
	Build       string   `query:"build"`
	Attributes  []string `query:"attribute,explode" maxItems:"16" doc:"A session attribute, as KEY=VALUE. Repeatable."`

	provenance apitypes.Provenance
}

func (p *Provenance) Resolve(huma.Context) (problems []error) {
	p.provenance = apitypes.Provenance{
		Runtime: p.Runtime, User: p.User, Service: p.Service, Environment: p.Environment, Build: p.Build,
		Attributes: map[string]string{},
	}
	for _, attribute := range p.Attributes {
		key, value, _ := strings.Cut(attribute, "=")
		if _, twice := p.provenance.Attributes[key]; twice {
			problems = append(problems, badParameter("attribute", attribute, fmt.Sprintf("expected %q only once", key)))
		} else if key == "" || value == "" {
			problems = append(problems, badParameter("attribute", attribute, "expected KEY=VALUE"))
		}
		p.provenance.Attributes[key] = value
	}
	return problems
}

// SessionPath names a session.
type SessionPath struct {
	ID string `path:"id" maxLength:"4096" doc:"The runtime's own id, or the readable name."`
}
