package session

import (
	"cmp"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/names"
	"github.com/synapsee/synapsee/internal/page"
	"github.com/synapsee/synapsee/internal/pricing"
	"github.com/synapsee/synapsee/internal/resolve"
	"github.com/synapsee/synapsee/internal/store"
)

// Session is a session's summary.
type Session struct {
	ID          string `json:"id" doc:"The runtime's own id, or a trace's where it gives none."`
	Name        string `json:"name" doc:"YYMMDD-adjective-noun. It never changes."`
	Placeholder bool   `json:"placeholder" doc:"The id is a trace's. Should the events come to name a session, this id and name lead there."`
	Kind        string `json:"kind" enum:"observed,talk" doc:"A talk is one with Heart."`
	Title       string `json:"title,omitempty" doc:"What a talk is about. The role usage does not see it."`
	Triage
	Provenance
	Composition string    `json:"composition" doc:"The name of the graph or workflow."`
	Start       time.Time `json:"start"`
	End         time.Time `json:"end"`
	DurationMS  float64   `json:"duration_ms"`
	Updated     time.Time `json:"updated" doc:"When the latest events were received."`
	Figures
	pricing.Cost
	Models   []string `json:"models"`
	HiddenBy []string `json:"hidden_by" doc:"Settings of the runtime that would reveal more."`
	Analysis Analysis `json:"analysis"`
}

// Provenance is who and where. A field that the events do not state is empty.
type Provenance struct {
	Runtime     string            `json:"runtime"`
	Service     string            `json:"service"`
	User        string            `json:"user"`
	Environment string            `json:"environment"`
	Build       string            `json:"build"`
	Attributes  map[string]string `json:"attributes"`
}

// Whole is a session with all its units, in order of start.
type Whole struct {
	resolve.Summary
	Units []store.UnitSummary
	// Talk is set for a talk with Heart, which may have no units.
	Talk *Talk
}

// wholes groups units by session, and leaves out the sessions that have no active unit.
func wholes(units []store.UnitSummary) map[string]*Whole {
	slices.SortFunc(units, func(a, b store.UnitSummary) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.Unit, b.Unit))
	})
	byID := map[string]*Whole{}
	for _, unit := range units {
		if byID[unit.Session] == nil {
			byID[unit.Session] = new(Whole)
		}
		byID[unit.Session].Units = append(byID[unit.Session].Units, unit)
	}
	for id, w := range byID {
		w.Summary = resolve.Sum(page.Map(w.Units, func(u store.UnitSummary) *resolve.Summary { return &u.Summary }))
		if !w.Active || id == "" {
			delete(byID, id)
		}
	}
	return byID
}

// Anchor is the key of a unit that leads to the session's successor, should it be retracted. A talk never is.
func (w *Whole) Anchor() uint64 {
	if w.Talk != nil {
		return 0
	}
	return store.UnitKey(w.Units[0].Unit)
}

func subjects(sessions []*Whole) []names.Subject { return page.Map(sessions, (*Whole).subject) }

func (w *Whole) subject() names.Subject {
	return names.Subject{ID: w.Session, Start: time.Unix(0, w.Start), Unit: w.Anchor(), Predecessors: w.Predecessors()}
}

// Predecessors gives the ids of the placeholder sessions that this one may have replaced.
func (w *Whole) Predecessors() (ids []string) {
	for _, unit := range w.Units {
		// A unit that is a trace may have been a placeholder session, under its own name.
		if len(unit.Traces) > 0 && unit.Unit == unit.Traces[0].String() && unit.Unit != w.Session {
			ids = append(ids, unit.Unit)
		}
	}
	return ids
}

func (w *Whole) describe(name string, prices *pricing.Table) Session {
	s := Session{
		ID: w.Session, Name: name, Placeholder: w.Placeholder, Kind: KindObserved,
		Provenance:  Provenance{w.Runtime, w.Service, w.User, w.Environment, w.Build, w.Attributes},
		Composition: w.Composition, Start: Time(w.Start), End: Time(w.End), DurationMS: Milliseconds(w.End - w.Start),
		Figures: FiguresOf(&w.Summary), Models: []string{}, HiddenBy: page.NotNil(w.HiddenBy),
	}
	if w.Talk != nil {
		s.Kind, s.Title, s.Updated = KindTalk, w.Talk.Title, w.Talk.Updated
	}
	if s.Attributes == nil {
		s.Attributes = map[string]string{}
	}
	var bill pricing.Bill
	for _, unit := range w.Units {
		if unit.Received.After(s.Updated) {
			s.Updated = unit.Received
		}
		for i, use := range unit.Models {
			bill.Add(prices, &unit.Models[i])
			if use.Model != "" && !slices.Contains(s.Models, use.Model) {
				s.Models = append(s.Models, use.Model)
			}
		}
	}
	slices.Sort(s.Models)
	s.Cost = bill.Cost()
	return s
}

// Time is Unix nanoseconds as the API shows them.
func Time(nanoseconds int64) time.Time { return time.Unix(0, nanoseconds).UTC() }

// Milliseconds is a length in nanoseconds as the API shows it.
func Milliseconds(nanoseconds int64) float64 { return float64(max(0, nanoseconds)) / 1e6 }
