package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/run/facts"
)

// Position is a place among a session's units, which are in order of start and then of key.
type Position struct {
	Start int64
	Key   uint64
}

// Compare orders positions.
func (p Position) Compare(other Position) int {
	return cmp.Or(cmp.Compare(p.Start, other.Start), cmp.Compare(p.Key, other.Key))
}

// Position is the unit's place in its session.
func (u *UnitSummary) Position() Position { return Position{u.Start, UnitKey(u.Unit)} }

// UnitRange picks some of a session's units.
type UnitRange struct {
	Workspace, Session string
	From               Position
	Limit              int
	// ReceivedSince leaves out the units whose events all came earlier.
	ReceivedSince time.Time
}

// UnitsInRange gives up to Limit units in order, and where to go on if there are more. It reads no other summaries,
// but for that of the unit that is the session itself, which it gives apart.
func (s *Store) UnitsInRange(
	ctx context.Context, r UnitRange,
) (units []UnitSummary, whole *UnitSummary, next *Position, err error) {
	wholeUnit, since := facts.SessionUnit(r.Session), max(0, r.ReceivedSince.UnixMilli())
	const clauses = `PREWHERE workspace = ? AND unit_key IN (SELECT toUInt64(?) UNION ALL SELECT unit_key FROM (
		SELECT DISTINCT started, unit_key FROM units WHERE workspace = ? AND session_key = ? AND unit_key != ?
		AND (started, unit_key) >= (?, ?) AND received >= fromUnixTimestamp64Milli(toInt64(?))
		ORDER BY started, unit_key LIMIT ?))`
	args := []any{
		r.Workspace, UnitKey(wholeUnit), r.Workspace, SessionKey(r.Session), UnitKey(wholeUnit),
		r.From.Start, r.From.Key, since, r.Limit + 1,
	}
	// A unit's earlier revisions may have other positions, and take up some of the limit.
	var positions []Position
	current := map[string]UnitSummary{}
	err = wholeUnits.each(ctx, s, clauses, args, func(row *unitRow) error {
		u, err := row.summary()
		if held, seen := current[u.Unit]; !seen || u.replaces(&held) {
			current[u.Unit] = u
		}
		inRange := u.Position().Compare(r.From) >= 0 && u.Received.UnixMilli() >= since
		if inRange && u.Session == r.Session && u.Unit != wholeUnit {
			positions = append(positions, u.Position())
		}
		return err
	})
	slices.SortFunc(positions, Position.Compare)
	positions = slices.Compact(positions)
	if len(positions) > r.Limit {
		next = &positions[r.Limit]
	}
	for _, u := range current {
		switch at := u.Position(); {
		case u.Session != r.Session:
		case u.Unit == wholeUnit:
			whole = &u
		case at.Compare(r.From) >= 0 && (next == nil || at.Compare(*next) < 0):
			units = append(units, u)
		}
	}
	slices.SortFunc(units, func(a, b UnitSummary) int { return a.Position().Compare(b.Position()) })
	return units, whole, next, err
}
