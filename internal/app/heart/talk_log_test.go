package heart_test

import (
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/app/heart"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/testkit/stacktest"
	"github.com/synapsee/synapsee/internal/testkit/storetest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func TestAnUnchangedDraftRenewsTheLease(t *testing.T) {
	log, ctx := heart.TalkLog{Store: storetest.Open(t), Workspace: "w"}, t.Context()
	// With this the table drops repeated inserts, as a replicated one does by default.
	if err := log.Store.Conn().Exec(ctx, "ALTER TABLE talk_drafts MODIFY SETTING non_replicated_deduplication_window = 100"); err != nil {
		t.Fatal(err)
	}
	var last int64
	for range 2 {
		if err := log.SaveDraft(ctx, transcript.Talk{ID: "a"}, transcript.Draft{Doing: "Thinking"}); err != nil {
			t.Fatal(err)
		}
		written, err := store.Column[int64](ctx, log.Store, "SELECT toUnixTimestamp64Nano(max(written)) FROM talk_drafts")
		if err != nil || written[0] <= last {
			t.Fatal(written, last, err)
		}
		last = written[0]
	}
}
