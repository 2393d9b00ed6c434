package cli_test

import (
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/review"
	"github.com/synapsee/synapsee/internal/client/cli"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
	"github.com/synapsee/synapsee/parsers"
)

func TestRecordsOfFiles(t *testing.T) {
	files := []otlp.Request{recordstest.Request("clean", 2, 0), recordstest.Request("![x](y)<b>\x1b[2J\n# z", 1, 3)}
	made, err := findings.OfFiles(t.Context(), files, nil, parsers.Config{}, review.Reviewer{}, checks.Set{}, true)
	if err != nil || len(made) != 2 || made[0].Provenance.Events != 5 {
		t.Fatal(made, err)
	}
	var markdown, text strings.Builder
	cli.Record(&markdown, made[0], true)
	cli.Record(&text, made[1], false)
	if got := markdown.String(); !strings.HasPrefix(got, `# Session !\[x\](y)\<b\> \[2J \# z`+"\n") || !strings.Contains(got, "span "+made[0].Findings[0].Evidence[0].SpanID) {
		t.Error(got)
	}
	if got := text.String(); !strings.Contains(got, "No findings") || !strings.Contains(got, "not checked: ") {
		t.Error(got)
	}
}
