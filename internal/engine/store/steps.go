package store

import (
	"context"
	"fmt"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/run/facts"
	"github.com/synapsee/synapsee/proto/pb"
)

// UnitID is a unit within its workspace.
type UnitID struct{ Workspace, Unit string }

// UnitKey is the short form of a unit's name that tables are sorted by. It is stored, so it must never change.
func UnitKey(unit string) uint64 { return xxh3.HashString(unit) }

// SourceKeySQL gives, for a row of units, the key under which its facts are in steps. See facts.SourceUnit.
const SourceKeySQL = "if(startsWith(unit, 'share/'), xxh3(substring(unit, 7, 32)), unit_key)"

type stepRow struct {
	workspace  string
	unitKey    uint64
	generation uint32
	received   time.Time
	facts      string
}

var steps = table[stepRow]{"steps", []column[stepRow]{
	columnOf("workspace", "String", func(r *stepRow) *string { return &r.workspace }),
	columnOf("unit_key", "UInt64", func(r *stepRow) *uint64 { return &r.unitKey }),
	columnOf("generation", "UInt32", func(r *stepRow) *uint32 { return &r.generation }),
	columnOf("received", "DateTime('UTC')", func(r *stepRow) *time.Time { return &r.received }),
	columnOf("facts", "String", func(r *stepRow) *string { return &r.facts }),
}}

// InsertSteps stores facts.
func (s *Store) InsertSteps(ctx context.Context, records []facts.Record) error {
	rows := make([]stepRow, len(records))
	for i, r := range records {
		rows[i] = stepRow{r.Workspace, UnitKey(r.Unit), r.Generation, time.Unix(0, r.Received), asString(r.Encoded)}
	}
	return steps.insert(ctx, s.forUnits, rows)
}

// LoadSteps visits all the stored facts of some units, in no order and with repeats.
func (s *Store) LoadSteps(ctx context.Context, units []UnitID, visit func(*pb.UnitFacts)) error {
	if len(units) == 0 {
		return nil
	}
	wanted := make(map[UnitID]bool, len(units))
	for _, id := range units {
		wanted[id] = true
	}
	clauses, args := whereUnits(units)
	return s.EachStepWhere(ctx, clauses, args, func(batch *pb.UnitFacts) {
		if wanted[UnitID{batch.Workspace, batch.Unit}] {
			visit(batch)
		}
	})
}

// EachStepWhere visits the facts that SQL clauses over the steps table select.
func (s *Store) EachStepWhere(ctx context.Context, clauses string, args []any, visit func(*pb.UnitFacts)) error {
	return s.EachEncodedStep(ctx, clauses, args, func(batch *pb.UnitFacts, _ []byte) { visit(batch) })
}

// EachEncodedStep is EachStepWhere with each row's column facts beside what it says.
func (s *Store) EachEncodedStep(
	ctx context.Context, clauses string, args []any, visit func(*pb.UnitFacts, []byte),
) error {
	return steps.each(ctx, s, clauses, args, func(r *stepRow) error {
		batch, err := facts.Decode(asBytes(r.facts))
		if err != nil {
			return fmt.Errorf("steps of unit key %d: %w", r.unitKey, err)
		}
		visit(batch, asBytes(r.facts))
		return nil
	})
}

// whereUnits may also select a unit of the same name in another of the workspaces.
func whereUnits(units []UnitID) (clauses string, args []any) {
	var workspaces []string
	seen := map[string]bool{}
	keys := make([]uint64, len(units))
	for i, id := range units {
		keys[i] = UnitKey(id.Unit)
		if !seen[id.Workspace] {
			seen[id.Workspace], workspaces = true, append(workspaces, id.Workspace)
		}
	}
	return "WHERE workspace IN ? AND unit_key IN ?", []any{workspaces, keys}
}
