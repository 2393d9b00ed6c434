package sessions

import "context"

// NamesOf gives the sessions' names by id, and first names those that have none.
func (r *Reader) NamesOf(ctx context.Context, workspace string, sessions []*Whole) (map[string]string, error) {
	return r.Names.Give(ctx, workspace, subjects(sessions))
}
