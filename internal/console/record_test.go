package console_test

import (
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/console"
	"github.com/synapsee/synapsee/internal/otlpfile"
	"github.com/synapsee/synapsee/internal/records"
	"github.com/synapsee/synapsee/internal/records/recordstest"
	"github.com/synapsee/synapsee/internal/review"
	"github.com/synapsee/synapsee/parsers"
)

func TestRecordsOfFiles(t *testing.T) {
	files := []otlpfile.Request{recordstest.Request("clean", 2, 0), recordstest.Request("![x](y)<b>\x1b[2J\n# z", 1, 3)}
	made, err := records.OfFiles(t.Context(), files, nil, parsers.Config{}, review.Reviewer{}, true)
	if err != nil || len(made) != 2 || made[0].Provenance.Events != 5 {
		t.Fatal(made, err)
	}
	var markdown, text strings.Builder
	console.Record(&markdown, made[0], true)
	console.Record(&text, made[1], false)
	if got := markdown.String(); !strings.HasPrefix(got, `# Session !\[x\](y)\<b\> \[2J \# z`+"\n") || !strings.Contains(got, "span "+made[0].Findings[0].Evidence[0].SpanID) {
		t.Error(got)
	}
	if got := text.String(); !strings.Contains(got, "No findings") || !strings.Contains(got, "not checked: ") {
		t.Error(got)
	}
}
