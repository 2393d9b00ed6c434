package sqlviews

import (
	"context"
	"encoding/json"

	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/internal/app/costs"
	scoring "github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// terms is a row of the table sql_terms.
type terms struct {
	List    priceList            `json:"list"`
	Outcome scoring.OutcomeTerms `json:"outcome"`
}

const termsType = "Tuple(list " + priceListType + ", outcome " + scoring.OutcomeTermsType + ")"

// termsOf defines the constant terms, for a WITH.
func termsOf(s scope) store.Condition {
	return store.Format("assumeNotNull((SELECT JSONExtract(argMax(body, written), '"+termsType+"') "+
		"FROM sql_terms WHERE %s)) AS terms", s.own())
}

// Source reads the views on the store's own connection.
type Source struct {
	Store *store.Store
	Costs *costs.Book
}

// Select gives the query for a view's rows in a workspace: those of some sessions by their store.SessionKey, or with
// nil all.
func (s Source) Select(ctx context.Context, v View, workspace string, sessions []uint64) (store.Condition, error) {
	return v.query(scope{workspace, sessions}), s.Refresh(ctx, workspace)
}

// Refresh brings up to date what the views know of a workspace's prices and real outcomes. It writes only a change.
func (s Source) Refresh(ctx context.Context, workspace string) error {
	var wanted terms
	var stored []string
	var reads errgroup.Group
	reads.Go(func() error {
		prices, err := s.Costs.Prices(ctx, workspace)
		wanted.List = priceListOf(prices.Lines)
		return err
	})
	reads.Go(func() error {
		outcome, err := scoring.Table{Store: s.Store, Workspace: workspace}.Outcome(ctx)
		wanted.Outcome = outcome.Terms()
		return err
	})
	reads.Go(func() (err error) {
		const query = "SELECT argMax(body, written) FROM sql_terms WHERE workspace = ?"
		stored, err = store.Column[string](ctx, s.Store, query, workspace)
		return err
	})
	if err := reads.Wait(); err != nil {
		return err
	}
	body, err := json.Marshal(wanted)
	if err != nil || string(body) == stored[0] {
		return err
	}
	return s.Store.InsertRows(ctx, "sql_terms (workspace, body)", []any{workspace, string(body)})
}
