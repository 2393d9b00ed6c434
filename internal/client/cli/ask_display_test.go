package cli

import (
	"io"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes/transcript"
)

func TestOnlyCheckedLinksGetTheDashboardsAddress(t *testing.T) {
	const reply = "See [a [1]](/sessions/s), `[b](/records/r)`, http://127.0.0.1:8080/problems/p, " +
		"<HTTP://localhost:8080/records/r> and http://127.0.0.1:80801/x in http"
	var out strings.Builder
	a := &asker{Terminal: Terminal{Out: &out, Notes: io.Discard}, workspace: "w"}
	a.Client.Server = "127.0.0.1:8080"
	show := a.show()
	for end := range len(reply) + 1 {
		show.draft(reply[:end])
	}
	show.message(transcript.Message{Role: transcript.Assistant, Text: reply})
	want := "See [a [1]](/sessions/s), `[b](/records/r)`, /problems/p, </records/r> and http://127.0.0.1:80801/x in http\n" +
		"\n  a [1]: http://127.0.0.1:8080/sessions/s?workspace=w\n"
	if out.String() != want {
		t.Errorf("got  %q\nwant %q", out.String(), want)
	}
}
