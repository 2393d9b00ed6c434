package api_test

import (
	"net/url"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/intake"
	"github.com/synapsee/synapsee/internal/page"
	"github.com/synapsee/synapsee/internal/session"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

type sessions = page.List[session.Session]

func TestRecordingsMatchTheirTruth(t *testing.T) {
	all := newFixture(t)
	for _, c := range parsertest.All(t) {
		t.Run(c.Name, func(t *testing.T) {
			f := all.in(t, c.Name)
			f.load(c.Name, c.Name) // a repeat changes nothing
			figures := map[string]session.Figures{}
			var events int64
			for _, s := range get[sessions](f, "/sessions").Items {
				figures[s.ID], events = s.Figures, events+s.Events
				detail := get[session.SessionDetail](f, "/sessions/"+url.PathEscape(s.ID))
				if diff := cmp.Diff(s, detail.Session); diff != "" {
					t.Errorf("the list and the summary differ:\n%s", diff)
				}
				if diff := cmp.Diff(detail, get[session.SessionDetail](f, "/sessions/"+s.Name)); diff != "" {
					t.Errorf("by id and by name:\n%s", diff)
				}
			}
			if truth := c.Truth(t); truth != nil {
				truth.Check(t, figures)
			}
			var accepted int64
			for _, source := range get[intake.Status](f, "/status").Sources {
				accepted += source.Accepted
			}
			if accepted < events {
				t.Errorf("status has %d events, and the sessions %d", accepted, events)
			}
		})
	}
}
