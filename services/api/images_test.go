package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/proto/pb"
)

func TestImagesAreServedFromTheTelemetryAlone(t *testing.T) {
	t.Parallel()
	const (
		png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
		gif = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"
		svg = "PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciLz4="
	)
	shown := []string{
		`{"type":"blob","modality":"image","mime_type":"image/png","content":"` + png + `"}`,
		`{"type":"image_url","image_url":{"url":"data:image/png;base64,` + png + `"}}`,
		`{"type":"input_image","image_url":"data:image/png;base64,` + png + `"}`,
		`{"type":"image","source":{"type":"base64","media_type":"image/jpeg","data":"` + png + `"}}`,
		`{"inline_data":{"mime_type":"image/png","data":"` + png + `"}}`,
		`{"image":{"format":"png","source":{"bytes":"` + png + `"}}}`,
	}
	asked := `{"role":"user","parts":[` + strings.Join(shown, ",") + `,
		{"type":"uri","modality":"image","uri":"https://example.com/a.png"},
		{"type":"blob","modality":"image","mime_type":"image/png","content":"` + svg + `"}]}`
	const request = `{"role":"assistant","parts":[{"type":"tool_call","id":"1","name":"photograph"}]}`
	const taken = `[{"type":"image","data":"` + gif + `","mimeType":"image/gif"}]`
	const result = `{"role":"tool","parts":[{"type":"tool_call_response","id":"1","response":` + taken + `}]}`
	spans := eventtest.From{Service: "desk"}.Spans(
		eventtest.Span(1, 1, 0, "invoke_agent", 0, 9, "gen_ai.operation.name", "invoke_agent",
			"gen_ai.conversation.id", "s"),
		eventtest.Span(1, 2, 1, "chat", 1, 2, "gen_ai.operation.name", "chat",
			"gen_ai.input.messages", "["+asked+"]", "gen_ai.output.messages", "["+request+"]"),
		eventtest.Span(1, 3, 1, "chat", 3, 4, "gen_ai.operation.name", "chat",
			"gen_ai.input.messages", "["+asked+","+request+","+result+"]"),
		eventtest.Span(1, 4, 1, "execute_tool", 5, 6, "gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", "scan",
			"gen_ai.tool.call.result", taken))
	f := newFixture(t)
	var builder bundle.Builder
	for e := range event.InRequest(event.Span, "otlp_spans", spans.Body) {
		builder.Add(f.workspace, e.End, e)
	}
	builder.Flush(func(b *pb.Bundle) { f.add(b.CloneVT()) })

	names := map[apitypes.ImageData]string{
		{MediaType: "image/png", Data: png}: "png", {MediaType: "image/gif", Data: gif}: "gif",
	}
	var got, path string
	for _, e := range get[page.List[apitypes.Entry]](f, "/sessions/s/conversation").Items {
		for _, image := range e.Images {
			path = fmt.Sprintf("/traces/%s/spans/%s/images/%s", image.TraceID, image.SpanID, image.ID)
			got += e.Tool + ":" + names[get[apitypes.ImageData](f, path)] + " "
			if !strings.Contains(e.Text+e.Result, image.Mark) {
				t.Errorf("%q is not in %q", image.Mark, e.Text+e.Result)
			}
		}
	}
	if want := strings.Repeat(":png ", len(shown)) + "photograph:gif scan:gif "; got != want {
		t.Errorf("the images are %q, want %q", got, want)
	}
	f.refused(http.MethodGet, path+"0", nil, http.StatusNotFound, "no such image")
	f.as(access.Usage).refused(http.MethodGet, path, nil, http.StatusForbidden, "read")
}
