package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/klauspost/compress/gzhttp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/app/details"
	"github.com/synapsee/synapsee/internal/app/export"
	"github.com/synapsee/synapsee/internal/app/sqlviews"
)

const (
	typeZIP = "application/zip"
	// maxExports bounds the memory and the connections that a process's exports hold.
	maxExports = 3
	// exportStall is how long an export waits for a caller that has stopped reading.
	exportStall = time.Minute
)

type exportInput struct {
	Format string `query:"format" required:"true" enum:"parquet,otlp,chat"`
	SessionFilter
	Limit int `query:"limit" minimum:"0" doc:"Only the first so many sessions, in the order of sort. Default: all."`
}

func (s *Server) bulkExportRoute() {
	o := op("GET /export", "export", "Export the sessions that a filter selects, as a ZIP archive")
	o.Description = "The archive is streamed, and ends with manifest.json. After a failure the connection is broken off."
	o.Responses = map[string]*huma.Response{"200": {
		Description: http.StatusText(http.StatusOK), Content: map[string]*huma.MediaType{
			typeZIP: {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}},
		},
	}}
	rawRoute(s, access.Read, o, (&exporter{Server: s, running: make(chan struct{}, maxExports)}).export)
}

type exporter struct {
	*Server
	running chan struct{}
}

func (s *exporter) export(ctx context.Context, caller access.Caller, in *exportInput) (*huma.StreamResponse, error) {
	if in.Format == apitypes.ExportParquet {
		err := s.app.Details.CatchUp(ctx, caller.Workspace, readTimeout, s.Kafka.CatchUp)
		if errors.Is(err, details.ErrBehind) {
			in.warnings = append(in.warnings, "The titles and attributes of some sessions are still being read.")
		} else if err != nil {
			return nil, err
		}
	}
	request := export.Request{
		Workspace: caller.Workspace, Format: in.Format, Limit: in.Limit,
		Filter: in.selected, Warnings: in.warnings,
	}
	return &huma.StreamResponse{Body: func(answer huma.Context) {
		address := answer.URL()
		query := address.Query()
		query.Del("format")
		request.Query = query.Encode()
		select {
		case s.running <- struct{}{}:
			defer func() { <-s.running }()
			s.streamExport(answer, caller, request)
		default:
			answer.SetHeader("Retry-After", "30")
			_ = huma.WriteErr(s.api, answer, http.StatusTooManyRequests,
				fmt.Sprintf("the server is busy with %d exports: try again when one has ended", maxExports))
		}
	}}, nil
}

func (s *Server) streamExport(answer huma.Context, caller access.Caller, request export.Request) {
	ctx := answer.Context()
	from := export.Sources{
		Sessions: s.sessions, Loader: s.loader, Views: sqlviews.Source{Store: s.Store, Costs: s.app.Costs},
		Talk: func(ctx context.Context, id string) ([]transcript.Message, error) {
			read, err := s.heart.Log(caller.Workspace).Read(ctx, id, 0)
			return read.Messages, err
		},
	}
	body := &download{answer: answer, name: "synapsee-" + caller.Workspace + "-" + request.Format + ".zip"}
	err := s.auditWithDetail(ctx, caller, "sessions.export", request.Format, request.Query)
	if err == nil {
		err = export.Write(ctx, body, from, request)
	}
	if err == nil {
		return
	}
	if !body.gone {
		problem := s.problem(ctx, "export", err)
		if !body.begun {
			_ = huma.WriteErr(s.api, answer, problem.GetStatus(), problem.Error())
			return
		}
	}
	panic(http.ErrAbortHandler) // an orderly end would look like success
}

// download sends its headers with the first bytes, so that a failure before those can still be told.
type download struct {
	answer huma.Context
	name   string
	// gone says that the caller has left or stalled.
	begun, gone bool
}

func (d *download) Write(b []byte) (int, error) {
	if !d.begun {
		d.begun = true
		d.answer.SetHeader("Content-Type", typeZIP)
		d.answer.SetHeader("Content-Disposition", `attachment; filename="`+d.name+`"`)
		d.answer.SetHeader(gzhttp.HeaderNoCompression, "1")
		d.answer.SetStatus(http.StatusOK)
	}
	_, w := humago.Unwrap(d.answer)
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(exportStall)) // a writer in memory has none
	n, err := w.Write(b)
	_ = control.SetWriteDeadline(time.Time{}) // over HTTP/2 it would also run out between writes
	d.gone = err != nil
	return n, err
}
