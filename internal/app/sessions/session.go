package sessions

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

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

// Bare gives the session with its ids alone, for a caller that holds very many.
func (w *Whole) Bare() *Whole {
	bare := &Whole{Summary: resolve.Summary{Session: strings.Clone(w.Session)}, Talk: w.Talk}
	for _, unit := range w.Units {
		id := store.UnitID{Unit: strings.Clone(unit.Unit)}
		bare.Units = append(bare.Units, store.UnitSummary{UnitID: id, Summary: resolve.Summary{Traces: unit.Traces}})
	}
	return bare
}

func subjects(sessions []*Whole) []NameSubject { return page.Map(sessions, (*Whole).subject) }

func (w *Whole) subject() NameSubject {
	return NameSubject{ID: w.Session, Start: time.Unix(0, w.Start), Unit: w.Anchor(), Predecessors: w.Predecessors()}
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

func (w *Whole) describe(name string, prices *pricing.Table) apitypes.Session {
	s := apitypes.Session{
		ID: w.Session, Name: name, Placeholder: w.Placeholder, Kind: apitypes.KindObserved,
		Provenance: apitypes.Provenance{
			Runtime: w.Runtime, Service: w.Service, User: w.User, Environment: w.Environment, Build: w.Build,
			Attributes: w.Attributes,
		},
		Composition: w.Composition, Start: apitypes.Time(w.Start), End: apitypes.Time(w.End),
		DurationMS: apitypes.Milliseconds(w.End - w.Start),
		Figures:    apitypes.FiguresOf(&w.Summary), Models: []string{}, HiddenBy: page.NotNil(w.HiddenBy),
	}
	if w.Talk != nil {
		s.Kind, s.Title, s.Updated = apitypes.KindTalk, w.Talk.Title, w.Talk.Updated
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
