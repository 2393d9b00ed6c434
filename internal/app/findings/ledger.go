package findings

import (
	"context"

	"github.com/synapsee/synapsee/internal/engine/store"
)

// ledger is a review.Ledger that all processes share.
type ledger struct{ store *store.Store }

func (l ledger) Add(ctx context.Context, tokens int64) (total int64, err error) {
	// Equal rows of one second are distinct calls, not a repeated insert.
	if err := l.store.Conn().Exec(ctx, "INSERT INTO analysis_spend (created, tokens) SETTINGS insert_deduplicate = 0 SELECT now(), ?", tokens); err != nil {
		return 0, err
	}
	err = l.store.Conn().QueryRow(ctx, "SELECT sum(tokens) FROM analysis_spend WHERE created >= toStartOfDay(now('UTC'))").Scan(&total)
	return total, err
}
