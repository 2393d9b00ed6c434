package alerts

import (
	"context"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/app/sessions"
)

// nameSessions puts readable names in place of the ids in some deliveries' texts. That takes several queries, so it
// is done for those alone that are new, and for all of them at once.
func (q queue) nameSessions(ctx context.Context, deliveries []Delivery) error {
	var ids []string
	for _, d := range deliveries {
		if id := d.Event.Data.SessionID; id != "" {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	reader := sessions.Reader{Store: q.Store, Names: sessions.NewNames(q.Store)}
	found, err := reader.Load(ctx, q.Workspace, slices.Compact(ids)...)
	if err != nil || len(found) == 0 {
		return err
	}
	names, err := reader.NamesOf(ctx, q.Workspace, found)
	for i := range deliveries {
		data := &deliveries[i].Event.Data
		if name := names[data.SessionID]; name != "" {
			data.Text = strings.Replace(data.Text, "The session "+data.SessionID, "The session "+name, 1)
		}
	}
	return err
}
