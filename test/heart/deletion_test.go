package heart_test

import (
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

func goesWithWhatItRead(r rig) {
	r.reply(calls("search_runs", `{"query":"declined"}`), says("It says: card declined."), calls("list_sessions", `{}`), says("There is one."), readsSpan(2), stalls("It was declined"))
	found, listed := ask(r.reader, transcript.Question{Text: "what failed?"}), ask(r.reader, transcript.Question{Text: "how many?"})
	unfinished := begin(r.reader, transcript.Question{Text: "why?"})
	r.await(r.reader, unfinished.ID, transcript.TalkAnswering, "It was declined")
	hits := func() int {
		var list page.List[apitypes.Hit]
		r.reader.AwaitIdle()
		r.reader.Get("/api/v1/search?q=declined", &list)
		return len(list.Items)
	}
	stack.Eventually(r, time.Minute, func() error {
		if hits() < 2 { // Heart's own spans have copies
			return os.ErrNotExist
		}
		return nil
	})

	var deleted apitypes.Deleted
	if r.client(access.Write).Call(http.MethodDelete, "/api/v1/sessions/refund-1", nil, &deleted); deleted.Sessions != 1 || deleted.Talks != 2 {
		r.Errorf("got %+v", deleted)
	}
	for _, id := range []string{found.ID, unfinished.ID} {
		r.refused(r.reader, http.MethodGet, "/talks/"+id, nil, http.StatusNotFound, "no such talk")
	}
	files := must.Get(os.ReadDir(filepath.Join(r.stack.DataDir, "talks", r.workspace)))
	if n := hits(); n > 0 || len(files) != 1 || files[0].Name() != listed.Name+".jsonl" {
		r.Errorf("%d spans still have the text, and the files are %v", n, files)
	}
	r.hasRoles(finish(r.reader, listed.ID).Messages, "user assistant tool assistant")
}
