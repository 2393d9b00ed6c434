package talk_test

import (
	"testing"

	"github.com/synapsee/synapsee/internal/localstack/stacktest"
	"github.com/synapsee/synapsee/internal/store"
	"github.com/synapsee/synapsee/internal/store/storetest"
	"github.com/synapsee/synapsee/internal/talk"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func TestAnUnchangedDraftRenewsTheLease(t *testing.T) {
	log, ctx := talk.Log{Store: storetest.Open(t), Workspace: "w"}, t.Context()
	// With this the table drops repeated inserts, as a replicated one does by default.
	if err := log.Store.Conn().Exec(ctx, "ALTER TABLE talk_drafts MODIFY SETTING non_replicated_deduplication_window = 100"); err != nil {
		t.Fatal(err)
	}
	var last int64
	for range 2 {
		if err := log.SaveDraft(ctx, talk.Talk{ID: "a"}, talk.Draft{Doing: "Thinking"}); err != nil {
			t.Fatal(err)
		}
		written, err := store.Column[int64](ctx, log.Store, "SELECT toUnixTimestamp64Nano(max(written)) FROM talk_drafts")
		if err != nil || written[0] <= last {
			t.Fatal(written, last, err)
		}
		last = written[0]
	}
}
