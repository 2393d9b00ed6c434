// Package export writes a selection of sessions as a ZIP archive of Parquet, OTLP or chat files.
//
// It streams: of the sessions that are done it keeps only their keys. A ZIP archive ends with its directory, and the
// manifest is its last file, so one that was cut short does not open. An export is no snapshot: a session that goes on
// meanwhile is written as it is when its turn comes.
package export

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/app/sqlviews"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
)

const (
	// pageSessions are read together. Their traces lie all over the table, so small pages would unpack it many times.
	pageSessions = 2000
	// gapExamples is how many sessions the manifest names for each reason.
	gapExamples = 100
)

// The reasons for which a session is not given in full.
const (
	gapExpired    = "events have expired, or are not stored yet"
	gapUnreadable = "events are damaged"
	gapTooLarge   = "events are too large to read at once"
	gapSilent     = "messages were not recorded"
	gapRedacted   = "runtime left some content out, which is empty here"
)

// Request says what to export.
type Request struct {
	Workspace, Format string
	Filter            sessions.Filter
	// Query is the Filter as the caller wrote it, and Warnings what the caller should know of it. Both go in the manifest.
	Query    string
	Warnings []string
	// Limit, unless it is 0, keeps to the first sessions in the Filter's order.
	Limit int
}

// Sources are what an export reads from.
type Sources struct {
	Sessions *sessions.Reader
	Loader   sessions.Loader
	Views    sqlviews.Source
	// Talk gives the messages of a talk with Heart.
	Talk func(ctx context.Context, id string) ([]transcript.Message, error)
}

// format writes the files of one kind of export.
type format interface {
	// add takes the next page of sessions.
	add(ctx context.Context, found []*sessions.Whole) error
	// finish is called after the last page.
	finish(ctx context.Context) error
}

// job is one export under way.
type job struct {
	Request
	Sources
	archive *archive
	// selected holds the keys of the sessions so far.
	selected map[uint64]bool
	gaps     []apitypes.ExportGap
}

// Write writes the archive. After an error, what it has written does not open as one.
func Write(ctx context.Context, to io.Writer, from Sources, request Request) error {
	started := time.Now().UTC()
	j := &job{Request: request, Sources: from, archive: newArchive(to), selected: map[uint64]bool{}}
	files, err := j.begin()
	if err != nil {
		return err
	}
	if err := j.eachPage(ctx, files.add); err != nil {
		return err
	}
	if err := files.finish(ctx); err != nil {
		return err
	}
	return j.archive.close(apitypes.ExportManifest{
		Kind: apitypes.ExportManifestKind, Format: j.Format, Workspace: j.Workspace, Filter: j.Query,
		Started: started, Sessions: len(j.selected), Gaps: page.NotNil(j.gaps), Warnings: j.Warnings,
	})
}

func (j *job) begin() (format, error) {
	switch j.Format {
	case apitypes.ExportOTLP:
		return newOTLP(j), nil
	case apitypes.ExportChat:
		return newChat(j)
	}
	return newParquet(j)
}

// eachPage visits each selected session once, even if its place in the order changes meanwhile.
func (j *job) eachPage(ctx context.Context, visit func(context.Context, []*sessions.Whole) error) error {
	request := page.Request{Limit: pageSessions}
	for {
		if j.Limit > 0 {
			request.Limit = min(pageSessions, j.Limit-len(j.selected))
		}
		found, next, err := j.Sessions.Select(ctx, j.Workspace, j.Filter, request)
		if err != nil {
			return err
		}
		found = slices.DeleteFunc(found, func(w *sessions.Whole) bool { return j.isSelected(w.Session) })
		for _, w := range found {
			j.selected[store.SessionKey(w.Session)] = true
		}
		if err := visit(ctx, found); err != nil {
			return err
		}
		if next == "" || j.Limit > 0 && len(j.selected) == j.Limit {
			return nil
		}
		request.Cursor = next
	}
}

func (j *job) isSelected(session string) bool { return j.selected[store.SessionKey(session)] }

// noteGap does nothing for an empty reason.
func (j *job) noteGap(session, reason string) {
	if reason == "" {
		return
	}
	at := slices.IndexFunc(j.gaps, func(gap apitypes.ExportGap) bool { return gap.Reason == reason })
	if at < 0 {
		at = len(j.gaps)
		j.gaps = append(j.gaps, apitypes.ExportGap{Reason: reason})
	}
	gap := &j.gaps[at]
	gap.Sessions++
	if len(gap.Examples) < gapExamples {
		gap.Examples = append(gap.Examples, session)
	}
}
