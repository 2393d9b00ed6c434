// Package details keeps each unit's title and short attributes, for lists and filters.
//
// They are read out of stored events, so ingest pays nothing for them and the past gets them as the present does.
// The automatic analysis writes them for the sessions that it reads anyway. An Index does so for the rest: when a
// request needs them, and in the background.
package details

import (
	"context"

	"github.com/synapsee/synapsee/internal/analysis/labels"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// Unit is a row of the table unit_details.
type Unit struct {
	Key     uint64
	Session string
	// Events is how many of the unit's events were read.
	Events, Start int64
	Title         string
	Attributes    map[string]string
}

// Of gives the details of each unit of a Conversation. They borrow nothing from it.
func Of(c *conversation.Conversation) []Unit {
	c.Read()
	units := make([]Unit, len(c.Units))
	owners := map[*resolve.Run]*Unit{}
	for i, unit := range c.Units {
		for _, part := range unit.Parts {
			for _, run := range part.Runs {
				owners[run] = &units[i]
			}
		}
		s := &unit.Summary
		units[i] = Unit{
			Key: store.UnitKey(unit.Unit), Session: s.Session, Events: s.Events, Start: s.Start,
			Attributes: labels.Found(c, unit),
		}
	}
	entitle := func(span *conversation.Span, request *conversation.Text) {
		if span == nil || span.Evaluates || request.Empty() {
			return
		}
		unit := owners[span.Run]
		if unit != nil && unit.Title == "" {
			unit.Title = labels.Title(request)
		}
	}
	for _, request := range c.Requests {
		entitle(request.Step.Span, request.Text)
	}
	for _, run := range c.Runs { // one with no step makes no Request
		if run.Parent == nil {
			entitle(run.Span, run.Asked)
		}
	}
	return units
}

// Save stores rows, in the place of earlier ones.
func Save(ctx context.Context, s *store.Store, workspace string, units []Unit) error {
	rows := make([][]any, len(units))
	for i, u := range units {
		rows[i] = []any{workspace, u.Key, u.Session, u.Events, u.Start, u.Title, u.Attributes}
	}
	const into = "unit_details (workspace, unit_key, session, events, started, title, attributes)"
	return s.InsertRows(store.NoRepeat(ctx), into, rows...)
}
