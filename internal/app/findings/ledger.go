package findings

import (
	"context"

	"github.com/synapsee/synapsee/internal/engine/store"
)

// tokenLedger is a review.Ledger that all processes share.
type tokenLedger struct{ store *store.Store }

func (l tokenLedger) Add(ctx context.Context, tokens int64) (total int64, err error) {
	// Equal rows of one second are distinct calls, not a repeated insert.
	const insert = "INSERT INTO analysis_spend (created, tokens) SETTINGS insert_deduplicate = 0 SELECT now(), ?"
	if err := l.store.Conn().Exec(ctx, insert, tokens); err != nil {
		return 0, err
	}
	return l.today(ctx)
}

func (l tokenLedger) today(ctx context.Context) (total int64, err error) {
	const today = "SELECT sum(tokens) FROM analysis_spend WHERE created >= toStartOfDay(now('UTC'))"
	err = l.store.Conn().QueryRow(ctx, today).Scan(&total)
	return total, err
}
